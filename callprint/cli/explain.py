"""Commands that ask about one line, of the store or of files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from textwrap import fill

import click
from pydantic_core import to_json

from callprint.cases import comparing, explaining, sentences
from callprint.cases.customers import for_customer
from callprint.cases.debts import DebtLedger, read_debts
from callprint.cases.graphs import graphml
from callprint.cases.numbers import resolve
from callprint.cases.people import PersonLine, is_new_line, with_money
from callprint.cases.results import Results
from callprint.cases.zone import local_date
from callprint.cli.options import (
    command,
    intake_of,
    line_options,
    or_local_servers,
    report_format,
    require_lines,
    settings_flagged,
)
from callprint.cli.terminal import bars, print_table, printable
from callprint.files import scanning
from callprint.settings import Settings
from callprint_cypher.cases.history import CaseHistory
from callprint_cypher.connection import Connection
from callprint_cypher.console.audit import record_command
from callprint_cypher.store.state import Store
from callprint_detector.cases.alerts import Likeness, SharedContact
from callprint_detector.errors import InputError
from callprint_detector.method import Method

_MOST_CONTACTS = 15
_SETTINGS = ("method", "reading", "inference", "start", "alert_from", "skip_bad", "neo4j")


def _or_files(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options that make a command ask files in place of the store."""
    calls = click.option(
        "--calls",
        multiple=True,
        metavar="FILES",
        help="Ask these calls and not the store: a file, folder or quoted glob. May be repeated.",
    )
    return calls(line_options(function))


@command(*_SETTINGS)
@click.argument("number")
@click.argument("more", nargs=-1, metavar="")
@_or_files
@click.option(
    "--customer", is_flag=True, help="Say only what the line's customer may be told of its case."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json", "graphml"]),
    default="table",
    help="With graphml, the cases and those of their ring, as a graph for Gephi.  [table]",
)
def explain(
    settings: Settings,
    number: str,
    more: Sequence[str],
    calls: Sequence[str],
    lines: Sequence[str],
    customer: bool,
    form: str,
) -> None:
    """Say why NUMBER's line has a case, or why it has none."""
    with _results(settings, calls, more, lines) as (results, record):
        number = resolve(results, number, settings.reading)
        record("looked up a number", numbers=[number])
        found, line = explaining.explain(results, number), results.line(number)
        cases, ledger = explaining.cases_of(results, number, line), read_debts(results, [number])
        ring = [contact for case in cases for contact in sentences.ring(case.alert)]
        friends = results.cases_naming(ring) if ring and form == "graphml" else []
    # The number's earlier owners, and cases with this as the old line, are other people's business.
    own = [case for case in cases if line and is_new_line(case.alert, line)]
    if customer:
        said = for_customer(own[0]) if own else [f"No case has been raised about {number}."]
        if form == "json":
            _print_json({"number": number, "paragraphs": said})
        else:
            print("\n\n".join(fill(printable(paragraph), 100) for paragraph in said))
    elif form == "json":
        _print_json(found)
    elif form == "graphml":
        print(graphml(case.alert for case in (*cases, *friends)))
    else:
        if found.why_not and not own:
            _paragraph(f"{found.number} has no case as a new line. {found.why_not}")
        for signal in found.signals:
            _paragraph(explaining.signal_sentence(signal))
        for case in cases:
            _print_case(case, ledger)


@command(*_SETTINGS)
@click.argument("number")
@click.argument("more", nargs=-1, metavar="")
@click.option("--with", "other", metavar="NUMBER", help="Compare it with this one line.")
@click.option(
    "--afresh", is_flag=True, help="With --with: read the calls, though a case has figures."
)
@_or_files
@report_format
def similar(
    settings: Settings,
    number: str,
    more: Sequence[str],
    other: str | None,
    afresh: bool,
    calls: Sequence[str],
    lines: Sequence[str],
    form: str,
) -> None:
    """List the lines that NUMBER's line calls most like, or compare it with one.

    This is no test, and carries no guarantee: every line calls most like somebody.
    """
    reading = settings.reading
    with _results(settings, calls, more, lines) as (results, record):
        number = resolve(results, number, reading)
        other = other and resolve(results, other, reading)
        if other:
            record("compared lines", numbers=[number, other])
        else:
            record("asked whom a line calls like", numbers=[number])
        if results.method is None:
            raise InputError("no day has been closed yet, so nothing can be compared")
        if (line := results.line(number)) is None:
            raise InputError(f"no line event names {number}")
        if other is None:
            _print_similar(with_money(results, [line])[0], comparing.similar(results, line), form)
        elif second := comparing.counterpart(results, line, other):
            _print_comparison(comparing.compare(results, line, second, afresh=afresh), form)
        else:
            raise InputError(f"{other} has no line to compare with")


@contextmanager
def _results(
    settings: Settings, calls: Sequence[str], more: Sequence[str], lines: Sequence[str]
) -> Iterator[tuple[Results, Callable[..., None]]]:
    """Yield the results of the store or of a scan, and a function that audits a question.

    Files have no audit log, so for them the function does nothing. `more` are the further files of
    calls that a shell makes of `--calls *.csv`.
    """
    if calls:
        require_lines(settings, lines)
        method, service = settings.method, settings.service
        with bars() as track:
            intake = intake_of(settings, [*calls, *more], lines)
            graph, ticks = scanning.read_graph(
                intake, method, service.start, service.alert_from, track
            )
            closings = scanning.close_all(graph, method, ticks, track)
            results = Results.of_closings(graph, method, graph.start, closings)
        yield results, lambda *_, **__: None
        return
    if more:
        raise click.UsageError("give one NUMBER, in quotes if it has spaces")
    if lines or Method.model_fields.keys() & settings_flagged():
        raise click.UsageError("--lines and the method's settings need --calls FILES")
    with Connection(or_local_servers(settings).neo4j) as connection:
        yield Results.of_store(Store(connection)), partial(record_command, connection)


def _print_case(case: CaseHistory, ledger: DebtLedger) -> None:
    alert = case.alert
    print()
    _paragraph(f"{alert.new_number}: {sentences.sentence(alert)}")
    for caution in (*sentences.cautions(alert), sentences.runner_up(alert)):
        _paragraph(caution)
    test = f"p {alert.p_value:.2g} and q {alert.q_value:.2g}, of {alert.family_size:,} tests"
    cut = f", cut for {alert.old_reason or 'no stated reason'}"
    known = {
        "Tier": f"{alert.tier}, raised on {sentences.day(alert.raised)}",
        "Chance": None if alert.chance is None else sentences.chance(alert.chance),
        "New line": f"{alert.new_number}, connected on {sentences.day(alert.new_connected)}",
        "Sold by": alert.dealer,
        "New line owes": None if alert.new_debt is None else sentences.money(alert.new_debt),
        "Old line": alert.old_number + cut if getattr(alert, "was_cut", True) else alert.old_number,
        "Test": None if case.by_hand else test,
    }
    facts = [(label, text) for label, text in known.items() if text] + _likeness(alert.likeness)
    for one in case.verdicts:
        old, verdict = case.revision(one.revision).old_number, one.verdict
        words = f"{sentences.JUDGEMENTS[verdict.verdict]}, by {verdict.analyst}"
        earlier = f", of the earlier match with {old}" if old != alert.old_number else ""
        facts.append(("Verdict", f"{words} on {sentences.minute(one.effective)}{earlier}"))
    if case.action:
        facts.append(("Action", sentences.MEASURES[case.action]))
    if case.ticket:
        facts.append(("Ticket", case.ticket))
    if totals := ledger.of_case(alert.id):
        facts += [
            (f"Debt {name}", sentences.money(amount)) for name, amount in vars(totals).items()
        ]
    print_table(facts, title=f"Case {alert.id}")
    if steps := sentences.chance_steps(alert):
        rows = [(step.evidence, step.effect, sentences.chance(step.chance)) for step in steps]
        print_table(rows, ("evidence", ">effect", ">chance"), "What made the chance")
        for step in steps:
            if step.note:
                _paragraph(f"{step.evidence}: {step.note[0].lower()}{step.note[1:]}")
    chain = ledger.chains.get(alert.id, ())
    if len(chain) > 1:
        links = []
        for line in chain:
            debt = ledger.debts.get(line)
            found, outstanding = (debt.found, debt.outstanding) if debt else (None, None)
            links.append((line.number, sentences.money(found), sentences.money(outstanding)))
        print_table(links, ("line", ">found", ">outstanding"), "The person's earlier lines")
    _print_contacts(alert.evidence)


def _print_similar(line: PersonLine, candidates: Sequence[comparing.Candidate], form: str) -> None:
    if form == "json":
        _print_json({"guaranteed": False, "line": line, "candidates": candidates})
    elif not candidates:
        _paragraph(f"No other line shares enough of the stored contacts of {line.number}.")
    else:
        rows = [
            (
                one.line.number,
                f"{one.score:.2f}",
                one.overlap,
                one.line.state,
                local_date(one.line.cut) if one.line.cut else "",
                ", ".join(one.line.reasons),
            )
            for one in candidates
        ]
        title = f"{line.number} calls most like these. This is no test, and has no guarantee."
        print_table(rows, ("line", ">score", ">shared", "now", "cut", "for"), title)


def _print_comparison(found: comparing.SideBySide, form: str) -> None:
    if form == "json":
        _print_json({"guaranteed": False, **vars(found)})
        return
    _paragraph(f"{found.sentence} This is no test, and has no guarantee.")
    if found.as_in_case:
        _paragraph(
            f"These are the figures of case {found.case_id}. --afresh reads the calls again."
        )
    if found.likeness:
        print_table(_likeness(found.likeness), title="Likeness")
    _print_contacts(found.evidence)


def _likeness(traits: Sequence[Likeness]) -> list[tuple[str, str]]:
    return [(one.field.title(), f"{one.verdict}: {one.new!r}, was {one.old!r}") for one in traits]


def _print_contacts(evidence: Sequence[SharedContact]) -> None:
    contacts = [
        (s.contact, f"{s.share:.0%}", len(s.old_days), len(s.new_days), s.old_contact or "")
        for s in evidence[:_MOST_CONTACTS]
    ]
    if contacts:
        headers = ("contact", ">share", ">days with old", ">days with new", "changed number from")
        print_table(contacts, headers, f"Shared contacts ({len(contacts)} of {len(evidence)})")


def _print_json(value: object) -> None:
    print(to_json(value, indent=2).decode())


def _paragraph(words: str) -> None:
    print(fill(printable(words), 100))
