MATCH (s:Store) SET s += $state
