MATCH (e:CallprintEvent) USING INDEX e:CallprintEvent(kinds) WHERE e.kinds > $after
RETURN e.kinds ORDER BY e.kinds LIMIT 1
