CALL () {
  MATCH (l:Line {name_key: $key}) RETURN l
  UNION ALL MATCH (l:Line {address_key: $key}) RETURN l
  UNION ALL MATCH (l:Line {device_key: $key}) RETURN l
}
WITH l LIMIT $most
RETURN count(l)
