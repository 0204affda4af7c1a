// Counts all lines less the few that are not eligible, so that no full scan is needed.
CALL () { MATCH (l:CallprintLine) RETURN count(l) AS lines }
CALL () { MATCH (l:CallprintLine) WHERE l.since >= $since RETURN count(l) AS newer }
CALL () { MATCH (l:CallprintLine) WHERE l.cut < $lo RETURN count(l) AS gone }
CALL () {
  MATCH (l:CallprintLine) USING INDEX l:CallprintLine(cut) WHERE $lo <= l.cut < $hi AND l.since < $since
  WITH l.reasons AS reasons, count(l) AS lines
  RETURN collect([reasons, lines]) AS cuts
}
RETURN lines - newer - gone, cuts
