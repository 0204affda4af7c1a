"""Whether an applicant is on the watchlist. Nothing of them is kept, and no error quotes them."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import lru_cache
from hashlib import blake2b
from math import inf
from time import monotonic
from typing import Annotated, NamedTuple, Self

import polars as pl
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from callprint.files import scanning
from callprint.files.intake import Intake
from callprint.files.stored_spelling import require_own_key
from callprint.progress import Track, untracked
from callprint_cypher.connection import Connection
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.store.state import Store
from callprint_detector.calibrating.calibration import Calibration
from callprint_detector.cases.chains import owed
from callprint_detector.errors import InputError
from callprint_detector.live.screening import Listed, can_screen, screen
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.records.lines import NEVER, Line
from callprint_detector.ticks import TICK, moment
from callprint_ingest.parsing import values
from callprint_ingest.parsing.batches import FIELD_LIMIT, BadValue
from callprint_ingest.parsing.handsets import handset_ids
from callprint_ingest.parsing.identifiers import MOST_KINDS, hashed, kind_of
from callprint_ingest.parsing.reading import Reading
from callprint_ingest.parsing.times import zone_named
from callprint_ingest.parsing.withheld import is_placeholder

_Text = Annotated[str, Field(max_length=FIELD_LIMIT)]
# Listing a store's kinds reads every line event, so unknown kinds may cause it only so often.
_KINDS_SECONDS = 60


class Applicant(BaseModel):
    """What a shop knows. It needs a device, an identifier, or both a name and an address."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, hide_input_in_errors=True)

    device: _Text | None = Field(default=None, repr=False, description="The handset's IMEI or id")
    name: _Text | None = Field(default=None, repr=False)
    address: _Text | None = Field(default=None, repr=False)
    identifiers: dict[str, _Text | None] | None = Field(
        default=None, repr=False, max_length=MOST_KINDS, description="Values by their kind"
    )

    @classmethod
    def of(cls, given: object) -> Self:
        """From a decoded JSON body. Raises `InputError`, which names the field at fault."""
        if not isinstance(given, Mapping):
            raise InputError(f"give an object with any of {', '.join(cls.model_fields)}")
        try:
            return cls.model_validate(dict(given))
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(_label, fault["loc"]))
            if fault["type"] == "extra_forbidden":
                known = ", ".join(cls.model_fields)
                raise InputError(f"unknown field {where}: the fields are {known}") from None
            raise InputError(f"{where}: {fault['msg']}") from None


class Match(BaseModel):
    """An unsettled defaulter whom the applicant may be. It names nobody."""

    model_config = ConfigDict(frozen=True)

    chance: float = Field(description="That the applicant held this line, from 0 to 1")
    debt: Decimal | None = Field(description="What the line owes, if billing stated it")
    cut: date
    matched: tuple[str, ...] = Field(description="handset, name_and_address, or identifiers' kinds")
    reference: str = Field(description="Stands for the line. The audit log gives its number")


class Screening(BaseModel):
    """The answer, likeliest first. It carries no guarantee."""

    matches: list[Match]


class Screened(NamedTuple):
    """An answer, and its matches' numbers in the same order, which are not for the shop."""

    answer: Screening
    numbers: list[str]

    @property
    def detail(self) -> str:
        """For the audit entry, beside `numbers`."""
        return " ".join(match.reference for match in self.answer.matches) or "no match"


def screen_store(store: Store, reading: Reading, applicant: Applicant) -> Screened:
    """As on the day after the last closed one. Raises `InputError` or `Outage`.

    The caller writes the audit entry.
    """
    connection = store.connection
    if applicant.identifiers:
        require_own_key(connection, reading)
    node, state = connection.value("store/state"), store.state()
    line = _as_line(applicant, reading, state.closed + 1, _stored_kinds(connection).covering)
    calibration = _calibration(connection, node["salt"], state.closed)
    found = screen(Neo4jGraph(connection, NEVER), calibration, state.method or Method(), line)
    return _answer(found, node["salt"].encode(), reading)


def known_kinds(store: Store, reading: Reading) -> list[str]:
    """The kinds of identifier that a shop may give. The store's may be a minute old."""
    declared = {kind_of(one.partition("=")[0]) or "" for one in reading.identifiers}
    # No kind is empty, so this reads the store as often as it may.
    return sorted(declared | _stored_kinds(store.connection).covering({""}))


def screen_files(intake: Intake, applicant: Applicant, track: Track = untracked) -> Screened:
    """As on the day after the last record. Calls add their handsets, and the rates they teach."""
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
    kinds = _kinds_of(event.identifiers for event in events)
    line = _as_line(applicant, intake.reading, today, lambda _: kinds)
    graph.lines.derive(NEVER)
    found = screen(graph, graph.decisions.calibration(), method, line)
    # Files have no salt. This is as hard to guess for anyone who does not hold them.
    salt = blake2b("".join(sorted({event.number for event in events})).encode()).digest()
    return _answer(found, salt, intake.reading)


def _as_line(
    applicant: Applicant,
    reading: Reading,
    today: int,
    held_kinds: Callable[[set[str]], Collection[str]],
) -> Line:
    """Spelt and hashed as a line event would be. A blank field counts as not given."""
    given = {
        name: value
        for name, value in (applicant.identifiers or {}).items()
        if value and value.strip()
    }
    declared = {kind_of(one.partition("=")[0]) or "" for one in reading.identifiers}
    if others := {kind_of(name) or "" for name in given} - declared:
        known = {*declared, *held_kinds(others)}
        for unknown in (one for one in given if kind_of(one) not in known):
            none = "no line has any, as only the columns named in --identifiers are read"
            choice = f"the kinds are {', '.join(sorted(known))}" if known else none
            raise InputError(f"unknown kind of identifier {_label(unknown)}: {choice}")
    # Each is hashed alone, as two spellings of a kind may hold two values.
    hashes = {hashed({name: value}, reading.identifier_key) for name, value in given.items()}
    device, name, address = (
        _tidy(field, getattr(applicant, field)) for field in ("device", "name", "address")
    )
    line = Line(
        "",
        today,
        name=name,
        address=address,
        device=handset_ids(pl.Series([device], dtype=pl.String))[0],
        identifiers=tuple(sorted(filter(None, hashes))),
    )
    if not can_screen(line):
        raise InputError(
            "nothing to match on: give a device, an identifier, or both a name and an address. "
            "A placeholder, or a value that has lost digits, is none"
        )
    return line


def _tidy(name: str, value: str | None) -> str | None:
    try:
        return None if is_placeholder(value or "") else values.text(value or "")
    except BadValue:
        raise InputError(f"{name}: it has characters that cannot be read") from None


def _label(key: object) -> str:
    """A key as an error may show it. One that looks like no field's name may be a value."""
    text = str(key)
    is_name = kind_of(text) and sum(map(str.isdigit, text)) < 3
    return text if is_name else "(not shown)"


def reference(line: Line, salt: bytes) -> str:
    """What stands for a line in an answer. Only the salt's holder can tell which it is."""
    return blake2b(f"{line.number}\n{line.since}".encode(), digest_size=8, key=salt).hexdigest()


def _answer(found: Collection[Listed], salt: bytes, reading: Reading) -> Screened:
    matches = [
        Match(
            chance=one.chance,
            debt=owed(one.line),
            cut=moment(one.line.cut_time or 0).astimezone(zone_named(reading.zone)).date(),
            matched=one.matched,
            reference=reference(one.line, salt),
        )
        for one in found
    ]
    return Screened(Screening(matches=matches), [one.line.number for one in found])


def _kinds_of(identifiers: Iterable[str | None]) -> set[str]:
    return {word.partition(":")[0] for some in identifiers for word in (some or "").split()}


@lru_cache(maxsize=1)
def _calibration(connection: Connection, salt: str, closed: int) -> Calibration:
    return Neo4jGraph(connection).decisions.calibration()


@dataclass
class _Kinds:
    """The kinds of identifier that a store holds."""

    connection: Connection
    known: set[str] = field(default_factory=set)
    read_at: float = -inf

    def covering(self, wanted: set[str]) -> set[str]:
        if wanted - self.known and monotonic() > self.read_at + _KINDS_SECONDS:
            self.known = {kind for (kind,) in self.connection.read("store/identifier_kinds")}
            self.read_at = monotonic()
        return self.known


_stored_kinds = lru_cache(maxsize=1)(_Kinds)
