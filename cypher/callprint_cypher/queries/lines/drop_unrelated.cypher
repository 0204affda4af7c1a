UNWIND $pairs AS pair
MATCH (l:CallprintLine)-[:HOLDS]->(:CallprintNumber {id: pair[0]})
SET l.unrelated = [other IN l.unrelated WHERE other <> pair[1]],
    l.related = [other IN l.related WHERE other <> pair[1]],
    l.continues = [other IN l.continues WHERE other <> pair[1]],
    l.continued_by = [other IN l.continued_by WHERE other <> pair[1]]
