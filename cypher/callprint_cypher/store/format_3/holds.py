"""In format 2, a hold was three properties of its case."""

from hashlib import sha256

from callprint_cypher.connection import Connection


def migrate(connection: Connection) -> None:
    """Make each hold a node of its own. A later state of it, which a restore has kept, stands."""
    held = "MATCH (c:CallprintCase) WHERE c.hold_time IS NOT NULL"
    found = connection.run_text(
        f"{held} RETURN {{case_id: c.id, time: c.hold_time, reason: c.hold_reason, by: c.hold_by}}"
    )
    nodes = [hold | {"id": sha256(hold["case_id"].encode()).hexdigest()[:32]} for (hold,) in found]
    with connection.write() as transaction:
        transaction.run("holds/merge", nodes=nodes)
    connection.run_text(f"{held} REMOVE c.hold_time, c.hold_reason, c.hold_by")
    connection.run_text("DROP INDEX callprint_case_held IF EXISTS")
