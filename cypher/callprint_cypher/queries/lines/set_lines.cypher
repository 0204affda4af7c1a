// Only a number's home marks it as held, and so scores its lines as candidates.
UNWIND $numbers AS row
MERGE (n:CallprintNumber {id: row.number})
SET n.idle_events = row.idle_events
FOREACH (_ IN CASE WHEN row.home = $shard THEN [1] ELSE [] END | SET n:CallprintHeld)
// No MERGE here: on an empty store, its plan looks for each line among all those of the same day.
WITH n, row, [(l:CallprintLine)-[:HOLDS]->(n) | l] AS stored
CALL (n, row, stored) {
  UNWIND row.lines AS line
  WITH n, line, [l IN stored WHERE l.since = line.since] AS same
  FOREACH (l IN same | SET l = line)
  FOREACH (_ IN CASE WHEN size(same) = 0 THEN [1] ELSE [] END |
    CREATE (l:CallprintLine)-[:HOLDS]->(n) SET l = line)
}
FOREACH (l IN [l IN stored WHERE NOT l.since IN [line IN row.lines | line.since]] | DETACH DELETE l)
WITH row
CALL (row) {
  MATCH (c:CallprintCase) WHERE c.new_number = row.number OR c.old_number = row.number
  SET c.touched = $tick
}
