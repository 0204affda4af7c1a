"""Finding which column has which field: as the user maps it, or else by its name and its values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel

from callprint_detector.errors import InputError
from callprint_ingest.parsing.records import CallRecord, LineRecord, SnapshotRecord
from callprint_ingest.parsing.withheld import is_withheld

# More fields may be mapped: `clock` and `utc_offset`, where those have columns apart from the date,
# and `direction`, where a record is written from one party's side.
CALL_FIELDS = (*CallRecord.model_fields, "clock", "utc_offset", "direction")
LINE_FIELDS = (*LineRecord.model_fields, "clock", "utc_offset")
SNAPSHOT_FIELDS = (*SnapshotRecord.model_fields, "cut")

# Comes between a field's name and the count of each further column that is joined to it.
JOINED = "+"
_JOIN = re.compile(r"(?<=\S)\s*\+\s*(?=\S)")

# The first rows of a table, as text.
Sample = Sequence[Sequence[str]]

_TIMES = "date datetime time timestamp ts"
_SYNONYMS = {
    "caller": "anumber aparty apartynumber callernumber calling callingnumber callingparty "
    "callingpartynumber from fromnumber msisdn src",
    "callee": "bnumber bparty bpartynumber called callednumber calledparty calledpartynumber "
    "calleenumber destination destinationnumber dst msisdncounterpart to tonumber",
    "start": f"calldate calltime startdate started startedat startstamp starttime {_TIMES}",
    "duration": "billsec callduration durations durationsec durationseconds durationsecs",
    "caller_device": "aimei callerimei callingimei fromimei imeia origimei srcimei",
    "callee_device": "bimei calledimei calleeimei dstimei imeib termimei toimei",
    "number": "msisdn phone phonenumber",
    "event": "eventtype",
    "time": f"eventdate eventtime {_TIMES}",
    "reason": "reasoncode statusreason",
    "account": "accountid accountnumber customerid",
    "device": "handset imei",
    "debt": "amountdue amountowed arrears balancedue outstandingbalance",
    "other": "othermsisdn othernumber",
    "activated": "activatedat activationdate activationtime",
    "dealer": "dealercode dealerid",
    # Not `end_date`, which is as often the end of a contract's term.
    "cut": "cutat cutdate cuttime deactivated deactivatedat deactivationdate disconnected "
    "disconnectedat disconnectiondate terminated terminatedat terminationdate",
    "status": "linestatus statuscode",
    "status_time": "statuschanged statuschangedat statuschangedate statusdate",
}
_OFFSET_NAME = re.compile(
    "(?:utc|gmt|tz|timezone|zone)(?:time)?offset(?:min(?:ute)?s|hours|sec(?:ond)?s)?"
)
_DATE_ALONE = re.compile(
    r"(\d{8}|\w{1,9}[-/. ]+\w{1,9}[-/., ]+\d{1,4})([T ]00:00(:00(\.0+)?)?)?", re.ASCII
)
_CLOCK = re.compile(r"\d\d?[:.h]\d\d([:.]\d\d([.,]\d+)?)?( ?[ap]\.?m\.?)?|\d{4,6}", re.IGNORECASE)
_CLOCK_NAME = re.compile("time|clock|hour|heure|zeit|ora|tijd|start|begin")
_LENGTH_NAME = re.compile("dur|dauer|length|bill|talk|ring|wait|hold|air|end|stop|answer|zone")


@dataclass(frozen=True)
class RowFilter:
    """Keeps the records whose `column` has one of `values` or, if `negated`, none of them."""

    column: str
    values: frozenset[str]
    negated: bool

    def keeps(self, value: str | None) -> bool:
        """Tell whether a value passes. Case, spaces at the ends and single quotes do not matter."""
        return ((value or "").strip(" \t'").casefold() in self.values) != self.negated


@dataclass(frozen=True)
class Fields:
    """The fields of one kind of record, and where the user or a preset says that they are."""

    record: type[BaseModel]
    noun: str
    # The flag that maps them, for messages to name.
    flag: str
    times: tuple[str, ...]
    required: tuple[str, ...]
    mapping: Mapping[str, str]
    # A preset's names for fields that an export may leave out or rename, best first.
    usual: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    filters: tuple[RowFilter, ...] = ()
    is_preset: bool = False
    # Whether a column of times of day may be joined to the dates. It may not if the user's format
    # for times has no place for one.
    takes_clock: bool = True
    # Where the mapping was set, if not by its flag: "columns in callprint.toml".
    origin: str | None = None

    @property
    def by_position(self) -> bool:
        """Whether the required fields are mapped by position, so that there is no header."""
        return all(self.parts().get(name, "").isdecimal() for name in self.required)

    def parts(self, header: Sequence[str] = ()) -> dict[str, str]:
        """Give the mapping with one column for each entry: `name=A+B` gives `name` and `name+1`.

        A column whose own name has a plus in it stays whole.
        """
        found, whole = {}, {column.strip().casefold() for column in header}
        for name, to in self.mapping.items():
            first, *more = [to] if to.casefold() in whole else _JOIN.split(to)
            found[name] = first
            found |= {f"{name}{JOINED}{at}": column for at, column in enumerate(more, start=1)}
        return found

    @property
    def blame(self) -> str:
        """A sentence that ends an error by saying where the mapping was set, if not by its flag."""
        return f". The mapping comes from {self.origin}" if self.origin else ""

    def find(self, header: Sequence[str], sample: Sample = ()) -> dict[str, int]:
        """Give each field's index in the header.

        Raises `InputError` if one is missing or unclear.
        """
        found = self.match(header)
        self._drop_words(found, header, sample)
        self._join_clock(found, header, sample)
        wanted = dict.fromkeys([*self.required, *self.parts(header)])
        if lacking := [name for name in wanted if name not in found]:
            raise self._lacking(lacking, header)
        for name, places in found.items():
            if len(places) > 1 and name != "duration":
                rivals = " and ".join(f"{header[at]!r} (column {at + 1})" for at in places[:5])
                clock = ", and add clock=COLUMN if one is the time of day"
                apart = clock if self.times == (name,) else ""
                raise InputError(
                    f"{rivals} could each be {name}; choose with {self.flag} {name}=COLUMN{apart}"
                )
        return {name: places[0] for name, places in found.items()}

    def _lacking(self, names: Sequence[str], header: Sequence[str]) -> InputError:
        """Make the error that names every field that has no column."""
        mapping, own = self.parts(header), [name.partition(JOINED)[0] for name in names]
        lacks = [
            f"column {mapping[name]!r} for {field}" if name in mapping else f"column for {field}"
            for name, field in zip(names, own, strict=True)
        ]
        example = ",".join(f"{field}=COLUMN" for field in dict.fromkeys(own))
        message = (
            f"found no {', and no '.join(lacks)} among {_listed(header)}; "
            f"name {'it' if len(names) == 1 else 'them'} with {self.flag} {example}"
        )
        if {"event", "status"} & {*names}:
            message += ". If each row is one line, give --snapshot-columns cut=COLUMN"
        return InputError(message + self.blame if mapping.keys() & names else message)

    def find_filters(self, header: Sequence[str]) -> list[tuple[int, RowFilter]]:
        """Pair each filter with its column's index. Raises `InputError` if a column is missing."""
        for one in self.filters:
            if not _places(one.column, header):
                raise InputError(
                    f"found no column {one.column!r} for --where among {_listed(header)}"
                )
        return [(_places(one.column, header)[0], one) for one in self.filters]

    def match(self, header: Sequence[str]) -> dict[str, list[int]]:
        """List each field's likeliest columns: as mapped, else by its name, else by a synonym."""
        keys = [_key(column) for column in header]
        mapping = self.parts(header)
        found = {name: at for name, to in mapping.items() if (at := _places(to, header))}

        def claim(name: str, spellings: Sequence[str]) -> None:
            taken = {at for places in found.values() for at in places}
            places = [at for at, key in enumerate(keys) if key in spellings and at not in taken]
            if places and name not in found:
                found[name] = places

        free = [n for n in (*self.record.model_fields, *self.usual) if n not in self.mapping]
        time, *others = self.times
        if time in free and not others and "start" not in keys and {"date", "time"} <= set(keys):
            claim(time, ["date"])
            claim("clock", ["time"])
        for name in free:
            for spelling in (*self.usual.get(name, ()), name):
                claim(name, [_key(spelling)])
        for name in free:
            claim(name, _SYNONYMS.get(name, "").split())
        if not others and "utc_offset" not in self.mapping:
            claim("utc_offset", list(filter(_OFFSET_NAME.fullmatch, keys)))
        # A lone IMEI is the served party's, whose column may be the caller's.
        callers = [keys[at] for at in found.get("caller", [])]
        served = "direction" in found or any(re.match("msisdn$|served", key) for key in callers)
        if "caller_device" in free and served:
            claim("caller_device", ["imei", "imeisv", "servedimei", "servedimeisv"])
        return found

    def _drop_words(
        self, found: dict[str, list[int]], header: Sequence[str], sample: Sample
    ) -> None:
        """Drop from `found` a party's column that has only words, where others have numbers.

        A column called `Destination` may have names of places. If that leaves a party with no
        column, it raises `InputError`.
        """
        parties = [name for name in ("caller", "callee") if name in found]
        shown = {at: values_of(sample, at) for name in parties for at in found[name]}
        numeric = {at for at in shown if any(re.search(r"(\d\W?){7}", v) for v in shown[at])}
        for name in parties:
            if numeric and name not in self.mapping and _key(header[found[name][0]]) != name:
                words = [at for at in found[name] if at not in numeric and _are_words(shown[at])]
                if words == found[name]:
                    raise InputError(
                        f"{header[words[0]]!r} has words such as {shown[words[0]][0][:40]!r}, "
                        f"and no numbers; name the right one of {_listed(header)} with "
                        f"{self.flag} {name}=COLUMN"
                    )
                found[name] = [at for at in found[name] if at not in words]

    def _join_clock(
        self, found: dict[str, list[int]], header: Sequence[str], sample: Sample
    ) -> None:
        """If the time's column has only dates, add the one column that plainly has times of day."""
        time = self.times[0]
        if len(self.times) > 1 or "clock" in found or not self.takes_clock:
            return
        days = [at for at in found.get(time, []) if has_dates(sample, at)]
        if len(days) != 1:
            return
        taken = {at for name, places in found.items() if name != time for at in places}
        clocks = [
            at
            for at in clock_columns(header, sample)
            if at not in taken and _CLOCK_NAME.search(_key(header[at]))
        ]
        if len(clocks) == 1 and set(found[time]) <= {*days, *clocks}:
            found[time], found["clock"] = days, clocks


def values_of(sample: Sample, at: int) -> list[str]:
    """Give one column's values in the sample, out of their quotes. Empty ones are left out."""
    return [value for row in sample if at < len(row) and (value := row[at].strip(" \t\n'\"="))]


def has_dates(sample: Sample, at: int) -> bool:
    """Tell whether most of a column's values are dates with no time of day."""
    return _mostly(_DATE_ALONE, values_of(sample, at))


def clock_columns(header: Sequence[str], sample: Sample) -> list[int]:
    """Find the columns that may have times of day. Bare digits count only under a fitting name."""
    return [
        at
        for at, key in enumerate(map(_key, header))
        if not _LENGTH_NAME.search(key)
        and _mostly(_CLOCK, shown := values_of(sample, at))
        and (_CLOCK_NAME.search(key) or ":" in shown[0])
    ]


def _mostly(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(text)) for text in texts) > len(texts)


def _are_words(texts: Sequence[str]) -> bool:
    """Tell whether a column's values are mostly words, and not only words for a withheld caller."""
    return any(re.search(r"[^\W\d]{2}", text) and not is_withheld(text) for text in texts) and (
        2 * sum(bool(re.search(r"\d", text)) for text in texts) < len(texts)
    )


def _places(column: str, header: Sequence[str]) -> list[int]:
    """Find the columns that a user means: by exact name, else by position, else by a like name."""
    if exact := [at for at, text in enumerate(header) if text == column]:
        return exact
    if column.isdecimal() and 0 < int(column) <= len(header):
        return [int(column) - 1]
    return [at for at, text in enumerate(header) if _key(text) == _key(column)]


def _listed(header: Sequence[str]) -> str:
    return ", ".join(repr(column[:60]) for column in header[:30])


def _key(column: str) -> str:
    """Strip a column's name of case, punctuation, and any note that it is in UTC or in seconds."""
    key = re.sub(r"\((utc|gmt|s|sec|seconds)\)|[\W_]", "", column.casefold())
    return re.sub(r"(?<=.)(no|nr|num)$", "number", key)
