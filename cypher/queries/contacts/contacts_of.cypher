UNWIND $numbers AS number
MATCH (:CallprintNumber {id: number})-[r:CONTACT]-(c) WHERE any(t IN r.ticks WHERE t >= $lo AND t < $hi)
RETURN collect(DISTINCT c.id)
