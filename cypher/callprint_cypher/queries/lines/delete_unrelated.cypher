// Takes these numbers out of other numbers' events. Returns the pairs for drop_unrelated.cypher.
CALL () {
  // A pair's events go together or not at all, so that its line ends up as the rest would derive it.
  MATCH (e:CallprintEvent) WHERE e.other IN $numbers
  WITH e.number AS number, e.other AS other, collect(e) AS events, max(e.time) AS last
  WHERE $before IS NULL OR last < $before
  // A connection or a disconnection stands without the other number.
  FOREACH (e IN events | REMOVE e.other)
  FOREACH (e IN [e IN events WHERE e.event IN ['related', 'unrelated']] | DETACH DELETE e)
  RETURN number, other
  UNION
  // A change of number needs no `other`, so lines may name a number that their events do not.
  MATCH (l:CallprintLine) WHERE size(l.continues) + size(l.continued_by) > 0
  UNWIND [other IN l.continues + l.continued_by WHERE other IN $numbers] AS other
  RETURN l.number AS number, other
}
// The next closing derives their lines again, without what the other number's events gave them.
CALL (number) {
  MATCH (e:CallprintEvent {number: number}) WHERE e.pending IS NULL AND e.event = 'disconnected'
  SET e.pending = e.time / 86400
}
RETURN number, other
