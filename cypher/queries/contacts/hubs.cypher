// The raw degree is free to read. Only those past it are counted, and no further than the limit.
MATCH (n:CallprintNumber) WHERE COUNT { (n)-[:CONTACT]-() } > $limit
CALL (n) {
  MATCH (n)-[r:CONTACT]-(c)
  WHERE any(t IN r.ticks WHERE t >= $lo AND t < $hi)
    AND NOT (c.id IN $ignored OR any(prefix IN $prefixes WHERE c.id STARTS WITH prefix))
  WITH c LIMIT $limit + 1
  RETURN count(c) AS contacts
}
WITH n WHERE contacts > $limit
RETURN collect(n.id)
