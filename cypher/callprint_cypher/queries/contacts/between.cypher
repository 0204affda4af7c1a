// The ticks on which each pair of numbers met, by the pair's place.
UNWIND range(0, size($ones) - 1) AS at
MATCH (a:CallprintNumber {id: $ones[at]})
MATCH (b:CallprintNumber {id: $others[at]})
WITH at, coalesce([(a)-[r:CONTACT]-(b) | r.ticks][0], []) AS ticks
WITH at, [t IN ticks WHERE $lo <= t < $hi] AS ticks WHERE size(ticks) > 0
RETURN collect([at, ticks])
