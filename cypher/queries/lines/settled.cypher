MATCH (l:CallprintLine) USING INDEX l:CallprintLine(rank)
WHERE l.rank >= $rank AND (l.rank > $rank OR l.number > $number)
  AND l.cut = $never AND l.since < $before
WITH l ORDER BY l.rank, l.number LIMIT $count
RETURN collect(properties(l))
