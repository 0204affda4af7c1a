MERGE (l:Load {id: $id}) SET l.calls = $calls
