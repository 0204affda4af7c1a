MATCH (n:CallprintNumber) WHERE n.idle_events > 0 RETURN sum(n.idle_events)
