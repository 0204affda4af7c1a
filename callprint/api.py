"""The Python API: the commands that need no server, as functions on files and tables.

Each function logs bad rows and warnings about its input, and raises `InputError` if the input
cannot be used.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from os import PathLike, fspath
from pathlib import Path
from typing import Literal, Protocol, TypedDict, Unpack, overload

import pyarrow as pa

from callprint import notebooks
from callprint.cases import comparing, explaining
from callprint.cases.comparing import Similar
from callprint.cases.explaining import Explanation
from callprint.cases.graphs import graph_of as graph_of
from callprint.cases.numbers import resolve
from callprint.cases.results import Results
from callprint.cases.screening import Applicant, Match, screen_files
from callprint.cases.turnover import Rotation
from callprint.files.checking.conclusion import Conclusion, conclude
from callprint.files.checking.facts import Survey
from callprint.files.checking.survey import survey
from callprint.files.intake import Intake, Snapshot
from callprint.files.rotating import find_rotations
from callprint.files.scanning import close_all, read_graph
from callprint.files.scores import LookScore, Score, every_score, last_scores
from callprint.frames import Records
from callprint.lab import backtest as lab
from callprint.settings import Settings
from callprint_detector.cases.alerts import Alert
from callprint_detector.errors import InputError
from callprint_detector.graph import Closing
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_ingest.files.sources import Frame, Source, expand
from callprint_ingest.files.truth import Verdicts, read_verdicts
from callprint_ingest.parsing.reading import Reading

Alert.drawn_by = notebooks.drawn
_last_scan: dict[Hashable, Results] = {}


class Table(Protocol):
    """A pandas or Polars DataFrame, an Arrow table, or anything else that exports Arrow."""

    def __arrow_c_stream__(self, requested_schema: None = None) -> object: ...


# A path, folder, glob or URL; a table; or several of those.
Input = str | PathLike[str] | Table | Sequence[str | PathLike[str] | Table]


class Options(TypedDict, total=False):
    """The keyword arguments that every function takes.

    Each means the same as the command's flag.
    """

    snapshot: Input
    method: Method | None
    reading: Reading | None
    start: date | None
    skip_bad: bool


@dataclass(frozen=True)
class Check:
    """The result of `check`: what it `found`, and its `verdict` on whether the input can alert."""

    found: Survey
    verdict: Conclusion


def scan(
    calls: Input,
    lines: Input = (),
    *,
    alert_from: date | None = None,
    leads: bool = False,
    **options: Unpack[Options],
) -> Records[Alert]:
    """Run the detector on calls and line events, and return every revision of every case.

    These are the alerts that the service would publish for the same records. With `leads`, the
    leads are returned too, which carry no guarantee.
    """
    _, closings = _closings(_intake(calls, lines, options), alert_from)
    days = (closing.revisions if leads else closing.alerts for closing in closings)
    return Records(Alert, (alert for day in days for alert in day))


@overload
def scores(
    calls: Input,
    lines: Input = (),
    *,
    alert_from: date | None = None,
    every_look: Literal[False] = False,
    **options: Unpack[Options],
) -> Records[Score]: ...
@overload
def scores(
    calls: Input,
    lines: Input = (),
    *,
    alert_from: date | None = None,
    every_look: Literal[True],
    **options: Unpack[Options],
) -> Records[LookScore]: ...
def scores(
    calls: Input,
    lines: Input = (),
    *,
    alert_from: date | None = None,
    every_look: bool = False,
    **options: Unpack[Options],
) -> Records[Score] | Records[LookScore]:
    """Return a score for every new line that was tested, with a case or without, highest first.

    With `every_look`, return one for each time that a line was examined, as it was known on that
    day. These come oldest first.
    """
    intake = _intake(calls, lines, options)
    graph, closings = _closings(intake, alert_from)
    if every_look:
        return Records(LookScore, every_score(graph, intake.method, closings))
    return Records(Score, last_scores(graph, intake.method, closings))


@overload
def explain(
    number: str, calls: Input, lines: Input = (), **options: Unpack[Options]
) -> Explanation: ...
@overload
def explain(
    number: list[str], calls: Input, lines: Input = (), **options: Unpack[Options]
) -> list[Explanation]: ...
def explain(
    number: str | list[str], calls: Input, lines: Input = (), **options: Unpack[Options]
) -> Explanation | list[Explanation]:
    """Return a number's cases with their evidence, or the reason why it has none.

    Given a list of numbers, it runs the detector once and returns an explanation for each.
    """
    intake = _intake(calls, lines, options)
    results = _results(intake)

    def one(text: str) -> Explanation:
        return explaining.explain(results, resolve(results, text, intake.reading))

    return one(number) if isinstance(number, str) else list(map(one, number))


def similar(
    number: str, calls: Input, lines: Input = (), **options: Unpack[Options]
) -> Records[Similar]:
    """Return the lines whose circles are most like this number's, best first.

    Nothing is tested, so the result carries no guarantee.
    """
    intake = _intake(calls, lines, options)
    results = _results(intake)
    number = resolve(results, number, intake.reading)
    if results.method is None or (line := results.line(number)) is None:
        raise InputError(f"no line event names {number}, or there is no call to compare")
    return Records(Similar, map(Similar.of, comparing.similar(results, line)))


def rotations(
    calls: Input, lines: Input = (), *, alert_from: date | None = None, **options: Unpack[Options]
) -> Records[Rotation]:
    """Return the new lines of honest customers who only changed their number, oldest first.

    Each continues a line that has ended or fallen silent, and that owes nothing.
    """
    intake = _intake(calls, lines, options)
    _require_lines(intake)
    graph, ticks = read_graph(intake, intake.method, intake.start, alert_from)
    return Records(Rotation, find_rotations(graph, intake.method, ticks).pairs)


def load_settings(file: str | PathLike[str]) -> Options:
    """Read `method`, `reading` and `start` from a settings file, to pass on as `**settings`."""
    settings = Settings.load({}, Path(file), {})
    return {"method": settings.method, "reading": settings.reading, "start": settings.service.start}


def screen(
    lines: Input = (),
    *,
    device: str | None = None,
    name: str | None = None,
    address: str | None = None,
    identifiers: dict[str, str] | None = None,
    calls: Input = (),
    **options: Unpack[Options],
) -> Records[Match]:
    """Return the watched lines that may have been an applicant's, likeliest first.

    Give a `device`, some `identifiers`, or both a `name` and an `address`.
    """
    given = {"device": device, "name": name, "address": address, "identifiers": identifiers}
    applicant, intake = Applicant.of(given), _intake(calls, lines, options)
    _require_lines(intake)
    return Records(Match, screen_files(intake, applicant).answer.matches)


def check(calls: Input = (), lines: Input = (), **options: Unpack[Options]) -> Check:
    """Report how the input is read, and whether the detector could alert on it.

    Bad rows and bad files raise nothing here: they are part of the report.
    """
    intake = _intake(calls, lines, options)
    found = survey(intake, intake.method)
    return Check(found, conclude(found, intake.method, intake.reading))


def backtest(
    calls: Input,
    lines: Input = (),
    *,
    plan: lab.Plan | None = None,
    truth: Input | None = None,
    against: Method | None = None,
    **options: Unpack[Options],
) -> lab.Result:
    """Measure recall and false alerts on these calls, with fraud planted as `plan` says.

    Nothing is planted if `truth` is given. That is either a table of known pairs, with new_number,
    old_number and perhaps verdict, or "renumbered", which treats the lines' own changes of number
    as returns. `against` is a second method, which is tried on the same calls for comparison.
    """
    intake, plan = _intake(calls, lines, options), plan or lab.Plan()
    if truth is None:
        return lab.backtest(intake, intake.method, plan, against=against)
    _require_lines(intake)
    if isinstance(truth, str) and truth == lab.RENUMBERED:
        return lab.backtest(intake, intake.method, plan, lab.RENUMBERED, against=against)
    judged = (
        read_verdicts(one, intake.reading, plan.truth_columns) for one in _sources(truth, "truth")
    )
    return lab.backtest(intake, intake.method, plan, Verdicts.of_all(judged), against=against)


def _intake(calls: Input, lines: Input, options: Options) -> Intake:
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
    snapshots = map(Snapshot, _sources(options.get("snapshot", ()), "snapshot"))
    return Intake(
        _sources(calls, "calls"),
        [*_sources(lines, "lines"), *snapshots],
        options.get("reading") or Reading(),
        options.get("skip_bad", False),
        start=options.get("start"),
        method=options.get("method") or Method(),
        stops=True,
    )


def _sources(given: Input, what: str) -> list[Source]:
    several = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    paths = [fspath(one) for one in several if isinstance(one, str | PathLike)]
    tables = [one for one in several if not isinstance(one, str | PathLike)]
    names = (f"table {at} of {what}" for at in range(1, len(tables) + 1))
    return [*expand(paths, every_member=what != "truth"), *map(_frame, names, tables)]


def _frame(name: str, table: Table) -> Frame:
    if not hasattr(table, "__arrow_c_stream__"):
        kind = type(table).__name__
        raise InputError(f"{name} is a {kind}; give a path, or a pandas, Polars or Arrow table")
    try:
        return Frame(name, pa.table(table))
    except (pa.ArrowException, ValueError) as error:
        detail = "; ".join(map(str, error.args))
        raise InputError(f"{name}: {detail}. Give each column one name and one type") from None


def _require_lines(intake: Intake) -> None:
    if not intake.line_files:
        raise InputError("give the line events as `lines`, or a billing table as `snapshot`")


def _results(intake: Intake) -> Results:
    """Scan the input, or reuse the last scan if its files and settings have not changed."""
    key = _fingerprint(intake)
    if key is None or key not in _last_scan:
        _last_scan.clear()
        graph, closings = _closings(intake, None)
        results = Results.of_closings(graph, intake.method, graph.start, closings)
        if key is None:
            return results
        _last_scan[key] = results
    return _last_scan[key]


def _fingerprint(intake: Intake) -> Hashable | None:
    """Return a key that changes with the input, or None if that could change unnoticed."""
    files = []
    for source in (*intake.call_files, *intake.line_files):
        path = source.source if isinstance(source, Snapshot) else source
        if not isinstance(path, Path) or not path.is_file():
            return None
        status = path.stat()
        changed = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        files.append((isinstance(source, Snapshot), path.resolve(), changed))
    settings = intake.method.id, intake.reading.model_dump_json(), intake.reading.identifier_key
    return len(intake.call_files), tuple(files), settings, intake.start, intake.skip_bad


def _closings(intake: Intake, alert_from: date | None) -> tuple[MemoryGraph, Iterator[Closing]]:
    _require_lines(intake)
    graph, ticks = read_graph(intake, intake.method, intake.start, alert_from)
    return graph, close_all(graph, intake.method, ticks)
