UNWIND $numbers AS number
MATCH (l:CallprintLine)-[:HOLDS]->(:CallprintNumber {id: number})
WITH properties(l) AS line
RETURN collect([field IN $fields | line[field]])
