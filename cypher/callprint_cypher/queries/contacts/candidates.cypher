// The score of the detector's scoring/matches.py, and each probe's best few owners by it.
// Probes and their links come as columns, and a probe's links begin at its place in $starts.
UNWIND range(0, size($numbers) - 1) AS at
WITH at WHERE $starts[at + 1] - $starts[at] >= $min_shared
WITH {at: at, number: $numbers[at], account: $accounts[at], since: $sinces[at], stop: $stops[at],
      total: $totals[at], ignored: coalesce($numbers[at] =~ $ignored, false)} AS probe
CALL (probe) {
  // The older lines that know enough of the probe's contacts, and the ticks of their circles.
  // A link is [number, u, person, lo, hi]. Several lead to a person who has had several numbers.
  UNWIND range($starts[probe.at], $starts[probe.at + 1] - 1) AS i
  WITH [$contacts[i], $weights[i], $link_persons[i], $los[i], $his[i]] AS link
  MATCH (:CallprintNumber {id: link[0]})-[r:CONTACT]-(old:CallprintHeld)
  WITH old, collect([link, r]) AS links WHERE size(links) >= $min_shared
  WITH old, links WHERE (old.id <> probe.number OR $own_past) AND NOT old.id IN $hubs
    AND ($ignored IS NULL OR NOT old.id =~ $ignored)
  MATCH (old)<-[:HOLDS]-(line) WHERE line.since < $since AND line.cut >= $since - $lookback
    AND CASE WHEN old.id = probe.number THEN line.since = probe.since
             ELSE coalesce(line.account <> probe.account, true) END
  WITH old, links, line, CASE WHEN line.cut < $since THEN line.cut ELSE $since END AS end
  WITH old, links, line, end,
       CASE WHEN line.since > end - $history THEN line.since ELSE end - $history END AS begin

  // k and Σ √(u·v). Nobody is their own contact.
  UNWIND links AS pair
  WITH old, line, begin, end, pair[0] AS link, pair[1] AS r
  WHERE link[2] >= 0 OR link[2] <> coalesce($persons[old.id], 0)
  WITH old, line, begin, end, link[2] AS person, link[1] AS u, sum(reduce(v = 0.0, t IN r.ticks |
    CASE WHEN begin <= t < end AND link[3] <= t < link[4] THEN v + $decay[end - t] ELSE v END)) AS v
  WHERE v > 0
  WITH old, line, begin, end, count(*) AS k, sum(sqrt(u * v)) AS shared WHERE k >= $min_shared
  RETURN old, line, begin, end, k, shared
}

// V, once for each line however many probes found it.
WITH old, line, begin, end, collect({probe: probe, k: k, shared: shared}) AS matches
CALL (old, begin, end) {
  MATCH (old)-[r:CONTACT]-(contact) WHERE $ignored IS NULL OR NOT contact.id =~ $ignored
  UNWIND r.ticks AS t
  WITH t WHERE begin <= t < end
  RETURN sum($decay[end - t]) AS total
}

// U and V each leave out the calls between the two lines.
UNWIND matches AS m
OPTIONAL MATCH (p:CallprintNumber {id: m.probe.number})
WITH line, begin, end, total, m, coalesce([(p)-[r:CONTACT]-(old) | r.ticks][0], []) AS between
WITH line, m, m.probe.total - size([t IN between WHERE $since <= t < m.probe.stop]) AS U,
     reduce(v = total, t IN between |
       CASE WHEN begin <= t < end AND NOT m.probe.ignored THEN v - $decay[end - t] ELSE v END) AS V
WITH line, m, toInteger(0.5 + $precision * m.shared / sqrt(U * V) * m.k / (m.k + 2)) AS score
ORDER BY score DESC, line.number, line.since
WITH $first + m.probe.at AS row, collect([line.number, line.since, line.account, m.k, score]) AS ranked
UNWIND CASE WHEN size(ranked) <= $depth THEN ranked ELSE
  reduce(kept = [], one IN ranked |
    CASE WHEN size(kept) = $depth OR one[2] IN [other IN kept | other[2]] THEN kept
         ELSE kept + [one] END) END AS one
// `collect` would drop an account that is null, and a list's items keep it.
WITH collect(row) AS rows, collect(one) AS best
RETURN rows, [one IN best | one[0]], [one IN best | one[1]], [one IN best | one[2]],
       [one IN best | one[3]], [one IN best | one[4]]
