// The lines that have each key and were not cut before its tick, with the key's place in $keys.
UNWIND range(0, size($keys) - 1) AS at
WITH at, $keys[at] AS key
CALL (at, key) {
  CALL (key) {
    MATCH (l:CallprintLine {name_key: key}) RETURN l
    UNION ALL MATCH (l:CallprintLine {address_key: key}) RETURN l
    UNION ALL MATCH (l:CallprintLine {device_key: key}) RETURN l
  }
  WITH l WHERE l.cut >= $cuts_from[at]
  RETURN l LIMIT $most
}
RETURN collect(at), collect(l.number), collect(l.since)
