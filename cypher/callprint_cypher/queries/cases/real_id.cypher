// A case that an earlier release opened by hand still answers to the id that it had then.
RETURN coalesce(head(COLLECT { MATCH (m:CallprintMessage {alias: $id}) RETURN [m.key, m.revision] }),
                [$id, null])
