MATCH (s:Store) RETURN properties(s)
