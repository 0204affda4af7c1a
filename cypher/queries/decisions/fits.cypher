MATCH (f:CallprintFit) WHERE $lo <= f.since < $hi RETURN collect(f.body)
