// Reads every past circle once, and returns only histograms and the sizes of cut lines' circles.
MATCH (l:CallprintLine)-[:HOLDS]->(o)
WHERE l.since < $since AND l.cut >= $since - $lookback
  AND NOT o.id IN $hubs AND NOT ($ignoring AND
    (o.id IN $ignored OR any(prefix IN $prefixes WHERE o.id STARTS WITH prefix)))
WITH l, o, CASE WHEN l.cut < $since THEN l.cut ELSE $since END AS end
WITH l, o, end, CASE WHEN l.since > end - $history THEN l.since ELSE end - $history END AS begin
WITH l, [(o)-[r:CONTACT]-(c) WHERE any(t IN r.ticks WHERE t >= begin AND t < end)
  AND NOT c.id IN $hubs AND NOT ($ignoring AND
    (c.id IN $ignored OR any(prefix IN $prefixes WHERE c.id STARTS WITH prefix))) | c] AS circle

// One stream of keys, so that a single grouping counts all three.
UNWIND circle + [size(circle)]
  + CASE WHEN l.cut < $since + $grace THEN [[l.number, l.since, size(circle)]] ELSE [] END AS key
WITH key, count(*) AS times
WITH CASE WHEN key IS :: NODE THEN null ELSE key END AS key, times, count(*) AS contacts
RETURN collect(CASE WHEN key IS :: INTEGER NOT NULL AND key > 0 THEN [key, times] END),
       collect(CASE WHEN key IS NULL THEN [times, contacts] END),
       collect(CASE WHEN key IS :: LIST<ANY> NOT NULL THEN key END)
