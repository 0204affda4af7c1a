"""Warnings about records that read cleanly, but would hide matches or make false ones."""

import re
import time
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from callprint.files.checking.spellings import find_split
from callprint.files.checking.tally import Tally
from callprint_detector.errors import InputError
from callprint_detector.method import NO_REASON, Method
from callprint_detector.ticks import TICK, day_of, tick_of
from callprint_ingest.parsing.reading import Check, Reading

# Fewer lines, or a smaller share of them, may be a real company's or a coincidence.
_MANY, _LARGE_SHARE = 20, 0.1
# A file that loses this share of its rows is being read in the wrong way.
MANY_REFUSED = 0.05
# So many cuts that are lost or unwatched, and this share of those that stay, cost many alerts.
_FEWEST_CUTS, _MANY_CUTS = 3, 0.25
_SERIOUS_SPLIT = 0.03
_EARLIEST_LIKELY = tick_of(date(2000, 1, 1))
_YEAR = 365
_WILD = 0.02
_SIM = r"\d{14,15}|\+?89\d{17,18}"


class InputWarning(NamedTuple):
    """Something that looks wrong in the input. Its message names a remedy, and may quote numbers.

    One that is `serious` stops the work.

    A setting that surely mends it is written `--flag 'value'`, and `check` then suggests it.
    """

    check: Check
    message: str
    serious: bool = False


def warnings_of(tally: Tally, reading: Reading, method: Method) -> list[InputWarning]:
    """List all that looks wrong in what has been read, whether calls, line events or both."""
    halvings = max(tally.called.halvings, tally.lines.halvings)
    lines = set(tally.lines.thinned(halvings)["number"].to_list())
    called = set(tally.called.thinned(halvings)["number"].to_list())
    found = [
        *(InputWarning("layout", f"{file}: {text}") for text, file in tally.layouts.items()),
        *_unread(tally, reading),
        *_left_out(tally),
        *_refused(tally),
        *_emptied(tally, reading),
        *_call_dates(tally, reading),
        *_event_dates(tally),
        *_spellings(lines, called, halvings, reading),
        *of_lines(tally, reading, method),
        *_restorations(tally),
    ]
    if not any(one.check == "spelling" for one in found):
        found += _unseen(tally, called, halvings)
    return [w._replace(serious=False) if w.check in reading.accept_input else w for w in found]


def of_lines(tally: Tally, reading: Reading, method: Method) -> Iterator[InputWarning]:
    """Run only the checks for which a sample of the line events is enough."""
    yield from _accounts(tally, reading)
    yield from _reasons(tally, method)


def stop_for(warnings: Iterable[InputWarning]) -> str | None:
    """Word the error to stop with, or return None if no warning is serious."""
    if not (serious := [one for one in warnings if one.serious]):
        return None
    checks = ",".join(dict.fromkeys(one.check for one in serious))
    messages = ". Also, ".join(one.message for one in serious)
    return f"{messages}. If the records are right as they are, add --accept-input {checks}"


def require_usable(tally: Tally, start: int) -> None:
    """Raise InputError if these calls and lines, taken as all there is, can raise no alert."""
    if tally.first_connection is None or tally.first_connection // TICK > start:
        raise InputError(
            f"no established lines: none was connected by {day_of(start)}, the first day of the "
            "calls, so there is nobody to compare a new line with. List every existing "
            "subscriber as a `connected` event with its old date"
        )
    halvings = max(tally.called.halvings, tally.lines.halvings)
    lines = tally.lines.thinned(halvings)["number"].unique()
    telling = len(lines) > _MANY or not halvings
    if telling and not lines.is_in(tally.called.rows["number"].implode()).any():
        raise InputError(none_called(str(lines.min())))


def none_called(example: str) -> str:
    """Word the message for lines and calls that have no number in common."""
    remedy = "If the files write numbers in different forms, set --region or --rewrite"
    if re.fullmatch(_SIM, example):
        remedy = "They look like IMSIs or ICCIDs, which name a SIM: export the phone numbers"
    return f"no line's number, such as {example!r}, appears in any call. {remedy}"


def _unseen(tally: Tally, called: set[str], halvings: int) -> Iterator[InputWarning]:
    """Warn if most lines appear in no call.

    Lines that are known only by a cut, as a blacklist's are, are not expected in the calls.
    """
    lines = set(tally.lines.thinned(halvings).drop_nulls("day")["number"].to_list())
    if not called or len(lines) <= _MANY:
        return
    if lines.isdisjoint(called):
        sims = [number for number in called if re.fullmatch(_SIM, number)]
        ours = (
            ". Many of the calls' parties look like IMSIs" if 10 * len(sims) > len(called) else ""
        )
        yield InputWarning("unseen", none_called(min(lines)) + ours, serious=True)
    elif 2 * len(lines & called) < len(lines):
        message = (
            "most lines appear in no call. Look for missing calls, or for numbers that are "
            "written in two forms, and then set --region or --rewrite"
        )
        yield InputWarning("unseen", message)


def _unread(tally: Tally, reading: Reading) -> Iterator[InputWarning]:
    """Warn of useful columns that are not read, and suggest a mapping for all files or for each."""
    for setting in sorted({setting for (setting, _), some in tally.suggested.items() if some}):
        files = {name: some for (own, name), some in tally.suggested.items() if own == setting}
        first, *others = files.values()
        if all(other == first for other in others):
            flag, entries = setting.replace("_", "-"), getattr(reading, setting) | first
        else:
            flag = "files"
            entries = {
                f"{pattern}:{setting}.{field}": column
                for pattern, some in files.items()
                for field, column in some.items()
            }
        columns = sorted({column for some in files.values() for column in some.values()})
        mapping = ",".join(f"{key}={column}" for key, column in entries.items())
        message = (
            "some columns look like accounts, handsets, names or addresses, and are not read: "
            f"{', '.join(columns)}. If they are, set --{flag} {mapping!r}"
        )
        yield InputWarning("layout", message)


def _left_out(tally: Tally) -> Iterator[InputWarning]:
    for part in tally.left_out:
        message = f"{part.name} lacks the columns, and is left out"
        if part.rows:
            message += f" ({part.rows:,} rows)"
        if part.holds_records:
            message += (
                ". It seems to have records: give its file both among the calls and to --lines or "
                "--snapshot, or give it the others' header"
            )
        yield InputWarning("layout", message, serious=part.holds_records)


def _refused(tally: Tally) -> Iterator[InputWarning]:
    calls = tally.refused.total() - tally.refused_lines, tally.calls_by_tick.total()
    for what, (lost, kept), fewest, share in (
        ("calls", calls, _MANY, MANY_REFUSED),
        ("rows of lines", (tally.refused_lines, tally.line_rows), _MANY, MANY_REFUSED),
        (
            "rows that may be cuts",
            (tally.lost_cuts, tally.cut_reasons.total()),
            _FEWEST_CUTS,
            _MANY_CUTS / 2,
        ),
    ):
        if lost >= fewest and lost > share * (lost + kept):
            [(cause, _)] = tally.refused.most_common(1)
            origin, row, _, detail = next(one for one in tally.examples if one.cause == cause)
            message = (
                f"{lost:,} of {lost + kept:,} {what} are refused, such as {origin}, line {row}"
            )
            yield InputWarning("refused", f"{message}: {detail}", serious=True)
            return


def _emptied(tally: Tally, reading: Reading) -> Iterator[InputWarning]:
    calls = tally.calls_by_tick.total()
    for field, (count, (origin, row, cause, detail)) in tally.emptied.items():
        where = "" if origin == "message" else f"{origin}, line {row}: "
        message = f"{count:,} values of {field} are left empty, such as {where}{detail}"
        if field in ("caller", "callee"):
            most = 2 * count > calls > _MANY
            if most:
                message += ". Check --columns and --where"
            yield InputWarning("words", message, most)
        else:
            yield InputWarning(
                "fields", message, cause == "encoding" and count > MANY_REFUSED * calls
            )
    if tally.kinds and (lacking := reading.identifier_columns.keys() - tally.identifier_kinds):
        message = (
            f"no line has the identifier {' or '.join(sorted(lacking))}. Name its column in "
            "--identifiers, as KIND=COLUMN"
        )
        yield InputWarning("fields", message, tally.line_rows > _MANY)


def _spellings(
    lines: set[str], called: set[str], halvings: int, reading: Reading
) -> Iterator[InputWarning]:
    if split := find_split(lines, called, reading):
        kept, other = split.example
        message = (
            f"{_count(split.numbers, halvings)} numbers are written in two forms, such as {kept!r} "
            f"and {other!r}, which count as different people. Set {split.remedy}"
        )
        yield InputWarning("spelling", message, split.share >= _SERIOUS_SPLIT)
    rounded = sorted(n for n in called if n[-4:] == "0000" and len(n) > 9 and n[1:].isdecimal())
    if len(rounded) > 2 and 3 * len(rounded) > len(called):
        message = (
            f"many numbers end in zeros, such as {rounded[0]!r}. If they were rounded or masked, "
            "strangers share them: export whole numbers, as text"
        )
        yield InputWarning("spelling", message, serious=True)


def _call_dates(tally: Tally, reading: Reading) -> Iterator[InputWarning]:
    if not tally.calls_by_tick:
        return
    ticks = sorted(tally.calls_by_tick)
    counted = np.cumsum([tally.calls_by_tick[tick] for tick in ticks])
    # A few wild dates are normal, and are left out of a scan.
    first, last = np.searchsorted(counted, counted[-1] * np.array([_WILD, 1 - _WILD])).tolist()
    span, days = range(ticks[first], ticks[last] + 1), last + 1 - first
    dates = f"{day_of(span.start)} to {day_of(span[-1])}"
    # Research logs count seconds from their own beginning.
    if span.stop < _EARLIEST_LIKELY and reading.time_format != "epoch":
        message = f"the calls are dated {dates}. If that is wrong, correct --time-format"
        yield InputWarning("dates", message, serious=True)
    elif 10 * days < len(span):
        message = (
            f"the calls fall on only {days:,} of the days from {dates}. If day, month and year "
            "are mixed up, correct --date-order (dmy, mdy or ymd) or --time-format"
        )
        yield InputWarning("dates", message, serious=True)


def _event_dates(tally: Tally) -> Iterator[InputWarning]:
    if not (ticks := tally.events_by_tick):
        return
    today = int(time.time()) // TICK
    ancient = max(ticks) < min([_EARLIEST_LIKELY, *(t - _YEAR for t in tally.calls_by_tick)])
    ahead = sum(count for tick, count in ticks.items() if tick > today + _YEAR)
    if ancient or ahead > _LARGE_SHARE * ticks.total():
        message = (
            f"the line events are dated {day_of(min(ticks))} to {day_of(max(ticks))}. If that is "
            "wrong, correct --date-order or --line-time-format: days since 1970 are 'epoch-days'"
        )
        yield InputWarning("dates", message, serious=True)


def _accounts(tally: Tally, reading: Reading) -> Iterator[InputWarning]:
    rows, halvings = tally.lines.rows, tally.lines.halvings
    numbers = rows["number"].n_unique()
    accounts = (
        rows.drop_nulls("account")
        .group_by("account")
        .agg(lines=pl.col("number").n_unique(), days=pl.col("day").drop_nulls().n_unique())
        .sort("lines", "account", descending=True)
    )
    large = accounts.filter(pl.col("lines") > max(_MANY, _LARGE_SHARE * numbers))
    if count := int(large["lines"].sum()):
        values = ",".join([*reading.placeholders, *large["account"]])
        message = (
            f"{_count(count, halvings)} numbers have the account "
            f"{' or '.join(map(repr, large['account']))}, and so can never match each other. If "
            "that is no customer, "
        )
        # A company takes its lines in batches. A placeholder comes with sales on any day.
        spread = large.filter(pl.col("days") > _MANY)["lines"].sum()
        serious = 3 * spread > numbers or (
            large["lines"][0] == numbers and bool(tally.calls_by_tick)
        )
        remedy = f"set --placeholders {values!r}" if serious else "name it in --placeholders"
        yield InputWarning("account", message + remedy, bool(serious))
    counted = [name for name in accounts["account"] if name.isdecimal()]
    padded = {name.lstrip("0"): name for name in counted if name[0] == "0"}
    width = max(map(len, padded.values()), default=0)
    short = sorted(name for name in counted if name[0] != "0" and len(name) < width)
    both_ways = [name for name in short if name in padded]
    if both_ways or len(short) > _MANY:
        message = (
            f"accounts such as {(both_ways or short)[0]!r} have lost the leading zeros that others "
            f"have, so one customer may pass for two. Set --account-digits '{width}'"
        )
        yield InputWarning("account", message, bool(both_ways))


def unknown_reasons(tally: Tally, method: Method) -> dict[str, int]:
    """Count the cuts of each reason that the method neither watches nor knows, commonest first."""
    codes = tally.cut_reasons.most_common()
    return {code: count for code, count in codes if code != NO_REASON and not method.knows(code)}


def _reasons(tally: Tally, method: Method) -> Iterator[InputWarning]:
    cuts, unknown = tally.cut_reasons, unknown_reasons(tally, method)
    watched = sum(count for code, count in cuts.items() if method.watches((code,)))
    if not watched and cuts[NO_REASON] and not method.knows(NO_REASON):
        unknown[NO_REASON] = cuts[NO_REASON]
    if lost := sum(unknown.values()):
        codes = ", ".join(f"{code!r} ({count})" for code, count in list(unknown.items())[:10])
        message = (
            f"cuts with these reason codes are not watched: {codes}. "
            "Add each to --watch-reasons or --unwatched-reasons"
        )
        yield InputWarning("reasons", message, lost >= max(_FEWEST_CUTS, _MANY_CUTS * watched))
    elif set(cuts) == {NO_REASON} and watched and tally.line_rows:
        message = (
            "no cut has a reason, so every cut is watched, and an honest change of number may "
            "alert. If a column has the reasons, map it as reason=COLUMN"
        )
        yield InputWarning("reasons", message)


def _restorations(tally: Tally) -> Iterator[InputWarning]:
    if tally.snapshot_rows and tally.kinds["suspended"] > _MANY and not tally.kinds["restored"]:
        message = (
            "no active line in the snapshot has a status_time after its activation, so a line "
            "that is restored will stay cut. status_time must be when the status last changed"
        )
        yield InputWarning("snapshot", message)


def _count(sampled: int, halvings: int) -> str:
    """Word a count from a sample, scaled up if the sample was halved."""
    return f"about {round(sampled << halvings, -1):,}" if halvings else f"{sampled:,}"
