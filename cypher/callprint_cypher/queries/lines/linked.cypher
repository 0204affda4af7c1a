// The detector's `EventStore.linked`: the numbers that a change of number may join to these.
CALL () {
  UNWIND $numbers AS number
  MATCH (e:CallprintEvent {other: number}) USING INDEX SEEK e:CallprintEvent(other)
  WHERE e.time < $end AND NOT e.event IN ['related', 'unrelated']
  RETURN e.number AS number
  UNION
  UNWIND $accounts AS account
  CALL (account) {
    MATCH (e:CallprintEvent {account: account}) USING INDEX e:CallprintEvent(account)
    WHERE e.time < $end
    WITH e.number AS number, min(e.time) AS first ORDER BY first, number
    RETURN collect(number) AS numbers
  }
  WITH numbers WHERE size(numbers) > 1 AND any(one IN numbers WHERE EXISTS {
    MATCH (d:CallprintEvent {number: one}) USING INDEX d:CallprintEvent(number)
    WHERE d.event = 'disconnected' AND d.time < $end
  })
  UNWIND numbers[..$most] AS number
  RETURN number
}
RETURN collect(number)
