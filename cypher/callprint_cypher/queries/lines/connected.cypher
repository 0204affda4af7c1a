MATCH (l:CallprintLine) WHERE $lo <= l.since < $hi
RETURN properties(l)
