// The raw degree is free to read. Only those past it are counted, and no further than the limit.
MATCH (n:CallprintNumber) WHERE COUNT { (n)-[:CONTACT]-() } > $limit
CALL (n) {
  MATCH (n)-[r:CONTACT]-(contact)
  WHERE any(t IN r.ticks WHERE $lo <= t < $hi) AND ($ignored IS NULL OR NOT contact.id =~ $ignored)
  WITH contact LIMIT $limit + 1
  RETURN count(contact) AS contacts
}
WITH n WHERE contacts > $limit
RETURN collect(n.id)
