MATCH (l:Load {id: $id}) RETURN l.calls
