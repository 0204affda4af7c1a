// After a change of number, the debt is stated on the later one.
UNWIND $numbers AS number
CALL (number) {
  RETURN number AS own
  UNION MATCH (l:CallprintLine)-[:HOLDS]->(:CallprintNumber {id: number})
  UNWIND l.continued_by AS own RETURN own
}
MATCH (e:CallprintEvent {number: own})
RETURN number, collect([field IN $fields | e[field]])
