// Only the store's own kinds of node: the database may hold others.
MATCH (n:Number|Line|Event|Position|Load|Volume|Tick|Look|Fit|Case|Message|Verdict|Forgotten)
WITH n LIMIT $count
DETACH DELETE n
RETURN count(*)
