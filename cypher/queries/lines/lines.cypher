UNWIND $numbers AS number
MATCH (l:Line)-[:HOLDS]->(:Number {id: number})
RETURN collect(properties(l))
