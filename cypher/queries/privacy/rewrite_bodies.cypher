// A row is an element id and its new body, or null to delete the node.
UNWIND $rows AS row
MATCH (n) WHERE elementId(n) = row[0]
SET n.body = row[1]
WITH n WHERE n.body IS NULL
DELETE n
