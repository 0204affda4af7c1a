import logging
import re

import pytest
from click.testing import CliRunner

from callprint.cli.console import console_user
from callprint.console.entry.users import read_users, remove_user, set_user
from callprint.settings.console import ConsoleSettings
from callprint_detector.errors import InputError
from harness.deployment import eventually
from tests.callprint.console.cases import (
    PASSWORD,
    SECRET,
    TOKEN,
    add,
    alert,
    form_of,
    listed,
    log_in,
    new_number,
    old_number,
)
from tests.callprint.console.served import Served

PROXY = {"console_proxy_header": "X-User", "console_proxies": ["127.0.0.1"]}
ROLES = ("screener", "viewer", "analyst", "admin")
# Every route that gives or changes data, under the least role that may use it.
ROUTES = {
    "screener": """
        POST /logout  GET /api/v1/openapi.json  GET /screen  POST /screen  POST /api/v1/screen""",
    "viewer": """
        GET /  GET /cases/<case_id>  GET /cases/<case_id>/for-the-customer  GET /below-threshold
        GET /numbers  GET /numbers/<path:typed>  GET /similar/<path:typed>  GET /compare
        GET /overview  GET /api/v1/cases  GET /api/v1/cases/<case_id>  GET /api/v1/overview
        GET /api/v1/cases/<case_id>/for-the-customer  GET /api/v1/below-threshold
        GET /api/v1/numbers/<path:number>  GET /api/v1/similar/<path:number>  GET /api/v1/compare
        GET /dealers  GET /api/v1/dealers  GET /pack  GET /api/v1/lines  GET /cases/<case_id>/leave
        GET /cases/<case_id>/verdicts  GET /cases/<case_id>/hold  GET /glossary
        GET /api/v1/signals  GET /api/v1/changes  GET /api/v1/references/<reference>
        GET /signals  GET /api/v1/settings/<settings_id>  GET /rotations  GET /api/v1/rotations""",
    "analyst": """
        POST /cases/<case_id>  POST /cases/<case_id>/verdicts  GET /cases/<case_id>/next
        POST /api/v1/cases/<case_id>/verdicts  POST /cases  POST /api/v1/cases""",
    "admin": """
        GET /cases.csv  GET /money.csv  POST /cases/<case_id>/hold  GET /audit
        GET /api/v1/audit  GET /holds  GET /pack.xlsx  GET /rotations/pairs""",
}
NEEDED = {
    route: role for role, text in ROUTES.items() for route in re.findall(r"(\w+) (/\S*)", text)
}


def test_every_route_for_every_role(upgraded, client, console, users):
    case, app = listed(client)[0], console(console_users=users, rotations=True).application
    assert set(NEEDED) == {
        (method, rule.rule)
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.endpoint not in ("login", "static", "stylesheet")
    }
    for role in (None, *ROLES):
        visitor = app.test_client()
        if role:
            log_in(visitor, role)
        form = form_of(visitor, {None: "/login", "screener": "/overview"}.get(role, "/")) | {
            "verdict": "unsure",
            "reason": "x",
        }
        pair = {"new": case["new_number"], "old": case["old_number"]}
        form |= pair | {"device": "h1"}
        sent = {"verdicts": {"verdict": "unsure"}, "cases": pair, "screen": {"device": "h1"}}
        for method, rule in sorted(NEEDED, key=lambda route: route[1] == "/logout"):
            path = re.sub("<path:.*>", case["new_number"], rule.replace("<case_id>", case["id"]))
            body = (
                {"json": sent.get(rule.rpartition("/")[2])} if "/api/" in path else {"data": form}
            )
            answer = visitor.open(
                path,
                method=method,
                query_string=pair if rule.endswith("/compare") else {},
                headers={"X-User": "admin", "Authorization": "Bearer wrong"},
                **body if method == "POST" else {},
            )
            if role and ROLES.index(role) >= ROLES.index(NEEDED[method, rule]):
                allowed = (
                    [404] if "<reference>" in rule or "<settings_id>" in rule else [200, 201, 303]
                )
                assert answer.status_code in allowed, (role, method, rule)
            else:
                refused = [303] if rule == "/" else [403]
                assert answer.status_code in (refused if role else [302, 401]), (role, method, rule)
                assert case["old_number"] not in answer.text
            assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
            assert not re.search(rb"https?:|style=|<script>", answer.data)
            answer.close()
        judged = client.get(f"/api/v1/cases/{case['id']}").json["verdicts"]
        assert (role in {verdict["analyst"] for verdict in judged}) == (role in ROLES[2:])


def test_a_logout_ends_the_login_for_every_console(store, console, users):
    [case] = add(store, alert(0))
    first, second = (console(console_users=users, console_secret=SECRET) for _ in range(2))
    log_in(first, "admin")
    form, cookie = form_of(first, f"/cases/{case}"), first.get_cookie("callprint").value
    second.set_cookie("callprint", cookie)
    assert second.get("/").status_code == 200
    first.post("/logout", data=form)
    for client in (first, second):
        client.set_cookie("callprint", cookie)
        assert [client.get(path).status_code for path in ("/", "/cases.csv")] == [302, 302]
        saved = client.post(f"/cases/{case}/verdicts", data=form | {"verdict": "fraud"})
        assert saved.status_code == 401
    assert not store.connection.run_text("MATCH (n:CallprintVerdict|CallprintSession) RETURN n")


def test_a_logout_while_the_store_is_down_counts_for_a_copy_of_the_cookie_too(store, deployment):
    served = deployment.enter_context(Served(deployment.settings, console_token=TOKEN))
    client = served.app.test_client()
    client.get(f"/login?token={TOKEN}")
    form, cookie = form_of(client, "/"), client.get_cookie("callprint").value
    served.wire.cut()
    assert client.post("/logout", data=form).location == "/login"
    served.wire.whole = True
    assert client.get("/").status_code == 302
    client.set_cookie("callprint", cookie)
    assert eventually(lambda: (got := client.get("/").status_code) != 503 and got) == 302


def test_a_users_line_that_is_put_back_revives_no_login(store, console, users):
    leaver, saved = console(console_users=users), users.read_text()
    other = leaver.application.test_client()
    log_in(leaver, "analyst"), log_in(other, "viewer")
    remove_user(users, "analyst")
    assert other.get("/").status_code == 200
    users.write_text(saved)
    assert [client.get("/").status_code for client in (leaver, other)] == [302, 200]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "127.0.0.1"),
        ({"console_https": True}, "10.0.0.5"),
        ({"console_proxies": ["127.0.0.1", "10.0.0.0/8"]}, "192.0.2.7"),
    ],
)
def test_only_a_trusted_proxy_is_believed_about_the_address(store, console, settings, expected):
    headers = {"X-Forwarded-For": "198.51.100.1, 192.0.2.7, 10.0.0.5"}
    console(console_token=TOKEN, **settings).get("/login?token=wrong", headers=headers)
    assert store.connection.run_text("MATCH (a:CallprintAudit) RETURN a.address") == [[expected]]


def test_a_login_expires_in_the_store(store, client):
    store.connection.run_text("MATCH (s:CallprintSession) SET s.expires = s.expires - 12 * 3600")
    assert client.get("/api/v1/cases").status_code == 401


def test_a_running_console_follows_the_users_file(store, console, users):
    client = console(console_users=users)
    log_in(client, "admin")
    set_user(users, "admin", None, "viewer")
    assert (client.get("/").status_code, client.get("/audit").status_code) == (200, 403)
    set_user(users, "admin", "another long password")
    assert client.get("/").status_code == 302
    assert log_in(client, "admin").status_code == 401
    assert log_in(client, "admin", "another long password").status_code == 303
    assert client.get("/audit").status_code == 403

    # A slip of the hand on one line must neither keep a removed user in, nor shut others out.
    users.write_text(users.read_text() + "oops\n")
    remove_user(users, "admin")
    assert client.get("/").status_code == 302
    assert client.get("/api/v1/cases", auth=("viewer", PASSWORD)).status_code == 200
    users.unlink()
    assert client.get("/api/v1/cases", auth=("viewer", PASSWORD)).status_code == 401


def test_console_user_adds_changes_and_removes(tmp_path):
    def run(*arguments):
        given = [str(path), "zoë", *arguments]
        return CliRunner().invoke(console_user, given, input=f"{PASSWORD}\n" * 2)

    (path := tmp_path / "users").write_text("# the fraud team\n")
    run()
    before = read_users(path)["zoë"]
    run("--role", "viewer", "--keep-password")
    assert (before.role, read_users(path)["zoë"]) == ("analyst", ("viewer", before.password_hash))
    run()
    assert read_users(path)["zoë"].role == "viewer"
    assert PASSWORD not in path.read_text()
    run("--remove")
    assert path.read_text() == "# the fraud team\n"
    assert "has no user" in str(run("--remove").exception)


def test_a_users_file_reads_as_windows_saves_it_and_as_it_was_before_roles(users):
    before = read_users(users)
    saved = users.read_bytes().replace(b"\n", b" \r\n\r\n")
    users.write_bytes(b"\xef\xbb\xbf# analysts\r\n" + saved)
    assert read_users(users) == before
    users.write_text(f"zoë:{before['viewer'].password_hash}")
    assert read_users(users)["zoë"].role == "analyst"
    for line in ("analyst-1:secret", f"zoë:veiwer:{before['viewer'].password_hash}"):
        users.write_text(line)
        with pytest.raises(InputError, match="line 1"):
            read_users(users)


def test_wrong_passwords_lock_one_name_and_wrong_tokens_do_not_free_it(store, console, users):
    client = console(console_users=users, console_token=TOKEN)
    assert [log_in(client, "admin", "wrong").status_code for _ in range(5)] == [401] * 5
    wrong = [client.get("/api/v1/cases", auth=("admin", "x")).status_code for _ in range(6)]
    assert wrong == [401] * 5 + [429]
    for _ in range(150):
        assert client.get("/api/v1/cases", headers={"Authorization": "Bearer x"}).status_code == 401
    assert log_in(client, "admin").status_code == 429
    assert client.get("/api/v1/cases", auth=("admin", PASSWORD)).status_code == 429
    assert client.get("/api/v1/cases", headers={"Authorization": f"Bearer {TOKEN}"}).json
    assert log_in(client, "viewer", wanted="//elsewhere.example").location == "/"
    stored = "MATCH (a:CallprintAudit {action: 'failed to log in'}) RETURN count(a)"
    assert store.connection.run_text(stored) == [[100]]


def test_a_verdict_needs_the_forms_own_token_or_json(store, client):
    case = f"/cases/{add(store, alert(0))[0]}"
    forged = {"verdict": "fraud", "csrf": "guess"}
    assert client.post(f"{case}/verdicts", data=forged).status_code == 400
    assert client.post(f"/api/v1{case}/verdicts", data='{"verdict": "fraud"}').status_code == 415
    assert client.get(f"/api/v1{case}").json["verdicts"] == []
    assert client.post(f"{case}/verdicts", data=forged | form_of(client, case)).status_code == 303


def test_a_proxy_names_users_and_groups_and_nobody_else_may(store, console):
    roles = {"fraud-team": "analyst", "security": "admin"}
    plain = console(**PROXY)
    grouped = console(**PROXY, console_groups_header="X-Groups", console_roles=roles)

    def statuses(client, groups, address="127.0.0.1"):
        headers = {"X-User": "analyst-1", "X-Groups": groups}
        asked = {"headers": headers, "environ_base": {"REMOTE_ADDR": address}}
        return [client.get(f"/api/v1/{path}", **asked).status_code for path in ("cases", "audit")]

    assert statuses(grouped, "fraud-team, security") == [200, 200]
    assert statuses(plain, "") == statuses(grouped, "staff,fraud-team") == [200, 403]
    assert statuses(grouped, "") == statuses(grouped, "admin") == [403, 403]
    assert statuses(grouped, "security", "192.0.2.9") == [401, 401]
    with pytest.raises(ValueError, match="together"):
        ConsoleSettings(**PROXY, console_roles=roles)


def test_the_audit_log_has_logouts_and_numbers_and_can_be_searched(store, console, users, caplog):
    caplog.set_level(logging.INFO, "callprint.audit")
    [case, _] = add(store, alert(0), alert(1))
    client, admin = console(console_users=users), console(console_users=users)
    log_in(client, PASSWORD, "typed in the wrong box")
    log_in(client, "analyst")
    for path in (f"/cases/{case}", "/numbers/00999 1141 163100", "/numbers/+15550100", "/audit"):
        client.get(path)
    client.post("/logout", data=form_of(client, "/numbers"))
    log_in(admin, "admin")

    def actions(**search):
        entries = admin.get("/api/v1/audit", query_string=search).json["entries"]
        return [(entry["action"], *entry["numbers"]) for entry in reversed(entries)]

    looked_up = [
        ("looked up a number", new_number(0), old_number(0)),
        ("looked up a number", "+15550100"),
    ]
    assert actions(user="analyst") == [
        ("logged in",), ("viewed case",), *looked_up, ("was refused",), ("logged out",)
    ]  # fmt: skip
    assert actions(about="999 1141 163100") == [("viewed case",), looked_up[0]]
    assert actions(about="+15550100", action="looked up a number") == looked_up[1:]
    assert actions(last="2020-01-01") == []
    page = admin.get("/audit").text
    assert "failed to log in" in page
    assert f"user 'analyst' viewed case {case}" in caplog.text
    assert PASSWORD not in caplog.text + page
    assert new_number(0) not in caplog.text
