// One page of subscribers, each with the larger subscribers among its contacts. They are known by
// their events, since a store that was just loaded has no lines until a day closes.
MATCH (e:Event) WHERE e.number > $after
WITH DISTINCT e.number AS number ORDER BY number LIMIT $count
RETURN max(number), collect([number, COLLECT {
  MATCH (:Number {id: number})-[:CONTACT]->(b) WHERE EXISTS { (:Event {number: b.id}) }
  RETURN b.id
}])
