// A null case stands for all of the claimant's.
MATCH (k:CallprintClaim)
WHERE k.until < $now OR (k.holder = $claimant AND k.case_id = coalesce($case_id, k.case_id))
DELETE k
