MATCH (p:CallprintPosition) RETURN p.topic, p.partition, p.topic_id, p.offset, p.recent
