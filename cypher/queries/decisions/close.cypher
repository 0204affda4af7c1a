MATCH (s:Store)
SET s.closed = $tick
CREATE (:Tick {tick: $tick, body: $report})
FOREACH (fit IN $fits | MERGE (f:Fit {since: fit.since, look: fit.look}) SET f.body = fit.body)
