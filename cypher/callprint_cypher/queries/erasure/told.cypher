// What consumers are told of these cases, and whether each message is sure to reach them.
MATCH (s:Store {name: 'callprint'})
MATCH (m:CallprintMessage) WHERE m.key IN $ids AND m.kind IN $kinds
RETURN m.kind, m.body, m.expires IS NOT NULL OR (m.unsent IS NULL AND NOT coalesce(m.due, false)
  AND NOT coalesce(m.place > s.webhooks_reached, false))
