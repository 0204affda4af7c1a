MATCH (m:CallprintMessage) WHERE m.body CONTAINS $quoted AND m.kind IN $kinds
RETURN collect(DISTINCT m.key)
