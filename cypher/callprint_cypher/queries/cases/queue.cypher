// The order's index gives the cases in turn, so the search stops once a page is full.
// An index cannot be a parameter: `Casebook` fills in which, its property, and selected.cypher.
MATCH (c:CallprintCase) FOUND_BY c.PLACE > $after AND
SELECTED
AND (NOT $grouped OR c.group IS NULL OR NOT EXISTS {
  MATCH (o:CallprintCase {group: c.group}) USING INDEX o:CallprintCase(group) WHERE o.PLACE < c.PLACE AND
  OTHER_CHOSEN
})
WITH c ORDER BY c.PLACE LIMIT $count
MATCH (m:CallprintMessage {id: c.id + '/' + toString(c.revision)})
RETURN m.kind, m.body, c.opened, c.verdict, c.action, c.ticket, COLLECT {
  MATCH (o:CallprintCase {group: c.group}) USING INDEX o:CallprintCase(group) WHERE $grouped AND o <> c AND
  OTHER_CHOSEN
  RETURN o.id
}, c.PLACE ORDER BY c.PLACE
