// Of two states of one hold, the later stands.
UNWIND $nodes AS row
MERGE (h:CallprintHold {id: row.id})
WITH h, row WHERE h.time IS NULL OR h.time < row.time
SET h = row
// A hold from an earlier release may name a case by an id that it no longer has.
WITH h MATCH (m:CallprintMessage {alias: h.case_id}) SET h.case_id = m.key
