MATCH (k:Look) WHERE $lo <= k.since < $hi RETURN collect(k.body)
