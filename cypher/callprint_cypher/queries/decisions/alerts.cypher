// The last revision of each case, and whether a day that is not yet closed again published it.
MATCH (s:Store {name: 'callprint'})
UNWIND $ids AS id
MATCH (c:CallprintCase {id: id})
MATCH (m:CallprintMessage {id: c.id + '/' + toString(c.published)})
RETURN id, c.published_on > s.closed + 1, m.body
