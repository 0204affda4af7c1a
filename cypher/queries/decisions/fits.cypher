MATCH (f:Fit) WHERE $lo <= f.since < $hi RETURN collect(f.body)
