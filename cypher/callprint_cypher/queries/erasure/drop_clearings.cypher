MATCH (m:CallprintMessage) WHERE m.expires < $now AND m.unsent IS NULL AND NOT coalesce(m.due, false)
DELETE m
