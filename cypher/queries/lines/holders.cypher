CALL () {
  MATCH (l:CallprintLine {name_key: $key}) RETURN l
  UNION ALL MATCH (l:CallprintLine {address_key: $key}) RETURN l
  UNION ALL MATCH (l:CallprintLine {device_key: $key}) RETURN l
}
WITH l LIMIT $most
RETURN count(l)
