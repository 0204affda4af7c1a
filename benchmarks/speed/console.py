"""The console's queue, with 100,000 copies of real cases."""

from collections.abc import Iterator
from itertools import cycle

from benchmarks.speed.rig import Rig, Row, best_rate
from callprint.console.access import Access
from callprint.console.app import create_app
from callprint.console.desk import Desk
from callprint.service import backups
from cypher.cases import rows
from cypher.graph.writer import chunks
from detector.cases.alerts import Alert
from tests.callprint.service.test_store import FORMAT_1

_CASES = 100_000
_ADD = """
FOREACH (row IN $cases |
  CREATE (c:CallprintCase) SET c = row, c.opened = row.raised, c.alerted = row.raised)
FOREACH (row IN $messages | CREATE (m:CallprintMessage) SET m = row)
"""


def measure(rig: Rig) -> Iterator[Row]:
    with rig.servers() as deployment:
        connection, settings = deployment.connection, deployment.settings
        backups.restore(connection, FORMAT_1)
        bodies = connection.run_text("MATCH (m:CallprintMessage {kind: 'alerts'}) RETURN m.body")
        real = [Alert.model_validate_json(body) for (body,) in bodies]
        copies = (
            alert.model_copy(update={"id": f"{n:020x}", "new_number": f"+1557{n:07}"})
            for n, alert in zip(range(_CASES), cycle(real))
        )
        for some in chunks(copies):
            cases, messages = list(map(rows.case_row, some)), list(map(rows.alert_row, some))
            connection.run_text(_ADD, cases=cases, messages=messages)

        access = Access(settings.console)
        client = create_app(Desk(settings, deployment.store), access).test_client()
        client.get(f"/login?token={access.made_token}")

        def milliseconds(path: str) -> float:
            assert "data-row" in client.get(path).text
            return 1000 / best_rate(1, lambda: client.get(path), 10)

        first, late, search = map(milliseconds, ("/", "/?after=1", "/?search=15570099999"))
    costs = f"{late:.0f} and {first:.0f} ms; a search takes {search:.0f} ms"
    yield Row("A late page of 100,000 cases, against the first", costs, late / first, at_most=1.5)
