MATCH (l:CallprintLine) WHERE $lo <= l.cut < $hi
WITH properties(l) AS line
RETURN [field IN $fields | line[field]]
