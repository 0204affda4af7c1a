"""The console's queue in each order, with 100,000 copies of a small history's cases."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import cycle
from random import Random
from statistics import median
from time import perf_counter
from typing import get_args

from benchmarks.speed.bench import Bench, Row
from callprint.console.app import create_app
from callprint.console.backend import Backend
from callprint.console.entry.access import Access
from callprint_cypher.cases import rows
from callprint_cypher.cases.casebook import Order
from callprint_cypher.cases.history import CaseHistory
from callprint_cypher.graph.writer import chunks
from callprint_cypher.store.state import Store
from callprint_detector.cases.alerts import Alert
from harness.histories import History

_CASES = 100_000
_ADD = """
FOREACH (row IN $cases | CREATE (c:CallprintCase) SET c = row)
FOREACH (row IN $messages | CREATE (m:CallprintMessage) SET m = row)
"""


def measure(bench: Bench) -> Iterator[Row]:
    """Whole pages, with their count and audit entry, each the median of nine."""
    with bench.servers() as deployment:
        yield from measure_on(deployment)


def measure_on(deployment) -> Iterator[Row]:
    """As `measure`, on an empty deployment."""
    connection, settings = deployment.connection, deployment.settings
    history = History(2)
    Store(connection, history.start).use_method(history.method)
    real = [alert for closing in history.closings() for alert in closing.alerts]
    for some in chunks(_copies(real)):
        cases = [rows.case_row(CaseHistory([alert])) for alert in some]
        connection.run_text(_ADD, cases=cases, messages=list(map(rows.alert_row, some)))

    access, backend = Access(settings.console), Backend(settings, deployment.store)
    client = create_app(backend, access).test_client()
    client.get(f"/login?token={access.made_token}")

    def milliseconds(path: str, **query: str) -> float:
        def once() -> float:
            began = perf_counter()
            assert client.get(path, query_string=query).status_code == 200
            return 1000 * (perf_counter() - began)

        return median(once() for _ in range(9))

    for order in get_args(Order):
        after = backend.casebook.place(f"{_CASES - 1:020x}", order)
        first, late = milliseconds("/", sort=order), milliseconds("/", sort=order, after=after)
        name = f"A late page of 100,000 cases by {order}, against the first"
        yield Row(name, f"{late:.0f} and {first:.0f} ms", late / first, at_most=1.5)
    search, overview = milliseconds("/", search="15570099999"), milliseconds("/overview")
    case = milliseconds(f"/cases/{0:020x}")
    costs = f"{search:.0f} ms; the overview takes {overview:.0f} ms, and a case {case:.0f} ms"
    yield Row(
        "A search of 100,000 cases, against the first page", costs, search / first, at_most=10
    )


def _copies(real: list[Alert]) -> Iterator[Alert]:
    """With tiers, chances and debts at random."""
    random = Random(0)
    for n, alert in zip(range(_CASES), cycle(real)):
        late = n == _CASES - 1
        yield alert.model_copy(
            update={
                "id": f"{n:020x}",
                "new_number": f"+1557{n:07}",
                "old_number": f"+1558{n:07}",
                # The last is where the late page starts, far down in every order.
                "tier": "lead" if late else random.choice(("alert", "review", "lead")),
                "chance": 0.55 if late else random.uniform(0.5, 1),
                "old_debt": Decimal(135 if late else random.randrange(1000)),
                "cleared_because": None,
            }
        )
