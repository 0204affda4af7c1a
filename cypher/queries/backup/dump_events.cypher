MATCH (e:CallprintEvent) RETURN properties(e)
