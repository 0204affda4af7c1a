// The lines that have a case or a signal.
MATCH (m:CallprintMessage) WHERE m.key IN $ids AND m.kind IN $kinds
RETURN collect(DISTINCT m.key)
