// `Casebook` fills in selected.cypher.
MATCH (c:CallprintCase) FOUND_BY
SELECTED
RETURN c.tier, count(*)
