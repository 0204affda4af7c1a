// Cases counted by all that the overview tells apart.
MATCH (c:CallprintCase)
RETURN c.tier, c.verdict, c.reason, c.alerted, c.alerted - c.new_since, count(*)
