MATCH (a:CallprintSettings) RETURN properties(a) ORDER BY a.time, a.id
