UNWIND $nodes AS row MERGE (a:CallprintSettings {id: row.id}) ON CREATE SET a = row
