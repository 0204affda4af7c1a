UNWIND $ids AS id
// The clearing of an erased case stays until it expires.
CALL (id) { MATCH (m:CallprintMessage {key: id}) WHERE m.expires IS NULL DELETE m }
CALL (id) { MATCH (m:CallprintMessage {case_id: id}) DELETE m }
CALL (id) { MATCH (v:CallprintVerdict {case_id: id}) DELETE v }
CALL (id) { MATCH (c:CallprintCase {id: id}) DELETE c }
