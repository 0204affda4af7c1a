"""Closing days again after a restore, when consumers have been told of them already.

What was published stays as it is. The detector sees each case as it stood on the day in hand, so
the same records bring it to the same revisions, and those are not sent twice. If it decides
otherwise, the first closing after the case's last published revision publishes the next one.
"""

from collections.abc import Collection, Sequence

from callprint_cypher.cases.history import read_histories
from callprint_cypher.connection import Connection, Transaction
from callprint_detector.cases.alerts import Alert
from callprint_detector.ticks import tick_of


def as_last_closed(connection: Connection, case_ids: Collection[str]) -> dict[str, Alert]:
    """Give the last revision that each case had when the store's last closed day ended."""
    if not case_ids:
        return {}
    today = connection.value("store/state")["closed"] + 1
    return {
        case_id: revision
        for case_id, case in read_histories(connection, case_ids).items()
        for revision in case.published
        if tick_of(revision.raised) <= today
    }


def overtaken(transaction: Transaction, tick: int, revisions: Sequence[Alert]) -> set[str]:
    """Give the ids of the cases that already have a published revision from this day or later.

    This closing's revisions of them must be dropped. Any case on which it decided otherwise is
    marked to be looked at again.
    """
    ids = [one.id for one in revisions]
    [[ahead]] = transaction.run("decisions/published_ahead", ids=ids, tick=tick)
    if not ahead:
        return set()
    cases = read_histories(transaction, ahead)
    differing = [
        one.id for one in revisions if one.id in cases and one not in cases[one.id].published
    ]
    transaction.run("decisions/look_again", ids=differing)
    return set(ahead)
