// It takes the store's lock. A kind has one sender at a time, so that its messages keep their order.
MATCH (s:Store {name: 'callprint'}) SET s.locked = true REMOVE s.locked
// The lease runs from now, and not from the time at which the wait for the lock began.
WITH count(s) AS locked
WITH datetime.realtime().epochMillis AS now
CALL (now) {
  MATCH (m:CallprintMessage) WHERE m.unsent IS NOT NULL AND m.claimed_until > now
  RETURN collect(DISTINCT m.kind) AS taken
}
MATCH (m:CallprintMessage)
WHERE m.unsent IS NOT NULL AND NOT m.kind IN taken AND ($kinds = [] OR m.kind IN $kinds)
WITH m, now ORDER BY m.unsent LIMIT $count
WITH m, now, m.claimed_by IS NOT NULL AS lapsed
SET m.claimed_by = $sender, m.claimed_until = now + $milliseconds
RETURN m.id, m.kind, m.key, m.body, lapsed ORDER BY m.unsent
