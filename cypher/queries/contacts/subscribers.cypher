// One page of subscribers, each with the larger subscribers among its contacts. They are known by
// their events, since a store that was just loaded has no lines until a day closes.
MATCH (e:CallprintEvent) WHERE e.number > $after
WITH DISTINCT e.number AS number ORDER BY number LIMIT $count
RETURN max(number), collect([number, COLLECT {
  MATCH (:CallprintNumber {id: number})-[:CONTACT]->(b) WHERE EXISTS { (:CallprintEvent {number: b.id}) }
  RETURN b.id
}])
