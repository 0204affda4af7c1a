"""Whether an applicant is on the watchlist. Nothing of them is kept, and no error quotes them."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import lru_cache
from hashlib import blake2b
from math import inf
from time import monotonic
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from callprint.cases import sentences
from callprint.cases.applicants import Applicant as Applicant
from callprint.cases.applicants import Question
from callprint.files import scanning
from callprint.files.intake import Intake
from callprint.files.stored_spelling import require_own_key
from callprint.progress import Track, untracked
from callprint_cypher.connection import Connection
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.store.state import Store
from callprint_detector.cases.chains import owed
from callprint_detector.errors import InputError
from callprint_detector.evidence.model import Model
from callprint_detector.live.screening import Listed, listed, search
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.records.lines import NEVER, Line
from callprint_detector.scoring.graph import RecordGraph
from callprint_detector.scoring.identifiers import (
    HANDSET,
    NAME_AND_ADDRESS,
    event_kinds,
    identifiers_of,
    kind_of,
)
from callprint_detector.ticks import TICK, moment
from callprint_ingest.parsing.reading import Reading
from callprint_ingest.parsing.zones import zone_named

log = logging.getLogger(__name__)
# A store is asked for its kinds this often, and sooner for one that it is not known to have.
_KINDS_SECONDS, _MISSING_KIND_SECONDS = 60, 2


class Match(BaseModel):
    """An unsettled defaulter whom the applicant may be. It names nobody."""

    model_config = ConfigDict(frozen=True)

    chance: float = Field(description="That this line was the applicant's, from 0 to 1")
    debt: Decimal | None = Field(description="What the line owes, if billing stated it")
    cut: date
    matched: tuple[str, ...] = Field(description="handset, name_and_address, or identifiers' kinds")
    reference: str = Field(description="Stands for the line. The audit log gives its number")


class NotSearched(BaseModel):
    """Something that was given, and that says nothing either way."""

    model_config = ConfigDict(frozen=True)

    kind: str = Field(description="handset, name_and_address, or an identifier's kind")
    reason: str


class Screening(BaseModel):
    """The answer. It carries no guarantee, and speaks only for what was searched."""

    matches: list[Match] = Field(description="Likeliest first")
    searched: list[str] = Field(description="handset, name_and_address, or identifiers' kinds")
    not_searched: list[NotSearched]
    cautions: list[str] = Field(description="In sentences: what was left out, or may be mistyped")
    summary: str = Field(description="The answer in a sentence")


class Screened(NamedTuple):
    """An answer, and the numbers of its matches in the same order. The shop never sees those."""

    answer: Screening
    numbers: list[str]

    @property
    def detail(self) -> str:
        """The matches' references, which the audit entry keeps beside `numbers`."""
        return " ".join(match.reference for match in self.answer.matches) or "no match"


def screen_store(store: Store, reading: Reading, applicant: Applicant) -> Screened:
    """Screen an applicant against a store, as on the day after the last closed one.

    Raises `InputError` or `Outage`. The caller writes the audit entry.
    """
    connection = store.connection
    if applicant.identifiers:
        require_own_key(connection, reading)
    salt, state = connection.value("store/state")["salt"], store.state()
    watchlist = _Watchlist(
        graph=Neo4jGraph(connection, NEVER),
        model=_model(connection, salt, state.closed),
        method=state.method or Method(),
        today=state.closed + 1,
        kinds=_stored_kinds(connection, salt).now(applicant.kinds),
        salt=salt.encode(),
    )
    return watchlist.ask(applicant, reading)


def known_kinds(store: Store, reading: Reading) -> list[str]:
    """List the kinds of identifier that a shop may give: those declared, and those lines have."""
    salt = store.connection.value("store/state")["salt"]
    return sorted(_identifier_kinds(_stored_kinds(store.connection, salt).now(), reading))


def screen_files(intake: Intake, applicant: Applicant, track: Track = untracked) -> Screened:
    """Screen an applicant against files, as on the day after their last record.

    Calls are optional. They add the handsets seen in them, and let the chances be learnt from the
    operator's own lines. Whatever was not searched is also logged.
    """
    method = intake.method
    if intake.call_files:
        graph, ticks = scanning.read_graph(intake, method, intake.start, None, track)
        for _ in scanning.close_all(graph, method, ticks, track):
            pass
        events, today = graph.lines.every_event(), ticks.stop
    else:
        if not (events := [event for batch in intake.events() for event in batch]):
            raise InputError("no line events were read, so there is no watchlist")
        graph, today = MemoryGraph(), max(event.time for event in events) // TICK + 1
        graph.add(events=events)
    graph.lines.derive(NEVER)
    numbers = sorted({event.number for event in events})
    kinds = {kind for event in events for kind in event_kinds(event)}
    if applicant.device and HANDSET not in kinds and graph.contacts.handsets(numbers, range(NEVER)):
        kinds.add(HANDSET)
    # Files have no salt of their own. This one is as hard to guess, for anyone who lacks the files.
    salt = blake2b("".join(numbers).encode()).digest()
    watchlist = _Watchlist(graph, graph.decisions.model(), method, today, kinds, salt)
    found = watchlist.ask(applicant, intake.reading)
    for caution in found.answer.cautions:
        log.warning("%s", caution)
    return found


def reference(line: Line, salt: bytes) -> str:
    """Make the code that stands for a line in an answer.

    Only the salt can tell which line it is.
    """
    return blake2b(f"{line.number}\n{line.since}".encode(), digest_size=8, key=salt).hexdigest()


@dataclass(frozen=True)
class _Watchlist:
    """The watched lines and all else that screening needs, whether from a store or from files."""

    graph: RecordGraph
    model: Model
    method: Method
    today: int
    # The kinds of detail that at least one line has.
    kinds: Collection[str]
    salt: bytes

    def ask(self, applicant: Applicant, reading: Reading) -> Screened:
        """Search for an applicant, and say what was searched and what was not.

        Raises `InputError` if an empty answer would look like an all-clear without being one.
        """
        applicant.require_kinds(_identifier_kinds(self.kinds, reading))
        question = Question.of(applicant, reading, self.today)
        line = question.line
        found = search(self.graph, self.method, line)
        defaulters = listed(found, self.model, self.method, line)

        left_out = question.unusable | question.mistyped
        given = set(map(kind_of, identifiers_of(line)))
        if line.device:
            given.add(HANDSET)
        for kind in given - left_out.keys():
            if kind not in found.kinds:
                limit = self.method.common_limit
                what = "has a name that is" if kind == NAME_AND_ADDRESS else "is"
                left_out[kind] = f"{what} on more than {limit} lines, so it points to nobody"
            elif kind not in self.kinds:
                left_out[kind] = "cannot be compared, as no line has one yet"
        matched = set[str]().union(*found.matched.values())
        left_out = {kind: why for kind, why in sorted(left_out.items()) if kind not in matched}
        searched = sorted((given | matched) - left_out.keys())
        if not searched:
            advice = "Give a device, an identifier, or both a name and an address"
            raise InputError("nothing to match on. " + " ".join([*_in_words(left_out), advice]))
        mistyped = {kind: why for kind, why in question.mistyped.items() if kind in left_out}
        if mistyped and not defaulters:
            raise InputError(" ".join([*_in_words(mistyped), "Correct it, or leave it out"]))

        unmatched = set(searched) - matched
        doubts = {kind: why for kind, why in question.doubtful.items() if kind in unmatched}
        matches = [self._match(one, reading) for one in defaulters]
        answer = Screening(
            matches=matches,
            searched=searched,
            not_searched=[NotSearched(kind=kind, reason=why) for kind, why in left_out.items()],
            cautions=[
                *(f"{one} It was not searched." for one in _in_words(left_out)),
                *_in_words(doubts),
            ],
            summary=_summary(matches, searched, is_partial=bool(left_out or doubts)),
        )
        return Screened(answer, [one.line.number for one in defaulters])

    def _match(self, one: Listed, reading: Reading) -> Match:
        return Match(
            chance=one.chance,
            debt=owed(one.line),
            cut=moment(one.line.cut_time or 0).astimezone(zone_named(reading.zone)).date(),
            matched=one.matched,
            reference=reference(one.line, self.salt),
        )


def _identifier_kinds(on_lines: Collection[str], reading: Reading) -> set[str]:
    return (set(on_lines) - {HANDSET, NAME_AND_ADDRESS}) | reading.identifier_columns.keys()


def _in_words(faults: Mapping[str, str]) -> list[str]:
    return [f"The {sentences.identifier(kind)} {why}." for kind, why in faults.items()]


def _summary(matches: list[Match], searched: list[str], *, is_partial: bool) -> str:
    if not matches:
        by = sentences.listing([sentences.identifier(kind) for kind in searched])
        if is_partial:
            return f"This is no all-clear: nothing was found by {by}, but the search had gaps."
        return f"No line on the watchlist matches, by {by}."
    best = matches[0]
    by = sentences.listing([sentences.identifier(kind) for kind in best.matched])
    debt = "unpaid" if best.debt is None else f"owing {sentences.money(best.debt)}"
    words = (
        f"The applicant matches, by {by}, a line that was cut on {sentences.day(best.cut)}, "
        f"{debt}. The chance that it was theirs is {sentences.chance(best.chance)}."
    )
    return words if len(matches) == 1 else f"{words} In all, {len(matches)} lines match."


@lru_cache(maxsize=1)
def _model(connection: Connection, salt: str, closed: int) -> Model:
    return Neo4jGraph(connection).decisions.model()


@dataclass
class _Kinds:
    """A cache of the kinds of detail that a store's lines have.

    The salt is part of its key, so that a store which replaces this one gets a cache of its own.
    """

    connection: Connection
    salt: str
    known: set[str] = field(default_factory=set)
    read_at: float = -inf

    def now(self, wanted: Collection[str] = ()) -> set[str]:
        """Return the kinds. They are read again sooner if any of `wanted` is not among them."""
        lasts = _KINDS_SECONDS if self.known.issuperset(wanted) else _MISSING_KIND_SECONDS
        if monotonic() > self.read_at + lasts:
            self.known, self.read_at = Neo4jGraph(self.connection).lines.kinds(), monotonic()
        return self.known


_stored_kinds = lru_cache(maxsize=1)(_Kinds)
