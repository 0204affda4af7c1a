// Each signal, whether its line has a case, and whether a closing has raised that.
MATCH (m:CallprintMessage {open: true})
OPTIONAL MATCH (c:CallprintCase {id: m.key})
RETURN m.body, c IS NOT NULL, c.published IS NOT NULL
ORDER BY m.since, m.id
