"""In format 2, a case's node had lists of debts, and an analyst could claim only one case."""

from callprint_cypher.cases.rows import refresh_cases
from callprint_cypher.connection import Connection
from callprint_cypher.graph.writer import chunks


def migrate(connection: Connection) -> None:
    """Work out each case's node again. It changes no revision or verdict."""
    found = connection.run_text("MATCH (c:CallprintCase) WHERE c.summary IS NULL RETURN c.id")
    for ids in chunks([case_id for (case_id,) in found], 500):
        with connection.write() as transaction:
            refresh_cases(transaction, ids)
    connection.run_text(
        "MATCH (c:CallprintCase) CALL (c) { REMOVE c.debtors, c.debts, c.confirmed, c.recovered } "
        "IN TRANSACTIONS"
    )
    connection.run_text("DROP CONSTRAINT callprint_claim_holder IF EXISTS")
