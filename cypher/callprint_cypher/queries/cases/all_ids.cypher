MATCH (m:CallprintMessage) WHERE m.kind IN $kinds RETURN DISTINCT m.key
