UNWIND $rows AS row
MATCH (c:CallprintCase {id: row[0]})
WITH c, row, left(c.place_by_chance, 1) AS cleared, substring(c.place_by_chance, 1) AS likely
SET c.place_by_debt = cleared + row[1] + likely, c.place_by_owed = cleared + row[2] + likely
