"""In format 2, nothing kept the order in which revisions and verdicts had been stored."""

from callprint_cypher.connection import Connection

# Each case's revisions in turn, and then the verdicts. The counter must stay ahead of them all.
_NUMBER = """
MATCH (s:Store {name: 'callprint'})
CALL () {
  MATCH (n:CallprintMessage|CallprintVerdict)
  WHERE n.place IS NULL AND (n:CallprintVerdict OR n.kind IN ['alerts', 'leads'])
  WITH n ORDER BY n:CallprintVerdict, n.effective, n.key, size(n.id), n.id
  RETURN collect(n) AS nodes
}
WITH s, nodes, s.messages AS before
SET s.messages = before + size(nodes)
WITH nodes, before
UNWIND range(1, size(nodes)) AS at
WITH nodes[at - 1] AS n, before + at AS place
SET n.place = place
"""


def migrate(connection: Connection) -> None:
    """Give each revision and verdict a place, so that a poll from the beginning gets them all."""
    connection.run_text(_NUMBER)
