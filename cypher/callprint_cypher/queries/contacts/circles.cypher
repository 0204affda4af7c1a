// Each probe's contacts in the span, and each one's count of ticks, as three columns.
UNWIND range(0, size($numbers) - 1) AS at
MATCH (:CallprintNumber {id: $numbers[at]})-[r:CONTACT]-(contact)
WITH at, contact, size([t IN r.ticks WHERE $since <= t < $stops[at]]) AS u WHERE u > 0
WITH at, contact.id AS id, u WHERE $ignored IS NULL OR NOT id =~ $ignored
RETURN collect($first + at), collect(id), collect(u)
