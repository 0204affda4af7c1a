"""The one set of rules for records. Every format is first reduced to columns of text."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC
from functools import partial
from typing import Any
from urllib.parse import unquote

import numpy as np
import polars as pl
import pyarrow as pa

from callprint_detector.records.calls import NOBODY, UNNAMED_SOURCE, Calls, Ints
from callprint_detector.records.lines import ABOUT_ANOTHER, DETAILS, LineEvent
from callprint_detector.records.names import END, Names
from callprint_detector.ticks import moment
from callprint_ingest.parsing import money, values
from callprint_ingest.parsing.batches import (
    CANONICAL_TIME,
    HANDSETS,
    BadValue,
    CallBatch,
    LineBatch,
)
from callprint_ingest.parsing.faults import Faults, Rows, merged
from callprint_ingest.parsing.handsets import handset_ids
from callprint_ingest.parsing.identifiers import IDENTIFIER, hashed, kinds_in
from callprint_ingest.parsing.presets import PRESETS
from callprint_ingest.parsing.reading import Reading
from callprint_ingest.parsing.snapshots import EVENTS, STATUSES, Meaning, events_of, meaning_of
from callprint_ingest.parsing.times import TimeRule
from callprint_ingest.parsing.withheld import NULLS, is_senders_name
from callprint_ingest.parsing.zones import zone_named

_NAMED_UTC = re.compile(r"(?<![A-Za-z])(?i:utc|gmt)(?![a-z+-])|(?<=[a-z])(?:Utc|UTC|Gmt|GMT)$")
_CUTS = ("suspended", "disconnected")


class RecordRules:
    """Turns rows into valid records and refusals. No row's fate depends on another row."""

    def __init__(self, reading: Reading) -> None:
        self._reading, self._plan = reading, reading.dial_plan()
        self._preset = PRESETS[reading.preset]
        self._directions = {values.code(code): sense for code, sense in reading.directions.items()}
        self._statuses = {name: Meaning(name) for name in STATUSES} | {
            values.code(code): meaning_of(text, STATUSES) for code, text in reading.statuses.items()
        }
        self._words = {
            values.code(c): meaning_of(text, EVENTS) for c, text in reading.events.items()
        }
        self._placeholders = {values.code(text) for text in reading.placeholders}
        # A detail with no rule of its own is plain text. Handsets are read a column at a time.
        self._details: dict[str, Callable[[str], Any]] = {
            **{name: values.plain for name in DETAILS if name != "device"},
            "reason": values.reason,
            "account": partial(self._id, digits=reading.account_digits),
            "name": values.detail,
            "address": values.detail,
            "void": values.void,
            "debt": partial(money.debt, mark=reading.decimal_mark),
            "dealer": self._id,
        }

    def time_rule(self, rows: Rows, field: str) -> TimeRule:
        """Give the rule for this field's times. A column whose name says UTC is read in UTC."""
        reading = self._reading
        is_local = not any(_NAMED_UTC.search(rows.columns.get(n, "")) for n in (field, "clock"))
        form = reading.time_format if field == "start" else reading.line_time_format
        return TimeRule(
            form, reading.date_order, zone_named(reading.zone) if is_local else UTC, is_local
        )

    def calls(self, rows: Rows, not_after: Ints | int | None = None) -> CallBatch:
        """Validate rows as calls. `not_after` is the latest start allowed, for all or for each."""
        faults = Faults(rows)
        numbers, parties = faults.parties(self._party, self._plan.leaves_alone)
        which = _without_names(numbers, parties, faults)
        given, (source,) = faults.judge(values.plain, "source")
        sources = pl.Series([name or UNNAMED_SOURCE for name in given], dtype=pl.String)
        start = faults.times(self.time_rule(rows, "start"), "start")
        if not_after is not None:
            for at in np.flatnonzero(start > not_after).tolist():
                if at not in faults.found:
                    when = moment(int(start[at])).strftime(CANONICAL_TIME)
                    detail = f"{when} is in the future; check the clock, --zone and --time-format"
                    faults.add(at, "start", BadValue("future", detail))
        devices, used = self._handsets(rows, faults, HANDSETS)
        shrinks = which is not parties
        if "direction" in rows.fields:
            column = rows.columns.get("direction", "")
            incoming, (direction,) = faults.judge(
                lambda text: values.is_incoming(text, column, self._directions), "direction"
            )
            swapped = np.array(incoming, dtype=np.bool_)[direction]
            which = np.where(swapped, which[::-1], which)
            used = np.where(swapped, used[::-1], used) if len(devices) else used
        row, durations = rows.row, values.durations(rows.fields.get("duration"), len(start))
        if faults.found or shrinks:
            keep = faults.valid()
            row, start, durations = row[keep], start[keep], durations.gather(keep)
            numbers, which = _in_use(numbers, which[:, keep])
            sources, source = _in_use(sources, source[keep])
            devices, used = _in_use(devices, used[:, keep]) if len(devices) else (devices, used)
        sources, source = merged(sources, source)
        calls = Calls(_names(numbers), which[0], which[1], start, sources.to_list(), source)
        if len(devices):
            calls = replace(
                calls, devices=_names(devices), caller_device=used[0], callee_device=used[1]
            )
        refused = faults.refusals()
        return CallBatch(calls, row, durations, refused, rows.skipped, numbers, faults.emptied)

    def lines(self, rows: Rows) -> LineBatch:
        """Validate rows as line events, one for each row."""
        rows, faults, numbers, meanings = self._begin(rows, "event", self._event)
        times = faults.times(self.time_rule(rows, "time"), "time").tolist()
        kinds = [meaning and meaning.name for meaning in meanings]
        events = self._events(rows, faults, numbers, kinds, times)
        for at, meaning in enumerate(meanings):
            if meaning and meaning.reason and not events[at].reason:
                events[at] = events[at]._replace(reason=meaning.reason)
        others = rows.fields["other"].to_pylist() if "other" in rows.fields else [None] * len(kinds)
        for at, (kind, other) in enumerate(zip(kinds, others, strict=True)):
            if kind in ABOUT_ANOTHER or (other and kind in ("connected", "disconnected")):
                events[at] = self._with_other(events[at], other, faults, at)
        return _batch(rows, faults, meanings, lambda at: [events[at]])

    def snapshot(self, rows: Rows) -> LineBatch:
        """Validate a billing table's rows, and give the events that each stands for.

        In a table with no status, a line is disconnected if it has a date of cut.
        """
        changed = "status_time" if "status" in rows.fields else "cut"
        rows, faults, numbers, statuses = self._begin(rows, "status", self._status)
        began = faults.dates(self.time_rule(rows, "activated"), "activated", ancient=True)
        since = faults.dates(self.time_rule(rows, changed), changed)
        if changed == "cut":
            statuses = [Meaning("active" if time is None else "disconnected") for time in since]
        for at, status in enumerate(statuses):
            is_active = bool(status) and status.name == "active"
            if (began if is_active else since)[at] is None:
                field = "activated" if is_active and "activated" in rows.fields else changed
                faults.add(at, field, BadValue("bad_time", "is empty, or stands for no date"))
        kinds, times = ["connected"] * len(numbers), [time or 0 for time in began]
        lines = self._events(rows, faults, numbers, kinds, times)

        def events(at: int) -> list[LineEvent]:
            return events_of(lines[at], statuses[at], since[at], activated=began[at] is not None)

        return _batch(rows, faults, statuses, events)

    def _with_other(self, event: LineEvent, text: str | None, faults: Faults, at: int) -> LineEvent:
        """Add its `other` number to an event.

        `related` and `unrelated` are refused without one. A change of number only loses its link.
        """
        try:
            if event.event not in ABOUT_ANOTHER:
                return event._replace(other=self._plan.number(text or ""))
            if not text:
                raise BadValue("missing_field", "is needed: the number of the other line")
            return event._replace(other=self._subscriber(text))
        except BadValue as bad:
            if event.event in ABOUT_ANOTHER:
                faults.add(at, "other", bad)
            else:
                faults.empty("other", np.array([at]), bad)
            return event

    def _begin(
        self, rows: Rows, field: str, rule: Callable[[str], Meaning]
    ) -> tuple[Rows, Faults, list[str], list[Any]]:
        """Drop the rows whose `field` means "ignore", and read the rest's numbers and meanings."""
        has_field = field in rows.fields
        if has_field:
            meanings = Faults(rows).each(rule, field)
            rows = rows.where(np.array([not m or m.name != "ignore" for m in meanings], np.bool_))
        faults = Faults(rows)
        numbers = faults.each(self._subscriber, "number", self._plan.leaves_alone)
        return rows, faults, numbers, faults.each(rule, field) if has_field else []

    def _events(
        self, rows: Rows, faults: Faults, numbers: list[str], kinds: list[str], times: list[int]
    ) -> list[LineEvent]:
        """Make an event of each row from its number, kind and time, and the details read here."""
        spares = dict.fromkeys(("name", "address"), values.surely_details)
        if not self._placeholders and not self._reading.account_digits:
            spares["account"] = values.surely_identifiers
        details = {f: faults.each(rule, f, spares.get(f)) for f, rule in self._details.items()}
        devices, (used,) = self._handsets(rows, faults, ("device",))
        details["other"] = [None] * len(numbers)
        # The extra entry is the one that NOBODY indexes.
        details["device"] = (
            devices.append(pl.Series([None])).gather(used).to_list() or details["other"]
        )
        details["identifiers"] = self._identifiers(rows, faults)
        # By position, in the order of the event's own fields: a billing table has millions of rows.
        columns = (details[field] for field in LineEvent._fields[3:])
        return list(map(LineEvent, numbers, kinds, times, *columns))

    def _id(self, text: str, digits: int = 0) -> str | None:
        is_ours = self._placeholders and values.code(text) in self._placeholders
        return None if is_ours else values.identifier(text, digits)

    def _identifiers(self, rows: Rows, faults: Faults) -> list[str | None]:
        """Hash each row's identifiers, from a column for each kind or from one JSON object."""
        given: dict[int, dict[str, str]] = defaultdict(dict)
        for field, column in rows.fields.items():
            if field.startswith(IDENTIFIER[:-1]) and column.null_count < len(column):
                for at, text in enumerate(column.to_pylist()):
                    if text and field.startswith(IDENTIFIER):
                        given[at][field.removeprefix(IDENTIFIER)] = text
                    elif text:
                        given[at] = values.by_kind(text) | given[at]
        found: list[str | None] = [None] * len(rows.row)
        absent, unusable = NULLS | self._placeholders, list[int]()
        for at, by_kind in sorted(given.items()):
            real = {kind: v for kind, v in by_kind.items() if v.strip().casefold() not in absent}
            found[at] = hashes = hashed(
                real, self._reading.identifier_key, self._reading.identifier_rules
            )
            unusable += [at] * (len(real) - len(kinds_in(hashes)))
        # Its value is never quoted.
        bad = BadValue(
            "bad_field", "is a placeholder, masked, malformed, or hashed with another key"
        )
        faults.empty("identifiers", np.array(unusable, np.int64), bad)
        return found

    def _handsets(
        self, rows: Rows, faults: Faults, fields: Sequence[str]
    ) -> tuple[pl.Series, Ints]:
        """Give the distinct handsets, and each field's indexes into them. Both may be empty."""
        size = len(rows.row)
        columns = [rows.fields.get(name, pa.nulls(0, pa.string())) for name in fields]
        if all(column.null_count == len(column) for column in columns):
            return pl.Series(dtype=pl.String), np.zeros((len(fields), 0), np.int64)
        both = pa.concat_arrays([c if len(c) else pa.nulls(size, pa.string()) for c in columns])
        coded = both.dictionary_encode()
        texts = given = pl.Series(coded.dictionary, dtype=pl.String)
        if self._preset.no_handset and fields == HANDSETS:
            texts = texts.set(texts.str.contains(self._preset.no_handset).fill_null(False), None)
        if self._placeholders:
            texts = texts.set(
                texts.str.to_lowercase().is_in(self._placeholders).fill_null(False), None
            )
        which = coded.indices.fill_null(NOBODY).to_numpy().astype(np.int64).reshape(-1, size)
        handsets = handset_ids(texts)
        unknown = (handsets.is_null() & texts.is_not_null()).arg_true()
        unknown = unknown.filter(~texts.gather(unknown).str.to_lowercase().is_in(NULLS))
        if len(unknown):
            for field, indexes in zip(fields, which, strict=True):
                if len(places := np.flatnonzero(np.isin(indexes, unknown.to_numpy()))):
                    first = texts[int(indexes[places[0]])][:40]
                    detail = f"{first!r} is a placeholder, or has lost digits"
                    faults.empty(field, places, BadValue("bad_field", detail))
        return (handsets, which) if handsets.equals(given) else merged(handsets, which)

    def _party(self, text: str) -> str | None:
        preset = self._preset
        number = self._plan.number(unquote(text) if preset.url_encoded else text)
        if preset.nobody and number and re.fullmatch(preset.nobody, number):
            return None
        return number

    def _subscriber(self, text: str) -> str:
        number = self._plan.number(text)
        if number is None:
            raise BadValue("bad_number", f"{text!r} is empty or withheld, and a line needs one")
        return number

    def _event(self, text: str) -> Meaning:
        if (word := values.code(text)) in self._words:
            return self._words[word]
        if kind := values.usual_event(word):
            return Meaning(kind)
        raise BadValue(
            "bad_event",
            f"{text!r} is not one of {', '.join(EVENTS[:-1])}; say what it means, as in "
            "--events NEW=connected,NP=suspended:nonpayment,MOVE=ignore",
        )

    def _status(self, text: str) -> Meaning:
        if (word := values.code(text)) in self._statuses:
            return self._statuses[word]
        if (kind := values.usual_event(word)) and kind not in ABOUT_ANOTHER:
            return Meaning(kind if kind in _CUTS else "active")
        raise BadValue(
            "bad_event",
            f"{text!r} is not one of {', '.join(STATUSES)}; say what every code means, as in "
            "--statuses A=active,S=suspended,T=disconnected",
        )


def _batch(
    rows: Rows, faults: Faults, meanings: list[Any], events: Callable[[int], list[LineEvent]]
) -> LineBatch:
    valid = faults.valid()
    lost = sum(not meanings[at] or meanings[at].name in _CUTS for at in faults.found)
    found = [event for at in valid.tolist() for event in events(at)]
    return LineBatch(found, rows.row[valid], faults.refusals(), rows.skipped, faults.emptied, lost)


def _without_names(numbers: pl.Series, which: Ints, faults: Faults) -> Ints:
    """Replace with `NOBODY` each party that is a name, such as a bank's, facing a phone number.

    Where the other party is no phone number either, the name is kept as an id like any other.
    """
    others = (~numbers.str.starts_with("+")).arg_true()
    others = others.filter(numbers.gather(others).str.contains(r"^(?:\D*\d){0,2}\D*$"))
    if not (names := [at for at in others if is_senders_name(numbers[at])]):
        return which
    # The extra entry is the one that NOBODY indexes.
    is_phone = np.append(numbers.str.contains(r"^\+?[0-9]{7,}$").to_numpy(), False)
    named = np.isin(which, names) & is_phone[which[::-1]]
    for field, indexes, marks in zip(("caller", "callee"), which, named, strict=True):
        if len(places := np.flatnonzero(marks)):
            detail = f"{numbers[int(indexes[places[0]])]!r} is a name, and makes no contact"
            faults.empty(field, places, BadValue("bad_number", detail))
    return np.where(named, NOBODY, which) if named.any() else which


def _in_use(names: pl.Series, which: Ints) -> tuple[pl.Series, Ints]:
    """Drop the names that only refused records had."""
    used = np.bincount(which[which != NOBODY], minlength=len(names)) > 0
    # The extra entry is the one that NOBODY indexes.
    places = np.append(np.cumsum(used) - 1, NOBODY)
    return names.filter(used), places[which]


def _names(column: pl.Series) -> Names:
    return Names(column.str.join(END).item() + END if len(column) else "", len(column))
