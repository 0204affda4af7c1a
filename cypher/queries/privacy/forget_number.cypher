// The number's own records go whole. A case that names it as the old line is left to be cleared.
CALL () { MATCH (l:CallprintLine)-[:HOLDS]->(:CallprintNumber {id: $number}) DETACH DELETE l }
CALL () { MATCH (n:CallprintNumber {id: $number}) DETACH DELETE n }
CALL () { MATCH (e:CallprintEvent {number: $number}) DELETE e RETURN count(*) AS events }
CALL () {
  MATCH (c:CallprintCase {new_number: $number})
  CALL (c) { MATCH (m:CallprintMessage {key: c.id}) DELETE m }
  CALL (c) { MATCH (v:CallprintVerdict {case_id: c.id}) DELETE v }
  WITH c, c.id AS id DELETE c
  RETURN collect(id) AS cases
}
CALL () {
  MATCH (c:CallprintCase {old_number: $number})
  SET c.old_number = $erased, c.old_account = null, c.alike = false, c.touched = $tick
}
RETURN events, cases
