MATCH (f:Forgotten) RETURN f.id, f.through
