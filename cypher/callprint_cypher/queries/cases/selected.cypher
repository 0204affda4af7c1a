// The condition on a case `c` that the queue and its count share.
($cleared IS NULL OR (c.tier = 'cleared') = $cleared)
AND ($verdicts IS NULL OR coalesce(c.verdict, 'none') IN $verdicts)
AND ($tier IS NULL OR c.last_tier = $tier) AND ($leads OR NOT c.only_lead)
AND ($reason IS NULL OR c.reason = $reason) AND (NOT $alike OR c.alike)
AND ($by_hand OR c.tier <> 'by_hand') AND ($dealer IS NULL OR toLower(c.dealer) = $dealer)
AND ($action IS NULL OR c.action = $action) AND ($ids IS NULL OR c.id IN $ids)
AND ($text IS NULL OR (size($text) >= 8 AND c.id STARTS WITH $text)
  OR any(part IN $numbers + $text WHERE c.search CONTAINS toLower(part)))
