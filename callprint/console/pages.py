"""The console's pages."""

from collections import Counter
from collections.abc import Iterator
from datetime import date

from flask import Blueprint, Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from callprint.cases import sentences
from callprint.cases.explaining import explain
from callprint.cases.tables import CSV_COLUMNS, csv_cells, csv_line
from callprint.console import pictures
from callprint.console.access import note
from callprint.console.desk import Opinion, Query, desk
from callprint.console.overview import is_open, read_overview
from callprint.reports.charts import Axis, bars
from callprint.service.status import health_rows, sections
from cypher.cases.casebook import Selection

pages = Blueprint("pages", __name__)
_AGES = ((3, "≤ 3"), (7, "4–7"), (14, "8–14"), (28, "15–28"), (10**6, "29+"))


@pages.get("/")
def queue() -> str:
    query, tallies = Query.of(request.args), desk().casebook.tallies()
    page, number = desk().page(query), desk().selection(query).number
    waiting = Counter[str]()
    for tally in filter(is_open, tallies):
        waiting[tally.tier] += tally.cases
    unfound = number and not page.entries and not query.after
    known = unfound and desk().store.has_number(number or "")
    if known:
        note("asked why a number has no case")
    return render_template(
        "queue.html",
        query=query,
        filters=query.model_dump(exclude_defaults=True, exclude={"after"}),
        page=page,
        waiting=waiting,
        reasons=sorted({tally.reason for tally in tallies}),
        today=desk().store.state().closed + 1,
        why_not=explain(desk().store, number or "").why_not if known else None,
    )


@pages.get("/cases.csv")
def export() -> Response:
    entries = desk().casebook.entries(desk().selection(Query.of(request.args)))
    note("exported cases")

    def lines() -> Iterator[str]:
        # The mark tells a spreadsheet that the file is UTF-8.
        yield "\ufeff" + csv_line([*CSV_COLUMNS, "verdict"])
        for entry in entries:
            yield csv_line([*csv_cells(entry.alert), entry.verdict], keep_numbers=False)

    attached = {"Content-Disposition": "attachment; filename=cases.csv"}
    return Response(lines(), mimetype="text/csv", headers=attached)


@pages.get("/cases/<case_id>")
def case(case_id: str) -> str:
    revisions, verdicts = desk().case(case_id)
    alert = revisions[-1]
    ring = sentences.ring(alert)
    members = {other.new_number: other for other in desk().casebook.naming(list(ring))}
    return render_template(
        "case.html",
        alert=alert,
        revisions=revisions,
        verdicts=verdicts,
        ring=[(new, old, members.get(new)) for new, old in ring.items()],
        pictures=pictures,
    )


@pages.post("/cases/<case_id>/verdicts")
def judge(case_id: str) -> ResponseReturnValue:
    form = request.form.to_dict() | {"note": request.form.get("note", "").replace("\r\n", "\n")}
    verdict = desk().record(case_id, Opinion.model_validate(form))
    flash(f"Recorded: {sentences.JUDGEMENTS[verdict.verdict].lower()}.", case_id)
    if "next" not in request.form:
        return redirect(url_for(".case", case_id=case_id), 303)
    unseen = desk().casebook.page(Selection(("alert", "review"), ("none",)), "", 1)
    return redirect(url_for(".case", case_id=unseen[0].alert.id) if unseen else "/", 303)


@pages.get("/below-threshold")
def below_threshold() -> str:
    return render_template("below.html", findings=desk().below_threshold())


@pages.get("/overview")
def overview() -> str:
    found = read_overview(desk())
    # Every other week is named, or the names would touch.
    weeks = [
        ("" if (len(found.weeks) - at) % 2 == 0 else f"{date.fromisoformat(week):%d %b}", count)
        for at, (week, count) in enumerate(found.weeks.items())
    ]
    ages = dict.fromkeys((name for _, name in _AGES), 0)
    for days, count in found.days_to_alert.items():
        ages[next(name for most, name in _AGES if days <= most)] += count

    def counted(title: str, label: str, values: list[tuple[str, int]]) -> str:
        most = max([1, *(count for _, count in values)])
        return bars(title, label, Axis("Alerts", 0, 1.1 * most, whole=True), values)

    return render_template(
        "overview.html",
        overview=found,
        by_week=counted("Alerts by week", "Week from Monday", weeks),
        by_age=counted("Days to alert", "Days from connection", list(ages.items())),
        health=health_rows(found.health),
        feed=[part for part in sections(found.feed) if part[0] not in ("Null", "Store")]
        if found.feed
        else [],
    )
