// The numbers that used each handset on its ticks, with the handset's place in $handsets.
UNWIND range(0, size($handsets) - 1) AS at
CALL (at) {
  MATCH (:CallprintHandset {id: $handsets[at]})<-[r:USED]-(number)
  WITH number, [t IN r.ticks WHERE $los[at] <= t < $his[at]] AS ticks WHERE size(ticks) > 0
  RETURN number, ticks LIMIT $most
}
RETURN collect(at), collect(number.id), collect(ticks)
