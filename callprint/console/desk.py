"""What the pages and the API both ask of the store."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from threading import Event, Lock
from typing import Literal, get_args

from flask import abort, current_app, g
from pydantic import BaseModel, Field

from callprint.console.access import note
from callprint.settings import Settings
from cypher.cases.casebook import Casebook, Entry, Selection
from cypher.graph.neo4j_graph import Neo4jGraph
from cypher.store.state import Store
from detector.cases.alerts import Alert, Tier
from detector.cases.verdicts import LONGEST_NOTE, Judgement, Verdict
from detector.deciding.decisions import Finding
from detector.deciding.window import decision_at
from detector.errors import InputError
from ingest.parsing.numbers import typed_number

PAGE = 50
BELOW_THRESHOLD = 100
_STANDING: tuple[Tier, ...] = ("alert", "review")
_ANY_VERDICT = ("none", *get_args(Judgement))


class Query(BaseModel):
    """The queue's filters. A case is open until it is cleared or has a firm verdict."""

    show: Literal["open", "cleared", "all"] | Judgement = "open"
    tier: Literal["alert", "review"] | None = None
    reason: str | None = Field(None, max_length=200)
    alike: bool = False
    search: str | None = Field(None, max_length=200)
    after: str = Field("", max_length=200)

    @classmethod
    def of(cls, arguments: Mapping[str, str]) -> "Query":
        given = {name: value.strip() for name, value in arguments.items() if value.strip()}
        # Whoever searches wants the case, whatever has become of it.
        if "search" in given and given.get("show", "open") == "open":
            given["show"] = "all"
        return cls.model_validate(given)


class Opinion(BaseModel):
    verdict: Judgement
    note: str = Field("", max_length=LONGEST_NOTE)
    revision: int | None = Field(None, ge=1)


@dataclass(frozen=True)
class Page:
    entries: Sequence[Entry]
    # Where the next page starts, if there is one.
    after: str | None


class Desk:
    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings, self.store, self.casebook = settings, store, Casebook(store.connection)
        # Set when a verdict waits to be published.
        self.recorded = Event()
        self._below: tuple[object, list[Finding]] = None, []
        self._deciding = Lock()

    def selection(self, query: Query) -> Selection:
        tiers: Sequence[Tier] = _STANDING if query.show == "open" else get_args(Tier)
        verdicts = {"open": ("none", "unsure"), "cleared": _ANY_VERDICT, "all": _ANY_VERDICT}
        number = query.search
        if query.search:
            with suppress(InputError):
                number = typed_number(query.search, self.settings.reading.region)
        return Selection(
            tiers=["cleared"] if query.show == "cleared" else [query.tier] if query.tier else tiers,
            verdicts=verdicts.get(query.show, (query.show,)),
            reason=query.reason,
            alike=query.alike,
            text=query.search and query.search.lower(),
            number=number,
        )

    def page(self, query: Query) -> Page:
        found = self.casebook.page(self.selection(query), query.after, PAGE + 1)
        note("listed cases %s", " ".join(entry.alert.id for entry in found[:PAGE]) or "(none)")
        return Page(found[:PAGE], found[PAGE - 1].place if len(found) > PAGE else None)

    def case(self, case_id: str) -> tuple[list[Alert], list[Verdict]]:
        revisions, verdicts = self.casebook.history(case_id)
        if not revisions:
            abort(404, "There is no such case.")
        note("viewed case %s", case_id)
        return revisions, verdicts

    def record(self, case_id: str, opinion: Opinion) -> Verdict:
        verdict = Verdict(case_id=case_id, analyst=g.user, time=datetime.now(UTC), **vars(opinion))
        if not self.casebook.add(verdict, publish=True):
            abort(404, "There is no such case.")
        self.recorded.set()
        note("judged case %s: %s", case_id, verdict.verdict)
        return verdict

    def below_threshold(self) -> list[Finding]:
        """The strongest watched matches with no case. Worked out once for each closed day."""
        state = self.store.state()
        with self._deciding:
            if state.method and self._below[0] != state:
                graph = Neo4jGraph(self.store.connection)
                findings = decision_at(graph, state.method, state.start, state.closed).findings
                cases = graph.cases(range(state.closed - state.method.window, state.closed + 1), -1)
                raised = {case.new for case in cases}
                weak = [f for f in findings if f.tier is None and f.new.key not in raised]
                self._below = state, weak[:BELOW_THRESHOLD]
        note("listed the matches below the threshold")
        return self._below[1]


def desk() -> Desk:
    found: Desk = current_app.extensions["desk"]
    return found
