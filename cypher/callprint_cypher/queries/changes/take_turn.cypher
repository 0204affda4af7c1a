// Under the store's lock. One sender at a time holds the lease, so each case keeps its order.
MATCH (s:Store {name: 'callprint'})
WHERE s.webhooks_sender = $sender OR coalesce(s.webhooks_until, 0) < timestamp()
CALL (s) {
  MATCH (m:CallprintMessage) WHERE m.place > s.webhooks_reached AND m.kind IN $kinds
  SET m.due = true
}
CALL (s) { MATCH (v:CallprintVerdict) WHERE v.place > s.webhooks_reached SET v.due = true }
SET s.webhooks_reached = s.messages, s.webhooks_sender = $sender,
    s.webhooks_until = timestamp() + $milliseconds
RETURN true
