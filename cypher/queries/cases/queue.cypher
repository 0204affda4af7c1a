// The index gives the cases in order, so the search stops once a page is full.
MATCH (c:CallprintCase) USING INDEX c:CallprintCase(place) WHERE c.place > $after
  AND c.tier IN $tiers AND coalesce(c.verdict, 'none') IN $verdicts
  AND ($reason IS NULL OR c.reason = $reason) AND (c.alike OR NOT $alike)
  AND ($text IS NULL OR c.new_number CONTAINS $number OR c.old_number CONTAINS $number
    OR toLower(c.new_account) CONTAINS $text OR toLower(c.old_account) CONTAINS $text)
WITH c ORDER BY c.place LIMIT $count
MATCH (m:CallprintMessage {id: c.id + '/' + toString(c.revision)})
RETURN m.body, c.opened, c.verdict, c.place ORDER BY c.place
