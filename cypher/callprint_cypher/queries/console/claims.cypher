// A claim on a case covers the rest of its group.
MATCH (k:CallprintClaim) WHERE k.until > $now AND k.holder <> $claimant
MATCH (c:CallprintCase {id: k.case_id})
UNWIND [c.id] + COLLECT { MATCH (o:CallprintCase {group: c.group}) RETURN o.id } AS id
RETURN id, k.user
