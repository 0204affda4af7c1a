"""Cases and verdicts of a store of format 1, given the properties of format 2."""

from time import time

from callprint_cypher.cases.history import read_histories
from callprint_cypher.cases.rows import refresh_cases
from callprint_cypher.connection import Connection

_CASES_AT_ONCE = 500


def migrate(connection: Connection) -> None:
    """Date each verdict and tie it to a revision, then work out each case's node again.

    It changes no revision or verdict, queues no message, and is safe to run again.
    """
    while ids := connection.value("format_2/cases_to_upgrade", count=_CASES_AT_ONCE):
        with connection.write() as transaction:
            transaction.run("format_2/date_verdicts", ids=ids, now=time())
            placed = []
            for history in read_histories(transaction, ids).values():
                for one in history.verdicts:
                    # One that names no revision judged the last that had been raised by its time.
                    by_then = [a for a in history.revisions if a.raised <= one.verdict.time]
                    judged = one.verdict.revision or (by_then or history.revisions)[-1].revision
                    placed.append({"id": one.id, "revision": history.revision(judged).revision})
            transaction.run("cases/set_cases", cases=[], verdicts=placed)
            # A case whose revisions are missing must not be taken up for ever.
            marked = [{"id": case_id, "only_lead": False} for case_id in ids]
            transaction.run("cases/set_cases", cases=marked, verdicts=[])
            refresh_cases(transaction, ids)
