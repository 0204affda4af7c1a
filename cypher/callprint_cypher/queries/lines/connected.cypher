MATCH (l:CallprintLine) WHERE $lo <= l.since < $hi
WITH properties(l) AS line
RETURN [field IN $fields | line[field]]
