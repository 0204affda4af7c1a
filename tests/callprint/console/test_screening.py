"""A shop asks about applicants."""

from click.testing import CliRunner

from callprint.cli.console import console_user
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK
from tests.callprint.console.cases import START, TOKEN, form_of
from tests.callprint.console.served import Served

OLD, WHO = "+15550100001", {"name": "Ann Lee", "address": "7 Mill Road"}


def test_a_screener_learns_of_a_debt_and_of_nobody(store, deployment, users):
    events = [
        LineEvent(OLD, "connected", (START - 900) * TICK, device="h1", **WHO),
        LineEvent(OLD, "disconnected", (START - 700) * TICK, debt="240.50"),
        LineEvent(OLD, "connected", (START - 9) * TICK, name="Next Claimant"),
    ]
    Neo4jGraph(store.connection).add(events=events)
    made = CliRunner().invoke(console_user, [str(users), "shop", "--role", "screener", "--token"])
    token = made.stdout.split()[-1]
    assert token not in users.read_text()
    settings = {"console_token": TOKEN, "console_users": users, "console_screenings": 7}
    served = deployment.enter_context(Served(deployment.settings, **settings))
    shop, admin = served.app.test_client(), served.app.test_client()
    admin.get(f"/login?token={TOKEN}")

    def ask(body, token=token):
        headers = {"Authorization": f"Bearer {token}"}
        return served.app.test_client().post("/api/v1/screen", json=body, headers=headers)

    answer = ask({"device": "h1"})
    [match] = answer.json["matches"]
    assert (match["debt"], match["matched"]) == ("240.50", ["handset"])
    shop.get(f"/login?token={token}")
    assert shop.get("/").location == "/screen"
    page = shop.post("/screen", data=form_of(shop, "/screen") | WHO)
    assert match["reference"] in page.text and OLD[1:] not in page.text + answer.text
    assert "owing 240.50" in page.text and WHO["name"] not in page.text
    assert ask({"device": "other"}).json["matches"] == []
    faults = {
        "nothing to match on": {"name": "Ann Lee"},
        "unknown kind": {"identifiers": {"shoe": "42"}},
        "too large": {"name": "x" * 70_000},
        "phone": {"phone": "1"},
        "give an object": [],
    }
    for cause, body in faults.items():
        assert (got := ask(body)).status_code == 400 and cause in got.json["error"]
    statuses = [ask({"device": "h1"}).status_code for _ in range(2)]
    assert statuses == [200, 429] and ask({"device": "h1"}).headers["Retry-After"]

    behind = f"/api/v1/references/{match['reference']}"
    assert shop.get(behind).status_code == 403
    assert admin.get(behind).json["name"] == "Ann Lee"
    assert admin.get(f"/numbers?number={match['reference']}").location.startswith("/numbers/")
    entries = admin.get("/api/v1/audit?user=shop&action=screened an applicant")
    assert len(entries.json["entries"]) == 4
    assert not any(text in entries.text for text in ("h1", "other", *WHO.values()))
    served.wire.cut()
    assert ask({"device": "h1"}, TOKEN).status_code == 503
