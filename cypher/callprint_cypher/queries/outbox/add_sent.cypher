// Messages that were read from their topics. Each new one takes a place, for webhooks and polling.
MATCH (s:Store {name: 'callprint'})
CALL () {
  UNWIND $messages AS row
  MATCH (m:CallprintMessage {id: row.id}) REMOVE m.unsent, m.claimed_by, m.claimed_until
}
WITH s, s.messages AS before,
     [row IN $messages WHERE NOT EXISTS { (:CallprintMessage {id: row.id}) }] AS missing
SET s.messages = before + size(missing)
FOREACH (at IN range(1, size(missing)) |
  CREATE (m:CallprintMessage) SET m = missing[at - 1], m.place = before + at)
RETURN size(missing)
