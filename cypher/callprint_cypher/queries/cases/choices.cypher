MATCH (c:CallprintCase)
RETURN collect(DISTINCT c.reason), collect(DISTINCT c.dealer), collect(DISTINCT c.segment)
