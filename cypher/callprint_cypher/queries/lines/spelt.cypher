UNWIND $keys AS key
CALL (key) {
  CALL (key) {
    MATCH (l:CallprintLine {name_key: key}) RETURN l
    UNION ALL MATCH (l:CallprintLine {address_key: key}) RETURN l
    UNION ALL MATCH (l:CallprintLine {device_key: key}) RETURN l
  }
  WITH l WHERE l.cut >= $cut_from
  RETURN l LIMIT $most
}
WITH key, collect([l.number, l.since]) AS lines
RETURN collect([key, lines])
