CALL () { MATCH (n:CallprintNumber) RETURN count(n) AS numbers }
CALL () { MATCH (:CallprintNumber)-[r:CONTACT]->() RETURN count(r) AS pairs }
CALL () { MATCH (l:CallprintLine) RETURN count(l) AS lines }
CALL () { MATCH (e:CallprintEvent) RETURN count(e) AS events }
CALL () { MATCH (m:CallprintMessage) WHERE m.unsent IS NOT NULL RETURN count(m) AS unsent }
CALL () {
  MATCH (c:CallprintCase) WITH c.tier AS tier, count(c) AS cases RETURN collect([tier, cases]) AS tiers
}
RETURN numbers, pairs, lines, events, unsent, tiers
