MATCH (s:Store) SET s.erasures = s.erasures + 1
MERGE (f:Forgotten {id: $id}) SET f.through = $through
