MATCH (:CallprintNumber {id: $number})-[r:CONTACT]-(c)
WITH r, c LIMIT $count
DELETE r
WITH c
CALL (c) { WITH c WHERE NOT EXISTS { (c)--() } DELETE c }
RETURN count(*)
