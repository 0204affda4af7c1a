// Reads every number. Only one with so many contacts in all can be a hub over some ticks.
MATCH (n:CallprintNumber) WHERE COUNT { (n)-[:CONTACT]-() } > $limit
RETURN collect(n.id)
