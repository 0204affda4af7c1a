MATCH (:CallprintNumber)-[r:CONTACT]->() WHERE any(t IN r.ticks WHERE t < $before) RETURN elementId(r)
