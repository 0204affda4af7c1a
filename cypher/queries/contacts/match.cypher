// The score of detector/matches.py: each probe's best candidate, and the best of another account.
UNWIND $probes AS probe
MATCH (p:CallprintNumber {id: probe.number})

// The probe's circle.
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

  // Most neighbours share one contact at most, and are dropped before any property is read.
  MATCH (c)-[r:CONTACT]-(o:CallprintHeld)
  WITH o, collect([person, u, r]) AS links
  WHERE size(links) >= $min_shared AND (o <> p OR $own_past)
  WITH o, links, o.id AS number
  WHERE NOT number IN $hubs AND NOT ($ignoring AND
    (number IN $ignored OR any(prefix IN $prefixes WHERE number STARTS WITH prefix)))
  MATCH (o)<-[:HOLDS]-(l)
  WITH o, links, number, l.since AS since, l.cut AS cut, l.account AS account
  WHERE since < $since AND cut >= $since - $lookback
    AND CASE WHEN o = p THEN since = probe.since ELSE NOT coalesce(account = probe.account, false) END
  WITH o, links, number, since, account, CASE WHEN cut < $since THEN cut ELSE $since END AS end
  WITH links, {
    node: o, number: number, since: since, account: account, end: end,
    begin: CASE WHEN since > end - $history THEN since ELSE end - $history END
  } AS line, coalesce($aliases[number], number) AS self

  CALL (line, links, self) {
    UNWIND links AS link
    WITH link, line.begin AS begin, line.end AS end WHERE link[0] <> self
    WITH link[0] AS person, link[1] AS u, sum(reduce(v = 0.0, t IN link[2].ticks |
      CASE WHEN t >= begin AND t < end THEN v + $decay[end - t] ELSE v END)) AS v
    WHERE v > 0
    RETURN count(*) AS k, sum(sqrt(u * v)) AS shared, sum(v) AS least
  }
  WITH line, k, shared, least WHERE k >= $min_shared
  WITH line, k, least, shared * k / (k + 2) * $precision
    / sqrt(reduce(rest = total, contact IN circle |
        CASE WHEN contact.node = line.node THEN rest - contact.u ELSE rest END)) AS scaled
  // V is at least the shared contacts' part of it, which bounds the score from above.
  WITH {line: line, k: k, scaled: scaled, bound: scaled / sqrt(least) + 1} AS candidate
  ORDER BY candidate.bound DESC
  RETURN collect(candidate) AS candidates
}

// Branch and bound: a candidate's whole circle is read only if it could still come second.
// A leader is [[-score, number, since], k, account], so that the smallest first element wins.
WITH probe, contacts, reduce(top = [[[1], 0, null], [[1], 0, null]], candidate IN candidates |
  CASE WHEN candidate.bound < -top[1][0][0] THEN top ELSE [it IN [[
    [
      -toInteger(0.5 + candidate.scaled / sqrt(reduce(v = 0.0, ticks IN
        [o IN [candidate.line.node] | [(o)-[r:CONTACT]-(c) WHERE c <> p AND NOT ($ignoring AND
          (c.id IN $ignored OR any(prefix IN $prefixes WHERE c.id STARTS WITH prefix))) | r.ticks]][0] |
        reduce(w = v, t IN ticks | CASE WHEN t >= candidate.line.begin AND t < candidate.line.end
          THEN w + $decay[candidate.line.end - t] ELSE w END)))),
      candidate.line.number, candidate.line.since
    ], candidate.k, candidate.line.account
  ]] | CASE
    WHEN it[2] = top[0][2] THEN [CASE WHEN it[0] < top[0][0] THEN it ELSE top[0] END, top[1]]
    WHEN it[0] < top[0][0] THEN [it, top[0]]
    WHEN it[0] < top[1][0] THEN [top[0], it]
    ELSE top
  END][0] END) AS top
RETURN collect([probe.row, contacts, top[0][0], top[0][1], top[1][0]])
