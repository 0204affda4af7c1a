MATCH (v:Verdict) RETURN collect(v.id)
