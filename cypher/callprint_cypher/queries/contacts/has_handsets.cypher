MATCH (h:CallprintHandset) RETURN count(h) > 0
