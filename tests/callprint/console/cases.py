"""Made-up cases, put straight into a store, and the forms that act on them."""

import re
from decimal import Decimal

from callprint_cypher.cases.rows import add_alerts
from callprint_detector.cases.alerts import Alert, Clue, EarlierLine, SharedContact, case_id
from callprint_detector.records.lines import LineEvent, LineKey
from callprint_detector.ticks import TICK, moment
from harness.histories import START

TOKEN, PASSWORD, SECRET = "a-token-for-the-tests", "a long enough password", "s" * 32


def on(day):
    return moment((START + day) * TICK)


def new_number(n):
    return f"+99911411631{n:02}"


def old_number(n):
    return f"+99922522742{n:02}"


def event(number, kind, day, **more):
    return LineEvent(number, kind, (START + day) * TICK, **more)


def cut(number, debt):
    return [event(number, "connected", -50), event(number, "suspended", 8, debt=debt)]


def alert(n, *, old=None, debt=None, **changes):
    """The first revision of case `n`. The higher `n`, the weaker the case."""
    old, debt = old_number(n if old is None else old), debt and Decimal(debt)
    first = Alert(
        id=case_id(LineKey(new_number(n), START + 10)), revision=1, tier="alert", raised=on(13),
        new_number=new_number(n), new_connected=on(10), new_account=f"new-{n}", old_number=old,
        old_connected=on(-50), old_cut=on(8), old_reason="nonpayment", old_account=f"Old-{n}",
        look_days=3, overlap=2, new_contacts=4, old_contacts=9, score=0.6, runner_up=0,
        null="controls", controls=5000, control_histogram=(4000, 900, 90, 10), p_value=0.0001,
        q_value=0.001 * (n + 1), family_size=100, settings_id="s", chance=0.99 - n / 100,
        contact_chance=0.5, clues=(Clue(clue="handset", present=True, factor=30),), old_debt=debt,
        chain=(EarlierLine(number=old, connected=on(-50), cut=on(8), debt=debt),),
        evidence=tuple(
            SharedContact(contact=f"+9993000000{k}", share=0.5, old_days=(-9, -3), new_days=(0, 2))
            for k in range(2)
        ),
    )  # fmt: skip
    return first.model_copy(update=changes)


def cleared(last, because):
    changes = {"revision": last.revision + 1, "tier": "cleared", "cleared_because": because}
    return last.model_copy(update=changes)


def add(store, *revisions):
    """Store them as a closing would, and return the ids of their cases."""
    with store.connection.write() as transaction:
        leads = [one for one in revisions if one.tier == "lead"]
        add_alerts(transaction, [one for one in revisions if one.tier != "lead"], leads)
    return list(dict.fromkeys(one.id for one in revisions))


def form_of(client, page):
    """The hidden fields of a page's forms."""
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', client.get(page).text))


def log_in(client, name, password=PASSWORD, wanted="/"):
    form = form_of(client, "/login") | {"name": name, "secret": password}
    return client.post("/login", query_string={"next": wanted}, data=form)


def judge(client, case, verdict, **more):
    answer = client.post(f"/api/v1/cases/{case}/verdicts", json={"verdict": verdict, **more})
    assert answer.status_code == 201, answer.json
    return answer.json


def listed(client, **query):
    """Every alert that the API lists, page after page."""
    found, after = [], ""
    while after is not None:
        page = client.get("/api/v1/cases", query_string=query | {"after": after}).json
        found, after = found + [entry["alert"] for entry in page["cases"]], page["after"]
    assert page["count"] == len(found)
    return found


def ids(client, **query):
    return [one["id"] for one in listed(client, **query)]
