"""Two analysts' day, in Chromium."""

import csv
import re
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from threading import Event, Thread
from time import time

import pytest
from playwright.sync_api import expect, sync_playwright

from callprint.console.topics.feed import FeedWatch
from callprint.service import running
from callprint_cypher.cases.judging import take_in_verdict
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_detector.cases.alerts import Likeness
from callprint_detector.cases.verdicts import Verdict
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK, day_of
from harness.consumer import require_agreement
from harness.deployment import eventually
from tests.callprint.console.cases import (
    PASSWORD,
    START,
    add,
    alert,
    cleared,
    new_number,
    old_number,
    on,
)
from tests.callprint.console.served import Served
from tests.callprint.service.test_signals import CALLS, EVENTS, NEW, OLD, TODAY, close, stream

__all__ = ["close"]
pytestmark = pytest.mark.browser
HTML = '<img src=x onerror="document.title=1"><b>x</b>'
# Each badge's colour and background, as the canvas paints them.
PAINTED = """badges => badges.map(badge => ["color", "backgroundColor"].map(part => {
  const paint = document.createElement("canvas").getContext("2d");
  paint.fillStyle = getComputedStyle(badge)[part];
  paint.fillRect(0, 0, 1, 1);
  return [...paint.getImageData(0, 0, 1, 1).data];
}))"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def served(deployment, store, users):
    with Served(deployment.settings, console_users=users) as served:
        yield served


@pytest.fixture
def visit(browser, served):
    """Gives a page on which this user has logged in."""
    pages, errors = [], []

    def logged_in(name, **options):
        page = browser.new_page(base_url=served.url, **options)
        # Whatever the content security policy blocks is reported here.
        page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        pages.append(page)
        page.goto("/")
        log_in(page, name)
        expect(page.get_by_role("heading", level=1)).to_have_text("Queue")
        return page

    yield logged_in
    for page in pages:
        page.close()
    assert not [error for error in errors if "responded with a status" not in error]


def log_in(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Log in")


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def write(page, verdict, note=""):
    page.get_by_role("radio", name=verdict).first.check()
    page.get_by_label("Note").fill(note)


def numbers(page, within="main"):
    return page.locator(f"{within} [data-row]").all_inner_texts()


def test_the_biggest_debt_is_worked_first_by_keyboard_and_reaches_the_overview(store, visit):
    name = Likeness(field="name", new=HTML, old=HTML, verdict="same")
    big = alert(1, debt="900", tier="lead", likeness=(name,))
    add(store, alert(0, debt="10"), big)
    page = visit("analyst")
    page.get_by_label("Sort by").select_option("debt")
    press(page, "Apply")
    page.keyboard.press("j")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator(".warning")).to_contain_text("outside the false-alert guarantee")
    expect(page.locator(".pair")).to_contain_text(HTML)
    expect(page.locator("svg.chart")).to_have_count(3)
    page.keyboard.type("1r450.50")
    page.keyboard.press("Escape")
    page.keyboard.type(f"n{HTML}")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(new_number(0))

    add(store, cleared(big, "settled"))
    page.get_by_role("link", name="See that case").click()
    expect(page.locator(".heading .badge")).to_have_text(["cleared: settled", "Fraud"])
    expect(page.locator(".history q")).to_have_text(HTML)
    expect(page.locator("main img, main b")).to_have_count(0)
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#money tbody td")).to_have_text(["910.00", "900.00", "900.00", "10.00"])


def test_a_case_reopens_against_another_old_line(store, visit):
    [case], page = add(store, alert(0)), visit("analyst")
    page.goto(f"/cases/{case}")
    write(page, "Different person")
    press(page, "Save and next")
    expect(page.locator(".empty")).to_have_text("No case is open.")
    add(store, alert(0, revision=2, old=7))
    page.reload()
    page.get_by_role("link", name=new_number(0)).click()
    expect(page.locator(".heading .badge")).to_have_text(["alert"])
    expect(page.locator(".history .other-pair")).to_contain_text(old_number(0))


def test_two_analysts_get_different_cases_and_none_overrules_unawares(store, visit):
    cases = add(store, *(alert(n, tier="alert" if n == 3 else "review") for n in range(6)))
    first, second = visit("analyst"), visit("analyst-2")
    for page in (first, second):
        page.goto(f"/cases/{cases[0]}?tier=review")
    expect(second.locator("#claimed")).to_have_text("analyst has this case open.")
    write(first, "Fraud")
    press(first, "Save and next")
    write(second, "Same person", "my reasons")
    press(second, "Save and next")
    expect(second.get_by_role("alert")).to_contain_text("analyst has judged this case since")
    expect(second.get_by_label("Note")).to_have_value("my reasons")
    press(second, "Save and next")
    assert [page.url.rsplit("/")[-1] for page in (first, second)] == [
        f"{cases[n]}?tier=review" for n in (1, 2)
    ]

    # Skipping passes the other's case and the filtered one, and does not come back.
    with first.expect_navigation():
        first.keyboard.press("s")
    assert cases[4] in first.url
    for expected in (new_number(5), "Queue"):
        write(first, "Fraud")
        press(first, "Save and next")
        expect(first.get_by_role("heading", level=1)).to_have_text(expected)
    assert numbers(first) == [new_number(1), new_number(2)]
    expect(first.locator("tbody tr").last).to_contain_text("with analyst-2")


@pytest.mark.parametrize("verdict", ["Different person", "Fraud"])
def test_a_signal_is_judged_once_whatever_the_service_then_does(
    deployment, close, browser, users, verdict
):
    with Served(deployment.settings, console_users=users) as served:
        page = deployment.enter_context(browser.new_page(base_url=served.url))
        page.goto("/")
        log_in(page, "admin")
        # The line is connected during the day, after the midnight on which a verdict would count.
        stream(deployment, [EVENTS[0], EVENTS[1]._replace(time=TODAY + 30)], CALLS)
        page.locator("#signals").get_by_role("link", name=NEW).click()
        expect(page.locator(".warning")).to_contain_text("This signal is provisional")
        write(page, verdict)
        if verdict == "Fraud":
            page.get_by_label("Action").select_option("barred")
        press(page, "Save")

        running.run(deployment.settings, through=day_of(TODAY // TICK + 2))
        page.goto("/")
        expect(page.locator("main")).to_contain_text("No case is open.")
        expect(page.locator("#signals")).to_have_count(0)
        page.goto("/?show=all")
        assert numbers(page) == [NEW]
        expect(page.locator(".badge.judged")).to_have_text(verdict)
        seen = page.request.get(f"/api/v1/audit?about={OLD[1:]}").json()["entries"]
        assert "listed signals" in {entry["action"] for entry in seen}
    told = [len(deployment.records(kind)) for kind in ("alerts", "leads", "signals")]
    assert (told[0] + told[1], told[2]) == {"Fraud": (1, 1), "Different person": (0, 2)}[verdict]
    require_agreement(deployment)


def test_what_is_typed_outlives_a_conflict_a_reload_back_and_a_new_login(store, served, visit):
    [case], page, other = add(store, alert(0)), visit("admin"), visit("analyst")
    page.goto(f"/cases/{case}")
    other.request.post(f"/api/v1/cases/{case}/verdicts", data={"verdict": "unsure"})
    write(page, "Fraud", "my reasons")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("analyst has judged this case since")
    for move in (page.reload, page.go_back):
        move()
        expect(page.get_by_label("Note")).to_have_value("my reasons")
        expect(page.get_by_role("radio", name="Fraud").first).to_be_checked()
    press(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Recorded: fraud.")
    expect(page.get_by_label("Note")).to_have_value("")

    page.get_by_label("Keep it from retention").fill("complaint 17")
    served.restart()
    with page.expect_navigation():
        page.keyboard.press("Control+Enter")
    expect(page.locator(".unsaved")).to_contain_text("complaint 17")
    log_in(page, "admin")
    expect(page.get_by_role("alert")).to_contain_text("not on hold")
    press(page, "Put on hold")
    expect(page.locator("#hold")).to_contain_text("complaint 17")


def test_enter_twice_saves_once(store, visit):
    [case], page = add(store, alert(0)), visit("analyst")
    page.goto(f"/cases/{case}")
    write(page, "Fraud")
    page.get_by_role("button", name="Save", exact=True).focus()
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    # The store's lock keeps the first answer back until the second press, as a busy store would.
    with store.connection.write():
        page.evaluate(
            "const save = document.activeElement; save.click(); setTimeout(() => save.click(), 200)"
        )
        eventually(lambda: page.wait_for_timeout(50) or len(sent) == 2)
    expect(page.get_by_role("status")).to_have_text("Recorded: fraud.")
    expect(page.locator(".history strong")).to_have_count(1)
    assert len(store.unsent(9, "verdicts")) == 1


def test_a_verdict_outlives_a_restart_and_an_outage(store, served, visit):
    [case], page = add(store, alert(0)), visit("admin")
    page.goto(f"/cases/{case}?sort=debt")
    write(page, "Fraud", "\nan hour's work")
    served.restart()
    press(page, "Save")
    expect(page.locator(".unsaved")).to_contain_text("an hour's work")
    log_in(page, "admin")
    expect(page.get_by_role("radio", name="Fraud").first).to_be_checked()

    served.wire.cut()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_have_text("The store is not answering. Try again shortly.")
    expect(page.locator(".unsaved")).to_contain_text("an hour's work")
    assert page.request.get("/cases.csv").status == 503
    served.wire.whole = True
    press(page, "Try to save it again")
    assert page.url.endswith(f"{case}?sort=debt")
    assert page.request.get(f"/api/v1/cases/{case}").json()["verdict"]["note"] == "\nan hour's work"


def test_a_correction_outranks_a_verdict_dated_ahead_and_history_is_in_utc(store, visit):
    [case], page = add(store, alert(0)), visit("analyst", timezone_id="Asia/Tokyo")
    ahead = datetime.now(timezone(timedelta(hours=-7))) + timedelta(hours=1)
    theirs = Verdict(case_id=case, verdict="fraud", analyst="case manager", time=ahead)
    take_in_verdict(store.connection, theirs, arrived := time())
    page.goto(f"/cases/{case}")
    write(page, "Different person")
    press(page, "Save")
    expect(page.locator(".history strong")).to_have_text(["Different person", "Fraud"])
    shown = page.locator(".history li").nth(1)
    expect(shown).to_contain_text(f"{datetime.fromtimestamp(arrived, UTC):%H:%M} UTC")
    expect(shown).to_contain_text("dated it later than it arrived")


def test_searches_filters_and_the_export_do_what_they_show(store, visit):
    review = alert(1, tier="review", new_account="x;=1+1;y", old_account="1E5")
    gone = [cleared(one, "not_cut") for one in (review, alert(2))]
    add(store, alert(46), review, alert(2), *gone)
    graph = Neo4jGraph(store.connection)
    graph.add(events=[LineEvent("+9990000000001", "connected", START * TICK)])
    graph.lines.derive(START + 21)
    page = visit("admin")

    def search(text):
        page.get_by_label("Number, account or ticket").fill(text)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    for text in ("00999 1141 163146", "163 146"):
        search(text)
        assert numbers(page) == [new_number(46)]
    for text, words in (("9990000000001", "+9990000000001 has no case."), ("555 01", "unknown")):
        search(text)
        expect(page.locator(".empty")).to_contain_text(words)
    page.get_by_label("Show").select_option("cleared")
    search("163146")
    assert numbers(page, "#hidden") == [new_number(46)]
    expect(page.get_by_label("Show")).to_have_value("cleared")

    search("")
    expect(page.locator("#count")).to_have_text("2 cases: 2 cleared")
    page.get_by_label("Tier").select_option("review")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["new_account"], row["old_account"]) == ("x;'=1+1;y", "'1E5")
    press(page, "Apply")
    assert numbers(page) == [new_number(1)]


def test_a_kafka_outage_shows_on_every_page_without_the_drivers_words(served, visit, closed_port):
    kafka = served.settings.kafka.model_copy(update={"kafka_servers": f"127.0.0.1:{closed_port}"})
    served.backend.feed, stop = FeedWatch(replace(served.settings, kafka=kafka)), Event()
    served.restart()
    stop.set()
    (watch := Thread(target=served.backend.feed.keep_fresh, args=(stop,))).start()
    page = visit("viewer")
    watch.join()
    for path in ("/", "/overview", "/below-threshold", "/numbers"):
        page.goto(path)
        expect(page.locator("#kafka-down")).to_be_visible()
        assert str(closed_port) not in page.content()


def contrast(first, second):
    """WCAG's ratio of two opaque sRGB colours."""

    def luminance(colour):
        assert colour[3] == 255
        parts = [c / 255 for c in colour[:3]]
        r, g, b = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts)
        return 0.2126 * r + 0.7152 * g + 0.0722 * b

    dark, light = sorted((luminance(first), luminance(second)))
    return (light + 0.05) / (dark + 0.05)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_narrow_screen_shows_verdicts_badges_and_labels_legibly(store, visit, scheme):
    cases = add(
        store,
        alert(0, debt="12345.67", old_cut=on(9)),
        alert(1, tier="review", old_cut=on(11)),
        alert(2, tier="lead", chain=alert(8).chain + alert(2).chain),
        alert(3),
        cleared(alert(3), "settled"),
    )
    page = visit("admin", color_scheme=scheme, viewport={"width": 375, "height": 700})
    page.request.post(f"/api/v1/cases/{cases[0]}/verdicts", data={"verdict": "same_person"})
    page.goto("/?show=all")
    expect(page.locator(".badge.judged")).to_be_in_viewport(ratio=1)
    painted = page.locator(".badge").evaluate_all(PAINTED)
    assert min(contrast(*colours) for colours in painted) >= 4.5
    for path in ("/", "/overview", "/audit", f"/numbers/{new_number(2)}", f"/cases/{cases[2]}"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path

    for case in cases[:2]:
        page.goto(f"/cases/{case}")
        labels = page.locator("svg text").filter(has_text=re.compile("^(cut|connected) ")).all()
        lines = [line.bounding_box() for line in page.locator("svg line.dashed").all()]
        assert len(labels) == len(lines) == 2
        for label in (one.bounding_box() for one in labels):
            for line in lines:
                beside = (
                    not label["x"] < line["x"] + line["width"] / 2 < label["x"] + label["width"]
                )
                assert beside or line["y"] >= label["y"] + label["height"] - 1
