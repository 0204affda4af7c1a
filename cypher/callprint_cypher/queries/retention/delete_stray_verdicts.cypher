// Verdicts that a restore in format 3 kept, and whose cases were not raised again.
MATCH (v:CallprintVerdict) WHERE v.effective < $time
  AND NOT EXISTS { (:CallprintCase {id: v.case_id}) } AND NOT EXISTS { (:CallprintHold {case_id: v.case_id}) }
DELETE v
