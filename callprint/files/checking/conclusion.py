"""A survey's conclusion: whether the detector can alert on these files, and what to do next."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from callprint.files.checking.facts import Survey
from callprint.files.checking.suggestion import suggested
from callprint.files.checking.warnings import MANY_REFUSED, none_called
from callprint_detector.method import Method
from callprint_ingest.parsing.reading import Reading


@dataclass(frozen=True)
class Conclusion:
    """Whether the detector can alert on the files."""

    status: Literal["ready", "not ready", "unusable"]
    # Problems stop every alert, and warnings may cost some. Each names its remedy.
    problems: list[str]
    warnings: list[str]
    next_step: str
    # The text of a callprint.toml, with the settings given and those that the findings call for.
    settings: str = ""


def conclude(found: Survey, method: Method, reading: Reading) -> Conclusion:
    """Judge a survey. Files are unusable if they give no call, or no line event, at all."""
    verdict = _verdict(found, method)
    details = [str(one["detail"]) for rows in found.refused.values() for one in rows.examples[:1]]
    said = [*verdict.problems, *verdict.warnings, *details]
    return replace(verdict, settings=suggested(said, method, reading))


def _verdict(found: Survey, method: Method) -> Conclusion:
    problems, warnings = list(_problems(found, method)), list(_warnings(found))
    of_calls = [file for file in found.files if file.kind == "calls"]
    of_lines = [file for file in found.files if file.kind != "calls"]
    if any(files and not any(file.read for file in files) for files in (of_calls, of_lines)):
        step = "Correct the files or the settings that read them, and check again."
        return Conclusion("unusable", [*_file_problems(found), *found.errors], found.doubts, step)
    if problems:
        return Conclusion("not ready", problems, warnings, "Put that right, and check again.")
    flags = sorted({f"--{file.kind} FILE" for file in of_lines})
    lines = " ".join(flags) or "--infer-lines"
    step = f"Run `callprint scan CALLS {lines}` with the same settings to see the alerts."
    return Conclusion("ready", [], warnings, step)


def _file_problems(found: Survey) -> Iterator[str]:
    for file in found.files:
        rows = file.refused + file.read
        if file.error:
            yield file.error
        elif file.refused > MANY_REFUSED * rows:
            yield (
                f"{file.path}: {'most' if file.refused > file.read else 'many'} rows are refused "
                f"({file.refused:,} of {rows:,}). Correct them or the settings that read them"
            )
        elif not any(other.read for other in found.files if other.kind == file.kind):
            yield f"{file.path}: has no records{' that --where keeps' if file.skipped else ''}"


def _problems(found: Survey, method: Method) -> Iterator[str]:
    yield from _file_problems(found)
    yield from found.errors
    calls, lines, controls = found.calls, found.lines, found.controls
    if not calls:
        yield "there are no calls. Name their files too: callprint check CALLS --lines FILE"
    elif not lines:
        if not found.errors:
            yield (
                "there are no line events. Give them with --lines FILE or --snapshot FILE, or "
                "guess them from the calls with --infer-lines --on-net PREFIX"
            )
    elif not lines.in_calls:
        if not found.errors:
            yield none_called(lines.example)
    elif not lines.established:
        yield (
            f"no line was connected by {calls.first}, so there is nobody to compare a new line "
            "with. List every existing subscriber as a `connected` event with its old date"
        )
    elif not lines.watched:
        yield "no line is cut for a watched reason. Add the cuts, or set --watch-reasons"
    elif not lines.new:
        yield (
            f"no line was connected after {calls.first} and by {calls.last}, so none is new. "
            "Add the new connections, or the calls that follow them"
        )
    elif not controls:
        yield (
            f"no new line can be tested: that takes {method.looks[0]} days of calls and "
            f"{method.min_contacts} contacts. Give more days of calls"
        )
    elif not controls.enough:
        yield (
            f"too few comparable lines: with {controls.controls:,}, no match, however good, can "
            "raise an alert. Give the calls and `connected` events of more long-standing "
            "subscribers"
        )


def _warnings(found: Survey) -> Iterator[str]:
    calls, lines = found.calls, found.lines
    yield from found.doubts
    if refused := sum(file.refused for file in found.files):
        yield f"rows refused: {refused:,}. --refused FILE lists them all"
    if skipped := sum(file.skipped for file in found.files):
        yield f"rows left out by the settings, or as deletions: {skipped:,}"
    for file in found.files:
        if not (file.read or file.refused or file.error or (file.layout and file.layout.left_out)):
            yield f"{file.path} has no records"
    if calls and calls.outside_span:
        yield f"calls dated outside the span, and not examined: {calls.outside_span:,}"
    if calls and calls.gaps:
        days = sum((gap.last - gap.first).days + 1 for gap in calls.gaps)
        yield f"days with few calls or none: {days:,}. Look for missing files"
    if found.controls and found.controls.too_quiet > 1 / 2:
        yield (
            f"{found.controls.too_quiet:.0%} of new lines have too few contacts to be matched. "
            "Run `callprint backtest` to see what would still be found"
        )
    if lines and lines.changed_nothing:
        yield (
            f"line events that change nothing: {sum(lines.changed_nothing.values()):,}, such as "
            f"{lines.changed_nothing_examples[0]}. Look for a missing event before it"
        )
    if lines and lines.inferred:
        yield "the lines are inferred, so an honest change of number alerts too"
