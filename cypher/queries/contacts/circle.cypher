MATCH (:CallprintNumber {id: $number})-[r:CONTACT]-(c)
WITH c, [t IN r.ticks WHERE t >= $lo AND t < $hi] AS ticks WHERE size(ticks) > 0
RETURN collect([c.id, ticks])
