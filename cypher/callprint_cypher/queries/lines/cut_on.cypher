MATCH (l:CallprintLine) WHERE $lo <= l.cut < $hi
RETURN properties(l)
