// No row comes back for an unknown case, and false for a repeat.
MATCH (c:CallprintCase {id: $verdict.case_id})
WITH c, NOT EXISTS { (:CallprintVerdict {id: $verdict.id}) } AS fresh
FOREACH (_ IN CASE WHEN fresh THEN [1] ELSE [] END | CREATE (v:CallprintVerdict) SET v = $verdict)
WITH c, fresh
MATCH (v:CallprintVerdict {case_id: c.id})
WITH c, fresh, v ORDER BY v.time DESC, v.id LIMIT 1
SET c.verdict = v.verdict
RETURN fresh
