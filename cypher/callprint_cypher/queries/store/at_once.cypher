// A whole transaction. It takes the lock, and runs its STEPS only if the store is as expected.
MATCH (s:Store {name: 'callprint'}) SET s.locked = true REMOVE s.locked
WITH properties(s) AS state
CALL (state) {
  WITH state WHERE state.epoch = $epoch AND state.erasures = $erasures
  STEPS
}
RETURN state
