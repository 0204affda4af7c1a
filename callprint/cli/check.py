"""The command that checks files. It is the first thing that a new user runs."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from textwrap import shorten

import click

from callprint.cases.tables import csv_line
from callprint.cli.options import call_files, command, intake_of, report_format, require_writable
from callprint.cli.spreading import dask_flags, dask_workers
from callprint.cli.terminal import bars, print_table, printable
from callprint.files.checking.conclusion import Conclusion, conclude
from callprint.files.checking.facts import Busy, CallFacts, Controls, File, LineFacts, Survey
from callprint.files.checking.survey import survey
from callprint.files.intake import Intake
from callprint.health import by_circle
from callprint.settings import Settings
from callprint_detector.errors import InputError
from callprint_ingest.parsing.batches import Refusal

# The most rows of a list that a table shows. The JSON has them all.
_MOST_ROWS = 20
_HEADLINES = {
    "ready": "Ready: the detector can alert on these files.",
    "not ready": "Not ready:",
    "unusable": "These files cannot be used:",
}


@command("method", "reading", "inference", "start")
@call_files(required=False)
@click.option(
    "--refused",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write every refused row's file, line and cause here, as CSV.",
)
@report_format
@dask_flags
def check(
    settings: Settings,
    calls: Sequence[str],
    lines: Sequence[str],
    refused: Path | None,
    form: str,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Show how files are read, and whether the detector can alert on them.

    CALLS are files, folders, globs or URLs; line events among them are recognised. It needs no
    server, and exits 2 only if the files given for calls, or for lines, yield no record.
    """
    if not calls and not lines:
        raise click.UsageError("give files of calls, or --lines FILE, or both")
    intake = intake_of(settings, calls, lines)
    with ExitStack() as resources:
        if refused:
            _list_refusals(intake, refused, resources)
        running = resources.enter_context(dask_workers(workers, scheduler))
        track = resources.enter_context(bars())
        found = survey(intake, settings.method, track, running)
    verdict = conclude(found, settings.method, settings.reading)
    if form == "json":
        print(json.dumps(asdict(found) | {"verdict": asdict(verdict)}, indent=2, default=str))
    else:
        _print(found, verdict)
    if verdict.status == "unusable":
        sys.stdout.flush()
        raise InputError(verdict.problems[0])


def _list_refusals(intake: Intake, path: Path, resources: ExitStack) -> None:
    """Have the intake write every row that it refuses to `path`, as CSV."""
    require_writable(path, [*intake.call_files, *intake.line_files], "--refused")
    try:
        file = resources.enter_context(
            path.open("w", encoding="utf-8", errors="replace", newline="")
        )
    except OSError as error:
        raise InputError(f"--refused {path}: {error.strerror}") from None
    file.write(csv_line(("file", "line", "cause", "detail")))

    def write(refusal: Refusal) -> None:
        file.write(csv_line(refusal))

    intake.on_refusal = write


def _print(found: Survey, verdict: Conclusion) -> None:
    print_table(_file_rows(found.files), title="Files")
    if found.refused:
        print_table(_refused_rows(found), ("cause", ">rows", "such as"), "Refused")
    if found.calls:
        print_table(_call_rows(found.calls), title="Calls")
        busiest = (
            (b.number, f"{b.calls:,}", f"{b.contacts:,}", _standing(b)) for b in found.calls.busiest
        )
        print_table(busiest, ("number", ">calls", ">recent contacts", ""), "Busiest numbers")
    if found.lines:
        print_table(
            _line_rows(found.lines), title="Lines, inferred" if found.lines.inferred else "Lines"
        )
    if found.controls:
        print_table(
            _control_rows(found.controls), title=f"Comparable lines on {found.controls.day}"
        )
    print()
    for warning in verdict.warnings:
        print(printable(f"Note: {warning}."))
    print(_HEADLINES[verdict.status])
    for problem in verdict.problems:
        print(printable(f"  - {problem}."))
    print(f"Next: {verdict.next_step}")
    if verdict.settings:
        print("\n# callprint.toml", *map(printable, verdict.settings.splitlines()), sep="\n")


def _refused_rows(found: Survey) -> Iterator[tuple[str, str, str]]:
    for cause, refused in found.refused.items():
        for at, example in enumerate(refused.examples):
            where = "{file}, line {line}: {detail}".format(**example)
            yield (cause, f"{refused.count:,}", where) if at == 0 else ("", "", where)


def _standing(number: Busy) -> str:
    if number.ignored:
        return "ignored"
    return "hub" if number.hub else ""


def _file_rows(files: Sequence[File]) -> Iterator[tuple[str, str]]:
    """Describe each file. Those that are read alike, as a folder of days is, are shown once."""
    alike: dict[str, list[File]] = {}
    for file in files:
        alike.setdefault(repr((file.kind, file.layout, file.error)), []).append(file)
    for group in alike.values():
        file = group[0]
        more = f" and {len(group) - 1:,} more" if len(group) > 1 else ""
        yield file.kind, f"{file.path}{more}"
        if layout := file.layout:
            form = (
                layout.format,
                layout.delimiter and f"split at {layout.delimiter!r}",
                layout.header_line and f"header on line {layout.header_line}",
            )
            yield "  format", ", ".join(str(part) for part in form if part)
            if layout.columns:
                yield "  columns", ", ".join(f"{k}={v}" for k, v in layout.columns.items())
            if layout.unread:
                yield "  not read", shorten(", ".join(layout.unread), 200)
            if layout.time_format:
                yield "  times", layout.time_format
        read, refused = sum(f.read for f in group), sum(f.refused for f in group)
        stopped = "; stopped by an error" if file.error else ""
        skipped = sum(file.skipped for file in group)
        left_out = f", {skipped:,} left out" if skipped else ""
        yield "  rows", f"{read:,} read, {refused:,} refused{left_out}{stopped}"


def _call_rows(calls: CallFacts) -> Iterator[tuple[str, str]]:
    yield "span", f"{calls.first} to {calls.last} (UTC), {calls.days:,} days"
    yield "calls", f"{calls.count:,}; {calls.median_a_day:,} on the median day"
    yield "withheld or to self", f"{calls.without_contact:,}"
    yield "numbers", f"{calls.numbers:,}; hubs among them: {calls.hubs:,}"
    gaps = [
        (f"{gap.first}: " if gap.last == gap.first else f"{gap.first} to {gap.last}: ")
        + (f"only {gap.calls:,} calls" if gap.calls else "no calls")
        for gap in calls.gaps
    ]
    yield from _listed("gaps", gaps)
    yield from _listed("sources", [f"{name}: {count:,}" for name, count in calls.sources.items()])


def _line_rows(lines: LineFacts) -> Iterator[tuple[str, str]]:
    yield "events", f"{lines.events:,}, from {lines.first} to {lines.last} (UTC)"
    yield from ((state, f"{count:,}") for state, count in lines.states.items())
    yield "cut and watched", f"{lines.watched:,}"
    yield "changes of number", f"{lines.changes_of_number:,}"
    idle = [f"{kind}: {count:,}" for kind, count in lines.changed_nothing.items()]
    yield from _listed("events that change nothing", idle)
    if lines.in_calls is not None:
        yield "established", f"{lines.established:,}"
        yield "new in the span", f"{lines.new:,}"
        yield "seen in calls", f"{lines.in_calls:,} of {lines.numbers:,} numbers"
    codes = [f"{code!r}: {count:,}" for code, count in lines.unknown_reasons.items()]
    yield from _listed("unknown reasons", codes)


def _control_rows(controls: Controls) -> Iterator[tuple[str, str]]:
    yield "new lines tested", f"{controls.tested:,}"
    yield (
        "comparable lines",
        f"{controls.controls:,}, which is {'enough' if controls.enough else 'too few'}",
    )
    if controls.enough:
        yield "best matches needed at once", f"{controls.lines_needed:,}"
    yield "new lines too quiet to match", f"{controls.too_quiet:.0%}"
    yield "estimated recall", f"{controls.recall:.0%}, on contacts and the clues seen that day"
    yield "recall by circle", by_circle(controls.recall_by_circle)


def _listed(label: str, items: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Give a table's rows for a list, with the label beside the first item only."""
    shown = list(items[:_MOST_ROWS]) or ["none"]
    if len(items) > _MOST_ROWS:
        shown.append(f"and {len(items) - _MOST_ROWS:,} more")
    yield from ((label if at == 0 else "", item) for at, item in enumerate(shown))
