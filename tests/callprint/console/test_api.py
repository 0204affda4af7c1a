"""The API does what its description says, and refuses what it would not read."""

import re

from jsonschema import Draft202012Validator

from callprint.console.api import polling
from callprint.console.entry.users import remove_user, set_user
from callprint_detector.method import Method
from tests.callprint.console.cases import TOKEN, add, alert, cleared, judge, listed


def test_every_answer_fits_the_description(upgraded, client):
    described, case = client.get("/api/v1/openapi.json").json, listed(client)[0]
    routes = [r for r in client.application.url_map.iter_rules() if r.rule.startswith("/api/")]
    assert sum(map(len, described["paths"].values())) == len(routes)
    pair = {"new": case["new_number"], "old": listed(client)[1]["new_number"]}
    bodies = {"judge": {"verdict": "fraud", "recovered": "5"}, "open_case": pair}
    bodies["screen"] = {"device": "h1"}
    queries = {"compare": pair, "cases": {"show": "all", "by_hand": 1, "leads": 1}}
    queries["lines"] = {"search": case["new_account"]}

    def check(value, part):
        schema = part["content"]["application/json"]["schema"]
        Draft202012Validator(schema | {"components": described["components"]}).validate(value)

    for method in ("post", "get"):
        for path, operations in described["paths"].items():
            if not (operation := operations.get(method)):
                continue
            name, answers = operation["operationId"], operation["responses"]
            path = path.replace("{settings_id}", upgraded.use_method(Method()).id)
            path = re.sub("{.*}", case["id" if "case_id" in path else "new_number"], path)
            asked = {"method": method, "json": bodies.get(name)}
            if method == "post":
                check(bodies[name], operation["requestBody"])
            answer = client.open(path, query_string=queries.get(name), **asked)
            check(
                answer.json, answers["default" if name == "referenced" else str(answer.status_code)]
            )
            refused = client.open(path, query_string={"since": "2030-01-01"}, **asked)
            assert (refused.status_code, refused.json["error"][:6]) == (400, "since:")
            check(refused.json, answers["default"])


def test_what_would_not_be_read_is_refused_by_name(store, client):
    [case] = add(store, alert(0))
    for field in ("analyst", "time", "notes"):
        answer = client.post(
            f"/api/v1/cases/{case}/verdicts", json={"verdict": "fraud", field: "x"}
        )
        assert answer.status_code == 400 and answer.json["error"].startswith(f"{field}:")
    assert client.get(f"/api/v1/cases/{case}").json["verdicts"] == []
    assert client.get("/api/v1/cases?tier=alert&tier=lead").json == {"error": "tier: give it once."}
    assert client.get("/cases.csv?since=2030-01-01").status_code == 400


def test_tokens_fetch_the_exports_by_their_role(store, console, users):
    add(store, alert(0))
    set_user(users, "reports", "r" * 40, "viewer", token=True)
    program = console(console_token=TOKEN, console_users=users)

    def status(path, token):
        with program.get(path, headers={"Authorization": f"Bearer {token}"}) as answer:
            return answer.status_code

    for path in ("/cases.csv", "/money.csv", "/pack.xlsx"):
        assert [status(path, token) for token in (TOKEN, "r" * 40, "wrong")] == [200, 403, 401]
    assert status("/api/v1/cases", "r" * 40) == 200
    remove_user(users, "reports")
    assert status("/api/v1/cases", "r" * 40) == 401


def test_polling_gives_each_change_once_in_the_order_stored(upgraded, client, monkeypatch):
    monkeypatch.setattr(polling, "PAGE", 2)

    def poll(after):
        found, page = [], {"more": True, "after": after}
        while page["more"]:
            page = client.get("/api/v1/changes", query_string={"after": page["after"]}).json
            found += [(one["type"], one["data"]["revision"]) for one in page["changes"]]
        return found, page["after"]

    old, after = poll("")
    assert {kind for kind, _ in old} == {"alert", "verdict"}
    case, _ = add(upgraded, alert(0), alert(1, tier="lead"))
    judge(client, case, "fraud")
    add(upgraded, cleared(alert(0), "settled"))
    new, after = poll(after)
    assert new == [("alert", 1), ("verdict", 1), ("alert", 2)]
    assert poll(after) == ([], after)
    assert poll("00000000-999999")[0] == old + new
    assert client.get("/api/v1/changes?after=yesterday").status_code == 400
