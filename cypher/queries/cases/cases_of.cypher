MATCH (c:CallprintCase) WHERE c.new_number IN $numbers OR c.old_number IN $numbers
MATCH (m:CallprintMessage {id: c.id + '/' + toString(c.revision)})
RETURN m.body ORDER BY c.opened, c.id
