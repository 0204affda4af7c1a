// Each probe's overlap and score, as in match.cypher, with every candidate cut within the grace.
UNWIND $probes AS probe
MATCH (p:CallprintNumber {id: probe.number})

CALL (p, probe) {
  MATCH (p)-[r:CONTACT]-(c)
  WITH c, size([t IN r.ticks WHERE t >= $since AND t < probe.stop]) AS u WHERE u > 0
  WITH c, u, c.id AS id
  WHERE NOT ($ignoring AND (id IN $ignored OR any(prefix IN $prefixes WHERE id STARTS WITH prefix)))
  RETURN count(*) AS contacts, sum(u) AS total, collect({node: c, id: id, u: u}) AS circle
}

CALL (p, probe, contacts, total, circle) {
  UNWIND CASE WHEN contacts >= $min_contacts THEN circle ELSE [] END AS contact
  WITH contact WHERE NOT contact.id IN $hubs
  WITH coalesce($aliases[contact.id], contact.id) AS person, sum(contact.u) AS u,
       collect(contact.node) AS nodes
  WHERE person <> coalesce($aliases[probe.number], probe.number)
  UNWIND CASE WHEN $members[person] IS NULL THEN nodes
         ELSE COLLECT { UNWIND $members[person] AS id MATCH (n:CallprintNumber {id: id}) RETURN n } END AS c

  MATCH (c)-[r:CONTACT]-(o:CallprintHeld)
  WITH o, collect([person, u, r]) AS links
  WHERE size(links) >= $min_shared AND o <> p
  WITH o, links, o.id AS number
  WHERE NOT number IN $hubs AND NOT ($ignoring AND
    (number IN $ignored OR any(prefix IN $prefixes WHERE number STARTS WITH prefix)))
  MATCH (o)<-[:HOLDS]-(l)
  WITH o, links, number, l.since AS since, l.cut AS cut, l.account AS account
  WHERE since < $since AND cut >= $since - $lookback AND cut < $since + $grace
    AND NOT coalesce(account = probe.account, false)
  WITH o, links, number, since, CASE WHEN cut < $since THEN cut ELSE $since END AS end
  WITH o, links, number, since, end,
       CASE WHEN since > end - $history THEN since ELSE end - $history END AS begin

  CALL (links, number, begin, end) {
    UNWIND links AS link
    WITH link WHERE link[0] <> coalesce($aliases[number], number)
    WITH link[0] AS person, link[1] AS u, sum(reduce(v = 0.0, t IN link[2].ticks |
      CASE WHEN t >= begin AND t < end THEN v + $decay[end - t] ELSE v END)) AS v
    WHERE v > 0
    RETURN count(*) AS k, sum(sqrt(u * v)) AS shared
  }
  WITH o, number, since, begin, end, k, shared WHERE k >= $min_shared

  CALL (o, p, begin, end) {
    MATCH (o)-[r:CONTACT]-(c)
    WHERE c <> p AND NOT ($ignoring AND
      (c.id IN $ignored OR any(prefix IN $prefixes WHERE c.id STARTS WITH prefix)))
    UNWIND [t IN r.ticks WHERE t >= begin AND t < end] AS t
    RETURN sum($decay[end - t]) AS theirs
  }
  WITH number, since, k, shared, theirs, reduce(rest = total, contact IN circle |
    CASE WHEN contact.node = o THEN rest - contact.u ELSE rest END) AS ours
  RETURN collect([
    number, since, k, toInteger(0.5 + shared * k / (k + 2) * $precision / sqrt(ours * theirs))
  ]) AS pairs
}
RETURN collect([probe.row, contacts, pairs])
