MATCH (k:CallprintLook) WHERE $lo <= k.since < $hi RETURN collect(k.body)
