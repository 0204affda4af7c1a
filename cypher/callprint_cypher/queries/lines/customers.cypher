UNWIND $numbers AS number
MATCH (l:CallprintLine)-[:HOLDS]->(:CallprintNumber {id: number})
WITH number, l.since AS since, l.name AS name, l.address AS address
WHERE name <> '' AND address <> ''
RETURN collect(number), collect(since), collect(name), collect(address)
