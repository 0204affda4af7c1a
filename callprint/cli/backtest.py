"""The command that measures the detector on a user's own calls."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from textwrap import fill
from typing import Any

import click

from callprint.cli.options import (
    Setting,
    call_files,
    command,
    intake_of,
    report_format,
    require_lines,
    require_writable,
    take_given,
)
from callprint.cli.spreading import dask_flags, dask_workers
from callprint.cli.terminal import bars, print_table, say
from callprint.lab import backtest as lab
from callprint.lab.backtest.plan import Costs
from callprint.lab.backtest.report import html, sections
from callprint.reports.outline import Notes, Section, Text
from callprint.settings.sources import Settings, flag_of, model_from_flags
from callprint_detector.errors import InputError
from callprint_detector.method import Method
from callprint_ingest.files.sources import expand
from callprint_ingest.files.truth import Verdicts, read_verdicts

_FLAGS = [
    Setting(name, info, "Money" if name in Costs.model_fields else "Backtest")
    for name, info in lab.Plan.model_fields.items()
]
_APPLY_TO_TRUTH = {
    "by",
    "every_null",
    "truth_columns",
    "truth_complete",
    "signals",
    *Costs.model_fields,
}
_WIDTH = 100


@command("method", "reading", "inference", "start", "skip_bad")
@call_files()
@click.option(
    "--truth",
    metavar="FILE",
    help="Judged cases, as new_number,old_number and perhaps verdict. Or the word renumbered, for "
    "the changes of number that your lines show.",
)
@click.option(
    "--against",
    metavar="SETTINGS",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A settings file with changes to try. Lists the cases that they gain and lose.",
)
@click.option(
    "--report",
    type=click.Path(dir_okay=False, readable=False, writable=True, path_type=Path),
    default="callprint-backtest.html",
    help="The HTML report to write.  [callprint-backtest.html]",
)
@report_format
@dask_flags
def backtest(
    settings: Settings,
    calls: Sequence[str],
    lines: Sequence[str],
    truth: str | None,
    against: Path | None,
    report: Path,
    form: str,
    workers: int | None,
    scheduler: str | None,
    **arguments: Any,
) -> None:
    """Measure recall and false alerts on your own calls.

    It plants returners, leavers and honest joiners in CALLS, or with --truth uses your judged
    cases. Planting works without --lines. The report has no phone number.
    """
    plan = model_from_flags(lab.Plan, take_given(arguments, _FLAGS))
    if truth:
        require_lines(settings, lines)
        if idle := sorted(plan.model_fields_set - _APPLY_TO_TRUTH):
            raise InputError(f"{flag_of(idle[0])} is for planting, and --truth plants nothing")
    elif plan.truth_complete or plan.truth_columns:
        raise InputError("--truth-complete and --truth-columns need --truth")
    is_renumbered = truth == lab.RENUMBERED
    if is_renumbered and (plan.truth_complete or plan.truth_columns):
        raise InputError("--truth-complete and --truth-columns are for a file, not for renumbered")
    intake = intake_of(settings, calls, lines)
    truth_files = expand([truth] if truth and not is_renumbered else [])
    require_writable(report, [*intake.call_files, *intake.line_files, *truth_files, against])
    other = _changed_method(settings, against) if against else None
    reading, columns = settings.reading, plan.truth_columns
    cases = Verdicts.of_all(read_verdicts(path, reading, columns) for path in truth_files)
    with dask_workers(workers, scheduler) as reader, bars() as track:
        result = lab.backtest(
            intake,
            settings.method,
            plan,
            lab.RENUMBERED if is_renumbered else cases if truth else None,
            track,
            reader,
            other,
        )
    report.write_text(html(result), "utf-8")
    if form == "json":
        print(json.dumps(asdict(result), indent=2))
    else:
        for section in sections(result):
            _print(section)
    say(f"Wrote {report}.")


def _changed_method(settings: Settings, file: Path) -> Method:
    """Return the present method with the changes that the file of --against makes."""
    other = Settings.load({}, file, {})
    for ours, theirs in ((settings.reading, other.reading), (settings.inference, other.inference)):
        for name in sorted(theirs.model_fields_set):
            if getattr(ours, name) != getattr(theirs, name):
                raise InputError(
                    f"{file} changes {flag_of(name)}, but both runs read the calls alike: "
                    "--against tries the method's settings only"
                )
    # The numbers that it ignores are spelt as the records' are.
    changed = Settings.load(settings.reading.model_dump(exclude_unset=True), file, {}).method
    given = settings.method.model_dump(exclude_unset=True) | changed.model_dump(exclude_unset=True)
    return model_from_flags(Method, given)


def _print(section: Section) -> None:
    if section.heading:
        print(f"\n\n{section.heading.upper()}")
    for part in section.parts:
        if isinstance(part, Text):
            words = f"Warning: {part.words}" if part.style == "warning" else part.words
            print(f"\n{fill(words, _WIDTH, break_on_hyphens=False)}")
        elif isinstance(part, Notes):
            print()
            for item in part.items:
                print(fill(f"- {item}", _WIDTH, subsequent_indent="  ", break_on_hyphens=False))
        elif part.rows:
            # Figures stand to the right, and words, whose header begins with <, to the left.
            first, *others = map(str.lower, part.headers)
            aligned = (one[1:] if one.startswith("<") else f">{one}" for one in others)
            print_table(part.rows, (first, *aligned), part.title)


backtest.params += _FLAGS
