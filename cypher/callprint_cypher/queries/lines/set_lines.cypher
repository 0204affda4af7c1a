// Only a number's home marks it as held, and so scores its lines as candidates.
UNWIND $numbers AS row
MERGE (n:CallprintNumber {id: row.number})
SET n.idle_events = row.idle_events
FOREACH (_ IN CASE WHEN row.home = $shard THEN [1] ELSE [] END | SET n:CallprintHeld)
WITH n, row
CALL (n, row) {
  MATCH (l:CallprintLine)-[:HOLDS]->(n) WHERE NOT l.since IN [line IN row.lines | line.since]
  DETACH DELETE l
}
CALL (n, row) {
  UNWIND row.lines AS line
  MERGE (l:CallprintLine {since: line.since})-[:HOLDS]->(n)
  SET l = line
}
CALL (row) {
  MATCH (c:CallprintCase) WHERE c.new_number = row.number OR c.old_number = row.number
  SET c.touched = $tick
}
