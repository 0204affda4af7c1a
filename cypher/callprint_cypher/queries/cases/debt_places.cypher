MATCH (c:CallprintCase)
RETURN c.id, substring(c.place_by_debt, 1, 16), substring(c.place_by_owed, 1, 16)
