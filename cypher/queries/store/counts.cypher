CALL () { MATCH (n:Number) RETURN count(n) AS numbers }
CALL () { MATCH ()-[r:CONTACT]->() RETURN count(r) AS pairs }
CALL () { MATCH (l:Line) RETURN count(l) AS lines }
CALL () { MATCH (e:Event) RETURN count(e) AS events }
CALL () { MATCH (m:Message) WHERE m.unsent IS NOT NULL RETURN count(m) AS unsent }
CALL () {
  MATCH (c:Case) WITH c.tier AS tier, count(c) AS cases RETURN collect([tier, cases]) AS tiers
}
RETURN numbers, pairs, lines, events, unsent, tiers
