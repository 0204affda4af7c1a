"""One case: its page, its verdicts, and going on to the next."""

import re
from dataclasses import replace
from decimal import Decimal

from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from callprint.cases import sentences
from callprint.cases.customers import for_customer
from callprint.cases.debts import read_debts
from callprint.cases.people import find_person
from callprint.cases.rings import find_ring
from callprint.console import audit
from callprint.console.backend import backend
from callprint.console.casework import judging
from callprint.console.casework.drafts import Draft, posted_draft
from callprint.console.casework.filters import Filters
from callprint.console.roles import may, needs
from callprint_cypher.cases.history import judged_together, seen_mark
from callprint_cypher.privacy import holds

pages = Blueprint("cases", __name__, url_prefix="/cases/<case_id>")


@pages.get("")
@needs("viewer")
def case(case_id: str) -> ResponseReturnValue:
    """Show a case, and claim it unless somebody else has. An id that it once had redirects here."""
    real_id, revision = backend().connection.value("cases/real_id", id=case_id)
    if real_id != case_id:
        return redirect(url_for(".case", case_id=real_id, revision=revision), 301)
    return case_page(case_id)


@pages.post("")
@needs("analyst")
def reopen_draft(case_id: str) -> str:
    """Show a case with the verdict or hold that was typed before a login. This saves nothing."""
    return case_page(case_id, posted_draft(), "You are logged in again.")


def case_page(
    case_id: str, draft: Draft | None = None, problem: str | None = None, *, told: bool = False
) -> str:
    """Render a case's page, with any unsaved `draft` in its forms and the `problem` that it met.

    A draft stays tied to the case as its author saw it, so that it cannot be saved over a change
    that they missed. `told` says that `problem` tells them of the change, and lifts that.
    """
    history, results = backend().case(case_id), backend().results()
    asked = draft.revision if draft and not told else request.args.get("revision", "")
    match = history.revision(int(asked) if asked.isdecimal() and len(asked) < 10 else None)
    # The page shows one pair of lines, as its latest revision has it.
    alert = history.matches().get(history.old_line(match), match)
    case_id, is_present = alert.id, alert is history.alert
    group = [one for one in backend().casebook.group(alert.group) if one.alert.id != case_id]
    together = judged_together(history, group) if is_present else []
    ring = find_ring(results, history, group)
    audit.record(
        "viewed case",
        cases=dict.fromkeys([case_id, *(one.alert.id for one in group), *ring.cases.values()]),
        # A signal is pruned in time, and then only its numbers show who saw it.
        numbers=[alert.new_number, alert.old_number] if history.only_signal else [],
    )
    claimed_by = backend().claims.of_others(g.visitor.claimant).get(case_id)
    if may("analyst") and not claimed_by:
        backend().claims.add(g.visitor.claimant, case_id)
    if draft is None or told or not draft.has_verdict:
        seen = {"revision": str(alert.revision), "seen": seen_mark(history, together)}
        draft = (draft or Draft(case_id))._replace(**seen)
    person = find_person(results, alert.new_number, alert.new_connected.date())
    ledger, lines = person.ledger, {line.key: line for line in person.lines}
    return render_template(
        "case.html",
        history=history,
        alert=alert,
        verdict=history.verdict_on(alert),
        other_matches=[one for one in history.matches().values() if one is not alert],
        new_line=person.line,
        totals=ledger.of_case(case_id),
        stands=ledger.stands(case_id),
        chain=[lines[key] for key in ledger.chains.get(case_id, ()) if key in lines],
        group=group,
        together=together,
        ring=sentences.ring(alert),
        people=ring,
        case_url=lambda other: url_for("cases.case", case_id=other),
        filters=Filters.of(request.args),
        draft=draft,
        problem=problem,
        claimed_by=claimed_by,
        hold=holds.holds(backend().connection).get(case_id),
    )


@pages.get("/verdicts")
@pages.get("/hold")
@needs("viewer")
def back_to_case(case_id: str) -> ResponseReturnValue:
    """Redirect to the case from a form's address, which a refused form leaves in the browser."""
    return redirect(url_for(".case", case_id=case_id, **Filters.of(request.args).arguments), 303)


@pages.post("/verdicts")
@needs("analyst")
def judge(case_id: str) -> ResponseReturnValue:
    """Save a verdict, and go on to the next case if the button was `next`.

    A verdict that cannot be saved is shown again.
    """
    filters, draft = Filters.of(request.args), posted_draft()
    if draft is None or not draft.verdict:
        abort(400, "Choose a verdict.")
    given = draft._asdict() | {
        "action": draft.action or None,
        "ticket": draft.ticket.strip() or None,
        "group": not draft.alone,
        "revision": draft.revision or None,
        "recovered": _amount(draft.recovered),
        "seen": request.form.get("seen"),
    }
    verdict, *others = judging.judge(case_id, judging.NewVerdict.model_validate(given))
    each = f", for each of the group's {len(others) + 1} cases" if others else ""
    flash(f"Recorded: {sentences.JUDGEMENTS[verdict.verdict].lower()}{each}.", f"{case_id}/verdict")
    if verdict.recovered:
        _say_what_counts(case_id, verdict.recovered)
    if "next" in request.form:
        return _go_on(case_id, filters)
    history = backend().case(case_id)
    judged, arguments = history.revision(verdict.revision), filters.arguments
    if history.old_line(judged) != history.old_line(history.alert):
        arguments["revision"] = judged.revision
    return redirect(url_for(".case", case_id=case_id, **arguments), 303)


def _say_what_counts(case_id: str, typed: Decimal) -> None:
    """Tell the analyst if the ledger counts another amount as recovered than the one typed."""
    ledger = read_debts(backend().results(), [backend().case(case_id).alert.new_number])
    totals = ledger.of_case(case_id)
    counted = totals.recovered if totals else Decimal()
    if counted != typed:
        flash(
            f"{sentences.money(counted)} counts as recovered, and not {sentences.money(typed)}: an "
            "amount counts once, within the debt found, and billing's figure comes first.",
            case_id,
        )


@pages.get("/leave")
@needs("viewer")
def leave(case_id: str) -> ResponseReturnValue:
    """Go back to the list, and free the case for others."""
    backend().claims.release(g.visitor.claimant, case_id)
    return redirect(url_for("queue.queue", **Filters.of(request.args).arguments), 303)


@pages.get("/next")
@needs("analyst")
def skip(case_id: str) -> ResponseReturnValue:
    """Go on to the next case, and leave this one unjudged."""
    return _go_on(case_id, Filters.of(request.args))


def _go_on(case_id: str, filters: Filters) -> ResponseReturnValue:
    """Claim and open the next free case below this one, so that a skipped case stays behind."""
    selection = filters.selection(grouped=True)
    if filters.shown in ("open", "all"):
        selection = replace(selection, verdicts=("none",), cleared=False)
    backend().claims.release(g.visitor.claimant, case_id)
    after = backend().casebook.place(case_id, filters.sort)
    if found := backend().claims.take_next(g.visitor.claimant, selection, after):
        return redirect(url_for(".case", case_id=found, **filters.arguments), 303)
    flash("No case further down this list is free.", "")
    return redirect(url_for("queue.queue", **filters.arguments), 303)


def _amount(typed: str) -> str | None:
    """Turn a typed amount into plain digits. "1,200" and "1.200" are refused as ambiguous."""
    if not (amount := typed.replace(" ", "")):
        return None
    if re.fullmatch(r"\d+([.,]\d\d?)?", amount):
        return amount.replace(",", ".")
    if re.fullmatch(r"\d{1,3}(,\d{3})+\.\d\d?", amount):
        return amount.replace(",", "")
    abort(400, "Write the amount recovered as 1200 or 1200.50.")


@pages.get("/for-the-customer")
@needs("viewer")
def customer(case_id: str) -> str:
    """Show the explanation for the customer, to print or copy. It names nobody else."""
    history = backend().case(case_id)
    audit.record("read the customer's explanation", cases=[history.alert.id])
    return render_template("customer.html", alert=history.alert, paragraphs=for_customer(history))
