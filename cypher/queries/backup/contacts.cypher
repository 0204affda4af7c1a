// One page of the whole graph, by its pairs' smaller numbers.
MATCH (a:CallprintNumber) WHERE a.id > $after
WITH a ORDER BY a.id LIMIT $count
RETURN max(a.id), collect([a.id, COLLECT { MATCH (a)-[r:CONTACT]->(b) RETURN [b.id, r.ticks] }])
