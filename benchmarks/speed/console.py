"""Every page and route of the console, with 1,000 and with 100,000 copies of a history's cases."""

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
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.graph.writer import chunks
from callprint_cypher.store.state import Store
from callprint_detector.cases.alerts import Alert, EarlierLine
from callprint_detector.closing import close_tick
from harness.histories import History

_FEW, _MANY = 1000, 100_000
_ADD = """
FOREACH (row IN $cases | CREATE (c:CallprintCase) SET c = row)
FOREACH (row IN $messages | CREATE (m:CallprintMessage) SET m = row)
"""
# The exports of every case are left out: they are as long as the list.
_PATHS = """
    / /?show=all /?dealer=shop-7 /?dealer=shop-7&returners=90 /?search=15570000999 /?search=T-1
    /?show=fraud /cases/{id} /cases/{id}/for-the-customer /signals /below-threshold /screen
    /numbers?number=John+Smith /numbers/{new} /similar/{new} /compare?new={new}&old={old}
    /overview /dealers /pack /money.csv /holds /audit /audit?about={new}
    /api/v1/cases /api/v1/cases/{id} /api/v1/changes /api/v1/signals /api/v1/overview
    /api/v1/dealers /api/v1/numbers/{new} /api/v1/audit
"""
_PAGES = [*_PATHS.split(), *(f"/?sort={order}" for order in get_args(Order))]
_VERDICT = "POST /api/v1/cases/{id}/verdicts"


def measure(bench: Bench) -> Iterator[Row]:
    """Whole pages, with their count and audit entry, each the median of nine."""
    with bench.servers() as deployment:
        yield from measure_on(deployment)


def measure_on(deployment) -> Iterator[Row]:
    """As `measure`, on an empty deployment."""
    connection, history = deployment.connection, History(2)
    Store(connection, history.start).use_method(history.method)
    graph = history.add_to(Neo4jGraph(connection))
    closings = [close_tick(graph, history.method, history.start, tick) for tick in history.ticks]
    real = [alert for closing in closings for alert in closing.alerts if alert.tier == "alert"]
    names = {"id": real[-1].id, "new": real[-1].new_number[1:], "old": real[-1].old_number[1:]}

    times = []
    for numbers in (range(_FEW), range(_FEW, _MANY)):
        for some in chunks(_copies(real, numbers)):
            cases = [rows.case_row(CaseHistory([alert])) for alert in some]
            connection.run_text(_ADD, cases=cases, messages=list(map(rows.alert_row, some)))
        times.append(_milliseconds(deployment, names))
    (few, _), (many, first) = times
    for page in few:
        costs = f"{many[page]:.0f} and {few[page]:.0f} ms"
        name = f"`{page}` at 100,000 cases, against 1,000"
        yield Row(name, costs, many[page] / few[page], at_most=5)
    yield Row("Working out the overview of 100,000 cases, in the background", f"{first:.1f} s")


def _milliseconds(deployment, names: dict[str, str]) -> tuple[dict[str, float], float]:
    """Give each page's time on a new console, and the seconds that its first overview takes."""
    settings = deployment.settings
    access, backend = Access(settings.console), Backend(settings, deployment.store)
    client = create_app(backend, access).test_client()
    client.get(f"/login?token={access.made_token}")

    def once(page: str) -> float:
        method, _, path = page.format(**names).rpartition(" ")
        began = perf_counter()
        body = {"verdict": "unsure", "note": str(began)} if method else None
        with client.open(path, method=method or "GET", json=body) as answer:
            assert answer.status_code in (200, 201), page
        return 1000 * (perf_counter() - began)

    first = once("/overview") / 1000
    return {page: median(once(page) for _ in range(9)) for page in (*_PAGES, _VERDICT)}, first


def _copies(real: list[Alert], numbers: range) -> Iterator[Alert]:
    """Each has lines of its own, with its tier, chance, debt and dealer at random."""
    random = Random(numbers.start)
    for n, alert in zip(numbers, cycle(real)):
        old, debt = f"+1558{n:07}", Decimal(random.randrange(1000))
        link = EarlierLine(number=old, connected=alert.old_connected, cut=alert.old_cut, debt=debt)
        yield alert.model_copy(
            update={
                "id": f"{n:020x}",
                "new_number": f"+1557{n:07}",
                "old_number": old,
                "tier": random.choice(("alert", "review", "lead")),
                "chance": random.uniform(0.5, 1),
                "dealer": f"shop-{random.randrange(100)}",
                "chain": (link,),
                "old_debt": debt,
                "group": None,
                "runner_up_number": None,
                "evidence": tuple(
                    one.model_copy(update={"contact": f"+1559{n:07}{at}", "old_contact": None})
                    for at, one in enumerate(alert.evidence)
                ),
            }
        )
