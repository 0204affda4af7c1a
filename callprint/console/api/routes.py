"""The routes of the JSON API, which docs/api.md describes.

Leads are given only to those who ask for them. Each view's docstring is also its description in
OpenAPI.
"""

import json

from flask import Blueprint, Response, abort, current_app, request
from pydantic_core import to_json

from callprint.cases import sentences
from callprint.cases.customers import for_customer
from callprint.cases.debts import read_debts
from callprint.cases.explaining import explain
from callprint.cases.people import PersonLine, with_money
from callprint.cases.screening import Applicant, Screening
from callprint.console import audit, screening
from callprint.console.api import answers
from callprint.console.api.contract import check_request, gives, openapi
from callprint.console.api.polling import Polling, read_changes
from callprint.console.backend import backend
from callprint.console.casework import judging, lookups
from callprint.console.casework.filters import Filters
from callprint.console.casework.listing import debts_of, read_page, read_signals, record_signals
from callprint.console.figures.dealers import read_dealers
from callprint.console.figures.overview import Overview, read_overview
from callprint.console.figures.turnover import Turnover, read_turnover
from callprint.console.pages.audit import Search, read_entries
from callprint.console.roles import needs
from callprint_cypher.cases.history import judged_together, seen_mark
from callprint_cypher.store.accepted import accepted
from callprint_detector.cases.verdicts import Verdict
from callprint_detector.ticks import day_of

api = Blueprint("api", __name__, url_prefix="/api/v1")
api.before_request(check_request)


def _json(value: object, status: int = 200) -> Response:
    return Response(to_json(value), status, mimetype="application/json")


def _filters() -> Filters:
    return Filters.of(request.args, sort="strength", leads=False, by_hand=False)


@api.get("/cases")
@needs("viewer")
@gives(answers.CASES, Filters)
def cases() -> Response:
    """List one page of the queue, with the `after` that gives the next."""
    page = read_page(_filters())
    ledger = debts_of(page.entries)
    listed = []
    for entry in page.entries:
        totals = ledger.of_case(entry.alert.id)
        listed.append(
            {
                "alert": entry.alert,
                "opened": day_of(entry.opened),
                "verdict": entry.verdict,
                "recovered": totals.recovered if totals and totals.recovered else None,
                "totals": totals,
                "action": entry.action,
                "ticket": entry.ticket,
            }
        )
    return _json({"cases": listed, "after": page.after, "count": sum(page.counts.values())})


@api.get("/cases/<case_id>")
@needs("viewer")
@gives(answers.CASE, answers.BY_HAND)
def case(case_id: str) -> Response:
    """Give one case, with its revisions, verdicts and money."""
    history = backend().case(case_id)
    if history.only_signal:
        abort(404, "There is no such case. Its line has only a signal.")
    # The id that was asked for may be one that the case had before.
    case_id = history.alert.id
    audit.record("viewed case", cases=[case_id])
    together = judged_together(history, backend().casebook.group(history.alert.group))
    ledger = read_debts(backend().results(), [history.alert.new_number])
    # Revisions of these two tiers are left out unless asked for, or the case has that tier now.
    asked = {"lead": _filters().leads, "by_hand": _filters().by_hand, history.last_tier: True}
    return _json(
        {
            "sentence": sentences.sentence(history.alert),
            "revisions": [alert for alert in history.revisions if asked.get(alert.tier, True)],
            "verdicts": [one.verdict for one in history.verdicts],
            "verdict": history.current,
            "seen": seen_mark(history, together),
            "group": [one.alert.id for one in together],
            "totals": ledger.of_case(case_id),
            "action": history.action,
            "ticket": history.ticket,
        }
    )


@api.get("/cases/<case_id>/for-the-customer")
@needs("viewer")
@gives(answers.CUSTOMER)
def customer(case_id: str) -> Response:
    """Explain a case in words for its customer, which name nobody else."""
    history = backend().case(case_id)
    audit.record("read the customer's explanation", cases=[history.alert.id])
    return _json({"number": history.alert.new_number, "paragraphs": for_customer(history)})


@api.post("/cases/<case_id>/verdicts")
@needs("analyst")
@gives(Verdict, body=judging.NewVerdict, statuses=[201])
def judge(case_id: str) -> Response:
    """Record a verdict on a case. Answers 201 with the verdict as it is stored."""
    verdict, *_ = judging.judge(case_id, judging.NewVerdict.model_validate_json(request.data))
    return _json(verdict, 201)


@api.post("/cases")
@needs("analyst")
@gives(answers.OPENED, body=lookups.Pair, statuses=[200, 201])
def open_case() -> Response:
    """Match two lines by hand. Answers 201, or 200 if the new line's case had that pair already."""
    pair = lookups.Pair.model_validate_json(request.data)
    match, opened = lookups.open_case(backend().results(), pair)
    return _json({"id": match.id, "revision": match.revision}, 201 if opened else 200)


@api.get("/below-threshold")
@needs("viewer")
@gives(answers.BELOW)
def below_threshold() -> Response:
    """List the strongest matches with watched lines that have no case."""
    matches = [
        {
            "new_number": finding.new.number,
            "old_number": finding.old.number,
            "overlap": finding.suspect.overlap,
            "score": finding.suspect.score,
            "p_value": finding.p_value,
            "q_value": finding.q_value,
            "chance": finding.chance,
        }
        for finding in lookups.below_threshold(backend().results())
    ]
    return _json({"guaranteed": False, "matches": matches})


@api.get("/numbers/<path:number>")
@needs("viewer")
@gives(answers.NUMBER, answers.ON)
def number(number: str) -> Response:
    """Give a number's cases or the reason why it has none, and its person's lines."""
    results = backend().results()
    number, person = lookups.look_up(results, number)
    found = explain(results, number, leads=_filters().leads, on=lookups.day_asked())
    record_signals(found.signals)
    verdicts = {case.alert.id: case.current for case in person.cases if case.current}
    money = {"totals": person.totals, "owed": person.owed}
    return _json(vars(found) | {"lines": person.lines, "verdicts": verdicts} | money)


@api.get("/lines")
@needs("viewer")
@gives(answers.LINES, answers.SEARCH)
def lines() -> Response:
    """Find the lines whose account, name or handset is `search`."""
    found = lookups.find_lines(request.args.get("search", "").strip())
    return _json({"lines": [vars(line) | {"matched": trait} for line, trait in found]})


@api.get("/similar/<path:number>")
@needs("viewer")
@gives(answers.SIMILAR, answers.ON)
def similar(number: str) -> Response:
    """List the lines that this number's line calls most like."""
    line, candidates = lookups.similar(backend().results(), number)
    return _json({"guaranteed": False, "line": line, "candidates": candidates})


@api.get("/compare")
@needs("viewer")
@gives(answers.COMPARED, lookups.Pair)
def compare() -> Response:
    """Compare any two lines, and list the contacts that they share."""
    found = lookups.compare(backend().results(), lookups.Pair.of(request.args))
    return _json({"guaranteed": False, **vars(found)})


@api.get("/overview")
@needs("viewer")
@gives(Overview)
def overview() -> Response:
    """Give the figures of the overview page."""
    return _json(read_overview(backend()))


@api.get("/dealers")
@needs("viewer")
@gives(answers.DEALERS, answers.DAYS)
def dealers() -> Response:
    """Rank the dealers by returners per hundred activations."""
    days, (ranked, _) = read_dealers()
    return _json({"days": days, "dealers": ranked})


@api.get("/rotations")
@needs("viewer")
@gives(Turnover, answers.MONTH)
def rotations() -> Response:
    """Give true gross adds and true churn by month, and by dealer in one month or in all."""
    return _json(read_turnover(backend(), request.args.get("month")))


@api.get("/audit")
@needs("admin")
@gives(answers.AUDIT, Search)
def audit_log() -> Response:
    """List one page of the audit log, newest first."""
    _, entries, before = read_entries()
    return _json({"entries": entries, "before": before})


@api.get("/signals")
@needs("viewer")
@gives(answers.SIGNALS)
def signals() -> Response:
    """List the provisional matches that no closing has yet confirmed or cleared."""
    found = read_signals(Filters())
    record_signals(found)
    return _json({"guaranteed": False, "signals": found})


@api.post("/screen")
@needs("screener")
@gives(Screening, body=Applicant)
def screen() -> Response:
    """Find the watched lines that may have been an applicant's. The answer names nobody."""
    return _json(screening.screen(request.get_json(silent=True)))


@api.get("/references/<reference>")
@needs("viewer")
@gives(PersonLine)
def referenced(reference: str) -> Response:
    """Give the line that a screening's reference stands for."""
    line = screening.line_behind(reference) or abort(404, "No screening on record gave that.")
    return _json(with_money(backend().results(), [line])[0])


@api.get("/changes")
@needs("viewer")
@gives(answers.CHANGES, Polling)
def changes() -> Response:
    """List revisions and verdicts in the order stored, with the `after` to pass next time."""
    return _json(read_changes(Polling.model_validate(request.args.to_dict())))


@api.get("/settings/<settings_id>")
@needs("viewer")
@gives(answers.SETTINGS)
def settings(settings_id: str) -> Response:
    """Give the values of the method settings that raised a case."""
    found = (one for one in accepted(backend().connection) if one.settings_id == settings_id)
    one = next(found, None) or abort(404, "The store has no record of these settings.")
    first_day, values = day_of(one.first_tick), json.loads(one.values)
    return _json({"settings_id": settings_id, "first_day": first_day, "values": values})


@api.get("/openapi.json")
@needs("screener")
@gives(dict)
def description() -> Response:
    """Give this description of the API."""
    return _json(openapi(current_app))
