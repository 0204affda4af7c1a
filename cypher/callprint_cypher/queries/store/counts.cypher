CALL () { MATCH (l:CallprintLine) RETURN count(l) AS lines }
CALL () { MATCH (e:CallprintEvent) RETURN count(e) AS events }
CALL () { MATCH (m:CallprintMessage) WHERE m.unsent IS NOT NULL RETURN count(m) AS unsent }
CALL () {
  MATCH (c:CallprintCase) WHERE c.published IS NOT NULL
  WITH CASE c.tier WHEN 'by_hand' THEN 'cleared' ELSE c.tier END AS tier, count(c) AS cases RETURN collect([tier, cases]) AS tiers
}
RETURN lines, events, unsent, tiers
