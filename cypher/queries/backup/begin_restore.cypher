MERGE (s:Store {name: 'callprint'})
SET s = $state, s.restoring = true, s.epoch = randomUUID()
