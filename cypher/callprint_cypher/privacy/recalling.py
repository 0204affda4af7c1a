"""Taking back into a new or restored store what consumers were told before it."""

from collections.abc import Iterable, Sequence

from callprint_cypher.cases.kinds import Kind
from callprint_cypher.cases.rows import alert_row, refresh_cases
from callprint_cypher.connection import Connection
from callprint_cypher.privacy.clearings import blank_row, erase_cases
from callprint_cypher.rows import Properties
from callprint_cypher.tombstones import Tombstones
from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.erasure import ERASED


def has_to_recall(connection: Connection) -> bool:
    """Tell whether the store was made or restored since the topics were last read into it."""
    return "recalling" in connection.value("store/state")


def recall(connection: Connection, published: Iterable[Sequence[tuple[Kind, Alert]]]) -> int:
    """Store the published messages that the store lacks, marked as sent, and return their count.

    Erased numbers are left out, and an erased line's case is cleared. It is safe to run again.
    """
    tombstones = Tombstones(connection.read("erasure/forgotten"))
    erased: set[str] = set()
    added = 0
    for batch in filter(None, published):
        rows, changed = dict[str, Properties](), set[str]()
        for kind, match in batch:
            kept = tombstones.without_erased_lines(match)
            if kept and kept.new_number != ERASED:
                row = alert_row(kept, kind)
                changed.add(match.id)
            else:
                row = blank_row(match, kind)
                erased.add(match.id)
            rows.setdefault(row["id"], row)
        with connection.write() as transaction:
            [[count]] = transaction.run("outbox/add_sent", messages=list(rows.values()))
            refresh_cases(transaction, changed if count else ())
        added += count
    with connection.write() as transaction:
        erase_cases(transaction, erased)
        transaction.run("signals/end_cleared")
        transaction.run("store/set_state", state={"recalling": None})
    return added
