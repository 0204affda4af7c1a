MERGE (k:CallprintClaim {holder: $claimant, case_id: $case_id}) SET k.user = $user, k.until = $until
