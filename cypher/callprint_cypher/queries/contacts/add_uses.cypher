// A row is a number, a handset, and the ticks on which it was used.
UNWIND $uses AS row
MERGE (n:CallprintNumber {id: row[0]})
MERGE (h:CallprintHandset {id: row[1]})
MERGE (n)-[r:USED]->(h)
  ON CREATE SET r.ticks = row[2]
  ON MATCH SET r.ticks = r.ticks + [t IN row[2] WHERE NOT t IN r.ticks]
