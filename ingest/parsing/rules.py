"""The one set of rules for records. Every format is first reduced to columns of text."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, TypeVar, cast, get_args
from urllib.parse import unquote

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from detector.records.calls import NOBODY, UNNAMED_SOURCE, Bools, Calls, Ints
from detector.records.lines import Kind, LineEvent
from detector.ticks import moment
from ingest.parsing.batches import (
    CANONICAL_TIME,
    HANDSETS,
    BadValue,
    CallBatch,
    LineBatch,
    Refusal,
    check_length,
)
from ingest.parsing.handsets import handset_ids
from ingest.parsing.numbers import NULLS, normalise, refuse_scientific, surely_normal
from ingest.parsing.presets import PRESETS
from ingest.parsing.reading import Reading
from ingest.parsing.times import TimeRule, zone_named

_T = TypeVar("_T")
_TIME_FLAG = "--time-format"
_TRUE = ("1", "1.0", "t", "true", "y", "yes")
_FALSE = ("0", "0.0", "f", "false", "n", "no")
_INCOMING = ("in", "inbound", "incoming", "mt", "terminating", *_FALSE)
# Groups of three digits are thousands only where a decimal mark or a second group shows it.
_AMOUNT = re.compile(
    r"-?(?:\d+|\d*\.\d+|\d+,\d\d?|\d{1,3}(?:,\d{2,3})+\.\d+|\d{1,3}(?:\.\d{3})+,\d\d?"
    r"|\d{1,3}(?:,\d{3}){2,})",
    re.ASCII,
)


@dataclass(frozen=True)
class Rows:
    """Records as text, by field, and the refusals of those that had no such shape."""

    origin: str
    row: Ints
    fields: Mapping[str, pa.Array]
    refused: list[Refusal]

    def times(self, field: str) -> pa.Array:
        if "clock" not in self.fields:
            return self.fields[field]
        joined = pc.binary_join_element_wise(self.fields[field], self.fields["clock"], " ")
        return pc.coalesce(joined, self.fields[field])


class Rules:
    def __init__(self, reading: Reading) -> None:
        self._region = reading.region
        self._preset = PRESETS[reading.preset]
        zone = zone_named(reading.zone)
        self.call_times = TimeRule(reading.time_format, reading.date_order, zone)
        self.line_times = TimeRule(reading.line_time_format, reading.date_order, zone)

    def calls(self, rows: Rows, not_after: Ints | int | None = None) -> CallBatch:
        faults = _Faults(rows)
        parties, which = faults.judge(self._party, "caller", "callee", spare=surely_normal)
        sources, (source,) = faults.judge(_source, "source")
        start = faults.times(self.call_times, "start")
        if not_after is not None:
            for at in np.flatnonzero(start > not_after).tolist():
                if at not in faults.found:
                    when = moment(int(start[at])).strftime(CANONICAL_TIME)
                    detail = f"{when} is in the future; check the clock, --zone and --time-format"
                    faults.add(at, "start", BadValue("future", detail))
        devices, used = self._handsets(rows)
        if "direction" in rows.fields:
            incoming, (direction,) = faults.judge(_is_incoming, "direction")
            swapped = np.array(incoming, dtype=np.bool_)[direction]
            which = np.where(swapped, which[::-1], which)
            used = np.where(swapped, used[::-1], used) if devices else used
        row, durations = rows.row, _durations(rows.fields.get("duration"), len(start))
        if faults.found:
            keep = faults.valid()
            row, start, durations = row[keep], start[keep], durations.gather(keep)
            parties, which = _in_use(parties, which[:, keep])
            sources, source = _in_use(sources, source[keep])
            devices, used = _in_use(devices, used[:, keep]) if devices else (devices, used)
        numbers, (caller, callee) = _merged(parties, which)
        names, source = _merged(sources, source)
        calls = Calls(numbers, caller, callee, start, names, source)
        if any(devices):
            ids, used = _merged(devices, used)
            calls = replace(calls, devices=ids, caller_device=used[0], callee_device=used[1])
        return CallBatch(calls, row, durations, faults.refusals())

    def lines(self, rows: Rows) -> LineBatch:
        faults = _Faults(rows)
        rules: dict[str, Callable[[str], Any]] = {
            "number": self._subscriber,
            "event": _event,
            "account": _id,
            "device": _id,
            "void": _void,
            "debt": _debt,
        }
        columns: list[list[Any]] = []
        for field in LineEvent._fields:
            if field == "time":
                columns.append(faults.times(self.line_times, field, "--line-time-format").tolist())
            elif field == "other":
                columns.append([None] * len(rows.row))
            else:
                spare = surely_normal if field == "number" else None
                values, (which,) = faults.judge(rules.get(field, _text), field, spare=spare)
                columns.append([values[at] for at in which.tolist()])
        kinds, others = (columns[LineEvent._fields.index(name)] for name in ("event", "other"))
        for at in (at for at, kind in enumerate(kinds) if kind == "unrelated"):
            text = rows.fields["other"][at].as_py() if "other" in rows.fields else None
            try:
                if not text:
                    raise BadValue("missing_field", "is needed: the number that it is unrelated to")
                others[at] = self._subscriber(text)
            except BadValue as bad:
                faults.add(at, "other", bad)
        records = enumerate(zip(*columns, strict=True))
        events = [LineEvent(*record) for at, record in records if at not in faults.found]
        return LineBatch(events, faults.refusals())

    def _handsets(self, rows: Rows) -> tuple[list[str | None], Ints]:
        """Each distinct text's handset, and both parties' indexes into those, if there are any."""
        size = len(rows.row)
        columns = [rows.fields.get(name, pa.nulls(0, pa.string())) for name in HANDSETS]
        if all(column.null_count == len(column) for column in columns):
            return [], np.zeros((2, 0), np.int64)
        both = pa.concat_arrays([c if len(c) else pa.nulls(size, pa.string()) for c in columns])
        coded = both.dictionary_encode(null_encoding="encode")
        texts = pl.Series(coded.dictionary, dtype=pl.String)
        if self._preset.no_handset:
            texts = texts.set(texts.str.contains(self._preset.no_handset).fill_null(False), None)
        which = coded.indices.to_numpy().astype(np.int64).reshape(2, size)
        return handset_ids(texts).to_list(), which

    def _party(self, text: str) -> str | None:
        preset = self._preset
        number = normalise(unquote(text) if preset.url_encoded else text, self._region)
        if preset.nobody and number and re.fullmatch(preset.nobody, number):
            return None
        return number

    def _subscriber(self, text: str) -> str:
        number = normalise(text, self._region)
        if number is None:
            raise BadValue("bad_number", f"{text!r} is empty or withheld, and a line needs one")
        return number


class _Faults:
    """Applies rules to columns, and keeps each record's first fault."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self.found: dict[int, Refusal] = {}

    def add(self, at: int, field: str, bad: BadValue) -> None:
        rows = self._rows
        refusal = Refusal(rows.origin, int(rows.row[at]), bad.cause, f"{field} {bad}")
        self.found.setdefault(at, refusal)

    def judge(
        self,
        rule: Callable[[str], _T],
        *fields: str,
        spare: Callable[[pl.Series], Bools] | None = None,
    ) -> tuple[list[_T | None], Ints]:
        """The rule's result for each distinct text, and each field's indexes into those.

        `spare` marks the texts that the rule would return unchanged.
        """
        size = len(self._rows.row)
        if fields[0] not in self._rows.fields:
            return [rule("")], np.zeros((1, size), dtype=np.int64)
        texts = pa.concat_arrays([self._rows.fields[field] for field in fields])
        coded = texts.dictionary_encode(null_encoding="encode")
        which = coded.indices.to_numpy().astype(np.int64).reshape(len(fields), size)
        distinct = pl.Series(coded.dictionary, dtype=pl.String)
        values = distinct.to_list()
        faults: dict[int, BadValue] = {}
        for at in np.flatnonzero(~spare(distinct)).tolist() if spare else range(len(values)):
            try:
                values[at] = rule(values[at] or "")
            except BadValue as bad:
                values[at], faults[at] = None, bad.with_traceback(None)
        if faults:
            for field, at in np.argwhere(np.isin(which, list(faults))).tolist():
                self.add(at, fields[field], faults[which[field, at]])
        return values, which

    def times(self, rule: TimeRule, field: str, flag: str = _TIME_FLAG) -> Ints:
        """`flag` is the one that sets this field's format, for a refusal to name."""
        seconds, faults = rule.read(self._rows.times(field))
        for at, bad in faults.items():
            self.add(at, field, BadValue(bad.cause, str(bad).replace(_TIME_FLAG, flag)))
        return seconds

    def valid(self) -> Ints:
        return np.delete(np.arange(len(self._rows.row)), list(self.found))

    def refusals(self) -> list[Refusal]:
        return sorted([*self._rows.refused, *self.found.values()])


def _in_use(values: list[_T], which: Ints) -> tuple[list[_T], Ints]:
    """Drop the values that only refused records had."""
    used = np.bincount(which.ravel(), minlength=len(values)) > 0
    return [values[at] for at in np.flatnonzero(used)], (np.cumsum(used) - 1)[which]


def _merged(names: list[str | None], which: Ints) -> tuple[list[str], Ints]:
    """Give one index to the spellings of one name."""
    coded = pa.array(names, pa.string()).dictionary_encode()
    if len(coded.dictionary) == len(names):
        return cast(list[str], names), which
    codes = coded.indices.fill_null(NOBODY).to_numpy().astype(np.int64)
    return pl.Series(coded.dictionary, dtype=pl.String).to_list(), codes[which]


def _durations(texts: pa.Array | None, size: int) -> pl.Series:
    """Whole seconds, from a count or from H:MM:SS; null for anything else."""
    if texts is None:
        return pl.repeat(None, size, dtype=pl.Int64, eager=True)
    column = pl.Series(texts, dtype=pl.String)
    seconds = column.cast(pl.UInt32, strict=False)
    if seconds.null_count() > column.null_count():
        text = pl.first().str.strip_chars()
        # Three digits after a comma may be thousands or thousandths.
        count = text.str.replace(r",([0-9]{1,2})$", ".$1").cast(pl.Float64, strict=False)
        clock = text.str.to_time("%H:%M:%S", strict=False).to_physical() / 1e9
        whole = count.fill_null(clock).round().cast(pl.UInt32, strict=False)
        seconds = column.to_frame().select(whole).to_series()
    return seconds.cast(pl.Int64)


def _text(text: str) -> str | None:
    check_length(text)
    # Fixed-width exports pad with NUL, and a padded reason would not be watched.
    words = " ".join(text.replace("\0", " ").split())
    # An accent may be stored apart from its letter, and one account must not become two.
    words = unicodedata.normalize("NFC", words)
    return None if words.lower() in NULLS else words


def _id(text: str) -> str | None:
    """Rounded ids would make strangers share an account or a handset."""
    tidy = _text(text)
    refuse_scientific(tidy or "")
    return tidy


def _debt(text: str) -> str | None:
    """Plain digits with no needless zeros, so that one amount is one event however written."""
    written = _id(text)
    if written is None:
        return None
    amount = re.sub(r"^[A-Z]{3}|[A-Z]{3}$|[ '$£¥€₹]", "", written)
    if not _AMOUNT.fullmatch(amount) or len(amount) > 24:
        raise BadValue("bad_field", f"{text!r} is not a plain amount; write it as 1200.50")
    if re.search(r",\d\d?$", amount):
        amount = amount.replace(".", "").replace(",", ".")
    return f"{Decimal(amount.replace(',', '')).normalize() + 0:f}"


def _source(text: str) -> str:
    return _text(text) or UNNAMED_SOURCE


def _is_incoming(text: str) -> bool:
    return text.strip().lower() in _INCOMING


def _event(text: str) -> str:
    event = (_text(text) or "").lower()
    if event not in get_args(Kind):
        raise BadValue("bad_event", f"{text!r} is not one of {', '.join(get_args(Kind))}")
    return event


def _void(text: str) -> bool:
    word = (_text(text) or "false").lower()
    if word not in _TRUE + _FALSE:
        raise BadValue("bad_field", f"{text!r} is neither true nor false")
    return word in _TRUE
