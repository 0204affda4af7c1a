UNWIND $cases AS row
MERGE (c:CallprintCase {id: row.id}) ON CREATE SET c.opened = row.raised
SET c += row, c.alerted = coalesce(c.alerted, CASE row.tier WHEN 'alert' THEN row.raised END)
