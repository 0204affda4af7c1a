MATCH (l:CallprintLine) WHERE $lo <= l.since < $hi RETURN collect(properties(l))
