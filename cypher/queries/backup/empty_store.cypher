// Only the store's own kinds of node: the database may hold others.
MATCH (n:CallprintNumber|CallprintLine|CallprintEvent|CallprintPosition|CallprintLoad|CallprintVolume|CallprintTick|CallprintLook|CallprintFit|CallprintCase|CallprintMessage|CallprintVerdict|CallprintForgotten)
WITH n LIMIT $count
DETACH DELETE n
RETURN count(*)
