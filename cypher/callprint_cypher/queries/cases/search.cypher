// Up to $most cases that a search finds, by index. selected.cypher says the same of any one case.
CALL () {
  UNWIND $numbers + $text AS part
  WITH toLower(part) AS part
  MATCH (c:CallprintCase) USING TEXT INDEX c:CallprintCase(search) WHERE c.search CONTAINS part
  RETURN c.id AS id LIMIT $most
  UNION
  MATCH (c:CallprintCase) WHERE size($text) >= 8 AND c.id STARTS WITH $text
  RETURN c.id AS id LIMIT $most
}
RETURN collect(id)
