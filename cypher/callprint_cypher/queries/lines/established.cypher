MATCH (l:CallprintLine) USING INDEX l:CallprintLine(rank)
WHERE l.rank > $rank AND l.cut = $never AND l.since < $before
WITH l ORDER BY l.rank LIMIT $count
WITH properties(l) AS line
RETURN collect([field IN $fields | line[field]])
