"""The JSON API. docs/console.md describes it."""

from flask import Blueprint, Response, request
from pydantic_core import to_json

from callprint.cases import sentences
from callprint.cases.explaining import explain
from callprint.console.access import note
from callprint.console.desk import Opinion, Query, desk
from callprint.console.overview import read_overview
from detector.ticks import day_of
from ingest.parsing.numbers import typed_number

api = Blueprint("api", __name__, url_prefix="/api/v1")


def _json(value: object, status: int = 200) -> Response:
    return Response(to_json(value), status, mimetype="application/json")


@api.get("/cases")
def cases() -> Response:
    page = desk().page(Query.of(request.args))
    listed = [
        {"alert": entry.alert, "opened": day_of(entry.opened), "verdict": entry.verdict}
        for entry in page.entries
    ]
    return _json({"cases": listed, "after": page.after})


@api.get("/cases/<case_id>")
def case(case_id: str) -> Response:
    revisions, verdicts = desk().case(case_id)
    sentence = sentences.sentence(revisions[-1])
    return _json({"sentence": sentence, "revisions": revisions, "verdicts": verdicts})


@api.post("/cases/<case_id>/verdicts")
def judge(case_id: str) -> Response:
    return _json(desk().record(case_id, Opinion.model_validate_json(request.data)), 201)


@api.get("/below-threshold")
def below_threshold() -> Response:
    matches = [
        {
            "new_number": finding.new.number,
            "old_number": finding.old.number,
            "overlap": finding.suspect.overlap,
            "score": finding.suspect.score,
            "p_value": finding.suspect.p_value,
            "q_value": finding.q_value,
        }
        for finding in desk().below_threshold()
    ]
    return _json({"guaranteed": False, "matches": matches})


@api.get("/numbers/<path:number>")
def number(number: str) -> Response:
    found = explain(desk().store, typed_number(number, desk().settings.reading.region))
    note("asked about a number, with cases %s", " ".join(a.id for a in found.cases) or "(none)")
    return _json(found)


@api.get("/overview")
def overview() -> Response:
    return _json(read_overview(desk()))
