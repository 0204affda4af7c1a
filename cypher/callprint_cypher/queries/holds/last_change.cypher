OPTIONAL MATCH (h:CallprintHold {id: $id}) RETURN h.time
