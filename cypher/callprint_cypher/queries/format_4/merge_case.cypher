// A restore of an older backup may bring a case that the present store has merged already.
MERGE (moved:CallprintMessage {alias: $alias}) ON CREATE SET moved += $message
WITH moved
CALL () { MATCH (m:CallprintMessage {id: $alias + '/1'}) DELETE m }
CALL () { MATCH (c:CallprintCase {id: $alias}) DELETE c }
CALL (moved) { MATCH (m:CallprintMessage {key: $alias}) SET m.case_id = moved.key }
CALL (moved) { MATCH (m:CallprintMessage {case_id: $alias}) SET m.case_id = moved.key }
CALL (moved) {
  MATCH (v:CallprintVerdict {case_id: $alias}) SET v.case_id = moved.key, v.revision = moved.revision
}
CALL (moved) { MATCH (h:CallprintHold {case_id: $alias}) SET h.case_id = moved.key }
CALL (moved) {
  MATCH (a:CallprintAudit) WHERE $alias IN a.cases
  SET a.cases = [id IN a.cases | CASE id WHEN $alias THEN moved.key ELSE id END]
}
