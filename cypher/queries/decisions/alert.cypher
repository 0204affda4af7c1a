MATCH (c:Case {id: $id})
MATCH (m:Message {id: c.id + '/' + toString(c.revision)})
RETURN m.body
