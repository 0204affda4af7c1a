MERGE (s:Store {name: 'callprint'})
ON CREATE SET s.format = $format, s.start = $start, s.closed = $start - 1, s.epoch = randomUUID(),
              s.pruned = $start, s.messages = 0, s.prunings = 0, s.erasures = 0, s.salt = randomUUID()
