// A restore may bring a signal from one place, and its clearing from another.
MATCH (m:CallprintMessage {open: true})
WHERE EXISTS { (:CallprintMessage {id: m.key + '/signal/2'}) }
REMOVE m.open
