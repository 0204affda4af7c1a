UNWIND $numbers AS number
MATCH (l:CallprintLine)-[:HOLDS]->(:CallprintNumber {id: number})
RETURN collect(properties(l))
