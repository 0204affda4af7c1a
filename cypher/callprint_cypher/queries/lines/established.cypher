MATCH (l:CallprintLine) USING INDEX l:CallprintLine(rank)
WHERE l.rank > $rank AND l.cut = $never AND l.since < $before
WITH l ORDER BY l.rank LIMIT $count
// `collect` would drop a null, and a list's items keep it.
WITH collect(l) AS lines
RETURN [l IN lines | l.number], [l IN lines | l.segment], [l IN lines | l.account],
       [l IN lines | l.since], [l IN lines | l.until]
