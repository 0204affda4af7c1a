"""Pages about any line, whether or not it has a case."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from callprint.cases.explaining import signals_of, why_not
from callprint.cases.numbers import digits_of, known_number
from callprint.cases.people import describe, is_new_line
from callprint.console import screening
from callprint.console.backend import backend
from callprint.console.casework import lookups
from callprint.console.casework.listing import record_signals
from callprint.console.roles import needs
from callprint_detector.ticks import day_of

pages = Blueprint("lines", __name__)


@pages.get("/numbers")
@needs("viewer")
def ask() -> ResponseReturnValue:
    """Show the forms that look up a line and compare two. A number goes straight to its page."""
    if not (text := request.args.get("number", "").strip()):
        return render_template("ask.html", text="", found=[])
    if line := screening.line_behind(text):
        return redirect(url_for(".number", typed=line.number, on=describe(line).in_use_on))
    found, reading = lookups.find_lines(text), backend().reading
    if not found and (digits_of(text) or known_number(backend().results(), text, reading)):
        return redirect(url_for(".number", typed=text))
    number = known_number(backend().results(), text, reading) if found else None
    return render_template("ask.html", text=text, found=found, number=number)


@pages.get("/numbers/<path:typed>")
@needs("viewer")
def number(typed: str) -> str:
    """Show the lines of a number's person on a timeline, with their cases and verdicts."""
    results = backend().results()
    number, person = lookups.look_up(results, typed)
    line = results.line(number, person.line.connected if person.line else None)
    has_case = line and any(is_new_line(case.alert, line) for case in person.cases)
    signals = signals_of(results, line)
    record_signals(signals)
    dated = (time.date() for one in person.lines for time in (one.connected, one.cut) if time)
    return render_template(
        "number.html",
        signals=signals,
        number=number,
        person=person,
        why_not=None if has_case else why_not(results, number, line),
        today=max([day_of(results.closed), *dated]),
    )


@pages.get("/similar/<path:typed>")
@needs("viewer")
def similar(typed: str) -> str:
    """Show the lines that this one calls most like."""
    line, candidates = lookups.similar(backend().results(), typed)
    return render_template("similar.html", line=line, candidates=candidates)


@pages.get("/compare")
@needs("viewer")
def compare() -> str:
    """Show any two lines side by side, with the same pictures as a case has."""
    results = backend().results()
    found = lookups.compare(results, lookups.Pair.of(request.args))
    line = results.line(found.new.number, found.new.connected)
    cases = results.cases_naming([found.new.number])
    case = next((c for c in cases if line and is_new_line(c.alert, line)), None)
    reason = None if case else why_not(results, found.new.number, line)
    match = case.matches().get(found.old.key) if case else None
    revision = match.revision if match else None
    return render_template(
        "compare.html", comparison=found, case=case, revision=revision, why_not=reason
    )


@pages.post("/cases")
@needs("analyst")
def open_case() -> ResponseReturnValue:
    """Match two lines by hand, unless the later one's case has that pair already."""
    match, _ = lookups.open_case(backend().results(), lookups.Pair.of(request.form))
    return redirect(url_for("cases.case", case_id=match.id, revision=match.revision), 303)


@pages.get("/below-threshold")
@needs("viewer")
def below_threshold() -> str:
    """List the strongest matches that have no case. Each links to its comparison."""
    return render_template("below.html", findings=lookups.below_threshold(backend().results()))
