UNWIND $nodes AS row CREATE (n:$($label)) SET n = row
