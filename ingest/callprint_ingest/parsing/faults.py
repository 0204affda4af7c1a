"""Applies rules to columns of text, once for each distinct value, and keeps what goes wrong."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, timedelta, timezone
from typing import Any, TypeVar

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from callprint_detector.records.calls import NOBODY, Bools, Ints
from callprint_ingest.parsing import values
from callprint_ingest.parsing.batches import BadValue, Emptied, Refusal, add_emptied
from callprint_ingest.parsing.columns import JOINED
from callprint_ingest.parsing.times import TimeRule
from callprint_ingest.parsing.withheld import NULLS

_T = TypeVar("_T")
# A fault in one of these fields refuses its record. In any other, the field is only left empty.
_DECISIVE = {"caller", "callee", "start", "direction", "number", "event", "time", "void", "other"}
_DECISIVE |= {"status", "activated", "status_time", "cut"}


@dataclass(frozen=True)
class Rows:
    """A batch of records as a column for each field, with refusals of those that did not fit.

    A field is text, but a time or a duration may keep its own type. `columns` gives the fields'
    names in the input, and `skipped` counts the records that were left out on purpose.
    """

    origin: str
    row: Ints
    fields: Mapping[str, pa.Array]
    refused: list[Refusal]
    columns: Mapping[str, str]
    skipped: int = 0

    def times(self, field: str) -> pa.Array:
        """Give a field's times, joined to their times of day if those are in another column."""
        if "clock" not in self.fields:
            return self.fields[field]
        days = pc.replace_substring_regex(self.fields[field], r"[T ]00:00(:00(\.0+)?)?$", "")
        joined = pc.binary_join_element_wise(days, self.fields["clock"], " ")
        return pc.coalesce(joined, self.fields[field])

    def where(self, keep: Bools) -> "Rows":
        """Keep the rows that `keep` marks. The others count as skipped."""
        fields = {name: column.filter(keep) for name, column in self.fields.items()}
        skipped = self.skipped + int((~keep).sum())
        return replace(self, row=self.row[keep], fields=fields, skipped=skipped)


def joined(fields: Mapping[str, pa.Array]) -> dict[str, pa.Array]:
    """Join each field's further parts, such as `name+1`, to it with spaces."""
    whole = {name: column for name, column in fields.items() if JOINED not in name}
    for name in {name.partition(JOINED)[0] for name in fields if JOINED in name}:
        own = sorted((one for one in fields if one.partition(JOINED)[0] == name), key=_in_order)
        parts = pl.DataFrame({one: fields[one] for one in own}).cast(pl.String)
        # A column of house numbers with gaps in it is often saved as floats.
        tidy = pl.all().str.strip_chars().str.replace(r"^([0-9]+)\.0$", "$1")
        given = pl.when(~tidy.str.to_lowercase().is_in(NULLS)).then(tidy)
        text = parts.select(pl.concat_str(given, separator=" ", ignore_nulls=True)).to_series()
        whole[name] = text.replace("", None).to_arrow().cast(pa.string())
    return whole


def _in_order(name: str) -> int:
    return int(name.partition(JOINED)[2] or 0)


class Faults:
    """Applies rules to columns, and keeps each record's first fault."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self.found: dict[int, Refusal] = {}
        self.emptied: dict[str, Emptied] = {}

    def add(self, at: int, field: str, bad: BadValue) -> None:
        """Refuse the record at this place."""
        self.found.setdefault(at, self._refusal(at, field, bad))

    def empty(self, field: str, places: Ints, bad: BadValue) -> None:
        """Count the values at these places as left empty. `bad` is the first one's fault."""
        if len(places):
            one = Emptied(len(places), self._refusal(int(places[0]), field, bad))
            self.emptied = add_emptied(self.emptied, {field: one})

    def _refusal(self, at: int, field: str, bad: BadValue) -> Refusal:
        detail = f"{field} {bad}"
        if field != "start":
            detail = detail.replace("--time-format", "--line-time-format")
        return Refusal(self._rows.origin, int(self._rows.row[at]), bad.cause, detail)

    def judge(
        self,
        rule: Callable[[str], _T],
        *fields: str,
        spare: Callable[[pl.Series], Bools] | None = None,
    ) -> tuple[list[_T | None], Ints]:
        """Apply a rule once to each distinct text of these fields, and note the faults.

        Returns the results, and for each field every row's index into them. `spare` marks the texts
        that the rule would return unchanged, which are skipped.
        """
        if fields[0] not in self._rows.fields:
            return [rule("")], np.zeros((1, len(self._rows.row)), dtype=np.int64)
        distinct, which = self._distinct(fields)
        results = distinct.to_list()
        doubtful = np.flatnonzero(~spare(distinct)).tolist() if spare else range(len(results))
        for at, result in self._apply(rule, {at: results[at] for at in doubtful}, fields, which):
            results[at] = result
        return results, which

    def parties(
        self, rule: Callable[[str], str | None], spare: Callable[[pl.Series], Bools]
    ) -> tuple[pl.Series, Ints]:
        """Apply a rule to callers and callees, as `judge` and then `merged` would, but faster.

        Returns the distinct numbers, and the callers' and callees' indexes into them, or `NOBODY`.
        """
        fields = ("caller", "callee")
        numbers, which = self._distinct(fields)
        doubtful = np.flatnonzero(~spare(numbers))
        texts = dict(zip(doubtful.tolist(), numbers.gather(doubtful).to_list(), strict=True))
        results = self._apply(rule, texts, fields, which)
        changed = {at: number for at, number in results if number is None or number != texts[at]}
        if not changed:
            return numbers, which
        numbers = numbers.scatter(list(changed), pl.Series(changed.values(), dtype=pl.String))
        if any(changed.values()):
            return merged(numbers, which)
        named = numbers.is_not_null().to_numpy()
        return numbers.drop_nulls(), np.where(named, np.cumsum(named) - 1, NOBODY)[which]

    def _distinct(self, fields: Sequence[str]) -> tuple[pl.Series, Ints]:
        """Give these fields' distinct texts, and for each field every row's index into them."""
        texts = pa.concat_arrays([self._rows.fields[field] for field in fields])
        coded = texts.dictionary_encode(null_encoding="encode")
        which = coded.indices.to_numpy().astype(np.int64).reshape(len(fields), len(self._rows.row))
        return pl.Series(coded.dictionary, dtype=pl.String), which

    def _apply(
        self,
        rule: Callable[[str], _T],
        texts: Mapping[int, str | None],
        fields: Sequence[str],
        which: Ints,
    ) -> list[tuple[int, _T | None]]:
        """Apply a rule to texts by their index, and note a fault in each row that has a bad one."""
        results: list[tuple[int, _T | None]] = []
        faults: dict[int, BadValue] = {}
        for at, text in texts.items():
            try:
                results.append((at, rule(text or "")))
            except BadValue as bad:
                results.append((at, None))
                faults[at] = BadValue(bad.cause, str(bad))
        for field, indexes in zip(fields, which, strict=True) if faults else ():
            places = np.flatnonzero(np.isin(indexes, list(faults)))
            if field in _DECISIVE:
                for at in places.tolist():
                    self.add(at, field, faults[indexes[at]])
            elif len(places):
                # A wrong encoding is the fault to name, as it has a setting.
                wrong = [at for at, bad in faults.items() if bad.cause == "encoding"]
                places = places[np.argsort(~np.isin(indexes[places], wrong), kind="stable")]
                self.empty(field, places, faults[indexes[places[0]]])
        return results

    def each(
        self,
        rule: Callable[[str], Any],
        field: str,
        spare: Callable[[pl.Series], Bools] | None = None,
    ) -> list[Any]:
        """Apply a rule to a field, and give its result for each row, or None where it fails."""
        results, (which,) = self.judge(rule, field, spare=spare)
        return [results[at] for at in which.tolist()]

    def times(self, rule: TimeRule, field: str) -> Ints:
        """Read each row's time.

        One with no offset of its own takes that of `utc_offset`, if any.
        """
        texts = self._rows.times(field)
        seconds, faults = rule.read(texts)
        for at, bad in faults.items():
            self.add(at, field, bad)
        if "utc_offset" not in self._rows.fields or not rule.is_local:
            return seconds
        offsets = np.array(self.each(values.utc_offset, "utc_offset"), np.float64)
        # A time is local if reading it in another zone moves it.
        wall, moved = (
            replace(rule, zone=z).read(texts)[0] for z in (UTC, timezone(timedelta(hours=1)))
        )
        local = (wall != moved) & ~np.isnan(offsets)
        return np.where(local, wall - np.nan_to_num(offsets).astype(np.int64), seconds)

    def dates(self, rule: TimeRule, field: str, *, ancient: bool = False) -> list[int | None]:
        """Read a billing table's times, with None where a row has no date.

        With `ancient`, a placeholder such as 1900 or 1970 is read as a time long ago.
        """
        if field not in self._rows.fields:
            return [None] * len(self._rows.row)
        seconds, faults, blank = rule.read_optional(self._rows.times(field), ancient=ancient)
        for at, bad in faults.items():
            self.add(at, field, bad)
        return [None if no else one for one, no in zip(seconds.tolist(), blank, strict=True)]

    def valid(self) -> Ints:
        """Give the places of the rows that are not refused."""
        return np.delete(np.arange(len(self._rows.row)), list(self.found))

    def refusals(self) -> list[Refusal]:
        """List every refusal, in the order of the rows."""
        return sorted([*self._rows.refused, *self.found.values()])


def merged(names: pl.Series, which: Ints) -> tuple[pl.Series, Ints]:
    """Drop repeats and nulls from `names`, and renumber the indexes `which` to match.

    An index that pointed to a null becomes `NOBODY`.
    """
    coded = names.to_arrow().dictionary_encode()
    if len(coded.dictionary) == len(names):
        return names, which
    # The extra entry is the one that NOBODY indexes.
    codes = np.append(coded.indices.fill_null(NOBODY).to_numpy().astype(np.int64), NOBODY)
    return pl.Series(coded.dictionary, dtype=pl.String), codes[which]
