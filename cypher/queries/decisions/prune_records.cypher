CALL () {
  MATCH (k:Look) WHERE k.since < $before RETURN k AS record
  UNION ALL MATCH (f:Fit) WHERE f.since < $before RETURN f AS record
  UNION ALL MATCH (v:Volume) WHERE v.tick < $before RETURN v AS record
}
WITH record LIMIT $count
DELETE record
RETURN count(*)
