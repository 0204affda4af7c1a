UNWIND $ids AS id
MATCH (m:Message {id: id}) REMOVE m.unsent
