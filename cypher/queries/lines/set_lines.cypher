UNWIND $numbers AS row
MERGE (n:Number {id: row.number})
SET n:Held
WITH n, row
CALL (n, row) {
  MATCH (l:Line)-[:HOLDS]->(n) WHERE NOT l.since IN [line IN row.lines | line.since]
  DETACH DELETE l
}
CALL (n, row) {
  UNWIND row.lines AS line
  MERGE (l:Line {since: line.since})-[:HOLDS]->(n)
  SET l = line
}
CALL (row) {
  MATCH (c:Case) WHERE c.new_number = row.number OR c.old_number = row.number
  SET c.touched = $tick
}
