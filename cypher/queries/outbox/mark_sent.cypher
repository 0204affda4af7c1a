UNWIND $ids AS id
MATCH (m:CallprintMessage {id: id}) REMOVE m.unsent
