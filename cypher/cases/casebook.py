"""Cases and verdicts, as analysts read and write them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cypher.connection import Connection
from detector.cases.alerts import Alert, Tier
from detector.cases.verdicts import Judgement, Verdict


@dataclass(frozen=True)
class Selection:
    tiers: Sequence[Tier]
    # "none" stands for a case without a verdict.
    verdicts: Sequence[str]
    reason: str | None = None
    alike: bool = False
    # Part of an account, in lower case, and the same text as part of a number.
    text: str | None = None
    number: str | None = None


class Entry(NamedTuple):
    alert: Alert
    # The tick on which its first revision was raised.
    opened: int
    verdict: Judgement | None
    # Sorts the strongest first. The next page starts after it.
    place: str


class Tally(NamedTuple):
    tier: Tier
    verdict: Judgement | None
    reason: str
    # The tick on which the cases reached the alert tier, if they have, and their lines' age then.
    alerted: int | None
    days_to_alert: int | None
    cases: int


class Casebook:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def page(self, selection: Selection, after: str, count: int) -> list[Entry]:
        found = self._connection.read("cases/queue", after=after, count=count, **vars(selection))
        return [Entry(Alert.model_validate_json(body), *rest) for body, *rest in found]

    def entries(self, selection: Selection) -> Iterator[Entry]:
        after = ""
        while page := self.page(selection, after, 1000):
            yield from page
            after = page[-1].place

    def history(self, case_id: str) -> tuple[list[Alert], list[Verdict]]:
        """A case's revisions and verdicts, each oldest first."""
        found = self._connection.read("cases/case_history", id=case_id)
        alerts = (Alert.model_validate_json(body) for kind, body in found if kind == "alert")
        verdicts = (Verdict.model_validate_json(body) for kind, body in found if kind == "verdict")
        return sorted(alerts, key=lambda a: a.revision), sorted(verdicts, key=lambda v: v.time)

    def naming(self, numbers: Sequence[str]) -> list[Alert]:
        """The last revision of each case whose new or old line has one of these numbers."""
        found = self._connection.read("cases/cases_of", numbers=numbers)
        return [Alert.model_validate_json(body) for (body,) in found]

    def tallies(self) -> list[Tally]:
        return [Tally(*row) for row in self._connection.read("cases/case_tallies")]

    def add(self, verdict: Verdict, *, publish: bool) -> bool:
        """Whether its case is known. A repeat changes nothing."""
        body = verdict.model_dump_json()
        row = verdict.model_dump(include={"case_id", "verdict"})
        row |= {"id": verdict.id, "time": verdict.time.timestamp(), "body": body}
        with self._connection.write() as transaction:
            fresh = transaction.run("cases/add_verdict", verdict=row)
            if publish and fresh == [[True]]:
                message = {"id": verdict.id, "kind": "verdicts", "key": verdict.case_id}
                transaction.run("outbox/add_messages", messages=[message | {"body": body}])
        return bool(fresh)

    def verdict_ids(self) -> set[str]:
        return set(self._connection.value("cases/verdict_ids"))
