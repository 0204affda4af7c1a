"""Taking near misses out of closed days' reports.

A report lists them by case id, which is a hash of the new line's number and so is personal data.
"""

from collections.abc import Collection
from dataclasses import replace

from callprint_cypher import rows
from callprint_cypher.connection import Connection
from callprint_cypher.graph.writer import chunks

_REPORTS_AT_ONCE = 100


def drop_near_misses(
    connection: Connection, before: int, case_ids: Collection[str] | None = None
) -> None:
    """Take these near misses, or with None all, out of the reports of the ticks before `before`."""
    texts = ['"near_misses":[{'] if case_ids is None else list(case_ids)
    found = connection.read("decisions/reports_with", before=before, texts=texts)
    for some in chunks([tick for (tick,) in found], _REPORTS_AT_ONCE):
        with connection.write() as transaction:
            bodies = []
            for (body,) in transaction.run("decisions/reports", ticks=some):
                report = rows.REPORT.validate_json(body)
                kept = tuple(
                    one for one in report.near_misses if case_ids and one.id not in case_ids
                )
                body = rows.REPORT.dump_json(replace(report, near_misses=kept)).decode()
                bodies.append((report.tick, body))
            transaction.run("decisions/set_reports", reports=bodies)
