MATCH (l:Line) WHERE $lo <= l.since < $hi RETURN collect(properties(l))
