CALL () {
  MATCH (c:CallprintCase) WHERE $lo <= c.new_since < $hi RETURN c
  UNION MATCH (c:CallprintCase {touched: $touched}) RETURN c
  UNION MATCH (c:CallprintCase {old_number: $erased}) WHERE c.tier <> 'cleared' RETURN c
}
MATCH (s:Store {name: 'callprint'}) WHERE c.published IS NOT NULL
// A match by hand is the present one only if the detector's is cleared.
RETURN collect([c.id, c.published_on > s.closed + 1, c.new_number, c.new_since, c.old_number,
                c.old_cut, CASE c.tier WHEN 'by_hand' THEN 'cleared' ELSE c.tier END, c.published])
