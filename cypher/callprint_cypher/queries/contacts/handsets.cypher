// The handsets that each number used on these ticks, with the number's place in $numbers.
UNWIND range(0, size($numbers) - 1) AS at
MATCH (:CallprintNumber {id: $numbers[at]})-[r:USED]->(handset)
WITH at, handset, [t IN r.ticks WHERE $lo <= t < $hi] AS ticks WHERE size(ticks) > 0
RETURN collect(at), collect(handset.id), collect(ticks)
