UNWIND $keys AS key
CALL (key) {
  MATCH (e)-[:CALLPRINT_CARRIES {key: key}]->() WHERE e.time < $end
  RETURN DISTINCT e.number AS number LIMIT $most
}
WITH key, collect(number) AS numbers
RETURN collect([key, numbers])
