import json
import re
from datetime import timedelta

import pytest
from click.testing import CliRunner

from callprint.cases import comparing
from callprint.cases.customers import for_customer
from callprint.cases.explaining import Reasons, explain
from callprint.cases.near_misses import below_threshold
from callprint.cases.results import Results
from callprint.cases.sentences import chance_steps
from callprint.cli import callprint
from callprint_cypher.cases.history import CaseHistory
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.store.state import Store
from callprint_detector.cases.alerts import IdentifierClue, Likeness
from callprint_detector.closing import close_tick
from callprint_detector.memory import MemoryGraph
from callprint_detector.records.lines import LineEvent
from callprint_detector.scoring.graph import whole_lines
from callprint_detector.ticks import TICK, tick_of
from harness.histories import History
from tests.callprint.console.cases import START, add, alert, judge, listed, new_number, old_number


def in_memory(history, method=None, days=None):
    graph, method = history.add_to(MemoryGraph(history.start)), method or history.method
    closings = [close_tick(graph, method, history.start, tick) for tick in history.ticks[:days]]
    return Results.of_closings(graph, method, history.start, closings), closings


def run(*arguments, env):
    done = CliRunner().invoke(callprint, list(map(str, arguments)), env=env, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


@pytest.mark.parametrize("seed", range(3))
def test_a_comparison_gives_the_detectors_own_score_and_finds_the_pair_from_both_ends(seed):
    history, compared = History(seed), 0
    method = history.method.model_copy(update={"rings": False})
    graph = history.add_to(MemoryGraph(history.start))
    for tick in history.ticks:
        closing = close_tick(graph, method, history.start, tick)
        results = Results.of_closings(graph, method, history.start, [closing])
        for found in closing.alerts:
            # A comparison reads every day so far, which a look does only on its own day.
            if found.tier == "cleared" or found.look_days != tick + 1 - tick_of(
                found.new_connected
            ):
                continue
            new = results.line(found.new_number, found.new_connected)
            old = results.line(
                found.old_number, found.old_connected or found.old_cut - timedelta(1)
            )
            comparison = comparing.compare(results, old, new, afresh=True)
            assert comparison.score == pytest.approx(found.score, abs=1e-8)
            assert comparison.evidence == found.evidence
            assert old.number in [one.line.number for one in comparing.similar(results, new)]
            assert new.number in [one.line.number for one in comparing.similar(results, old)]
            compared += 1
    assert compared


def test_any_two_lines_can_be_compared():
    results, _ = in_memory(history := History(1))
    lines = results.lines(*{event.number for event in history.events})[::9]
    scores = [comparing.compare(results, a, b).score for a in lines for b in lines if a != b]
    assert 0 == min(scores) < max(scores) < 1


def test_the_store_and_files_answer_alike_in_the_terminal_and_the_api(
    deployment, console, tmp_path
):
    history = History(2, days=16)
    calls, lines = history.write(tmp_path)
    Store(deployment.connection, history.start).use_method(history.method)
    graph = history.add_to(Neo4jGraph(deployment.connection))
    closings = [close_tick(graph, history.method, history.start, tick) for tick in history.ticks]
    case = next(one for closing in closings for one in closing.alerts if one.tier == "alert")
    number, files = case.new_number, ("--calls", calls, "--lines", lines)
    client = console(console_proxy_header="X-User", console_proxies=["127.0.0.1"])
    for command, path in {
        ("explain", number[1:]): f"numbers/{number[1:]}?leads=1",
        ("explain", number, "--customer"): f"cases/{case.id}/for-the-customer",
        ("similar", number): f"similar/{number}",
        (
            "similar",
            number,
            "--with",
            case.old_number,
        ): f"compare?new={number}&old={case.old_number}",
    }.items():
        stored = json.loads(run(*command, "--format", "json", env=deployment.variables))
        assert stored == json.loads(run(*command, *files, "--format=json", env=history.variables()))
        assert stored.items() <= client.get(f"/api/v1/{path}", headers={"X-User": "a"}).json.items()
        assert (case.old_number in run(*command, env=deployment.variables)) != (
            "--customer" in command
        )


def test_matches_below_the_threshold_have_no_case_and_say_why():
    history = History(0)
    method = history.method.model_copy(update={"q": 1e-6, "lead_chance": 1})
    results, _ = in_memory(history, method, days=14)
    matches = below_threshold(results)
    assert matches
    for match in matches:
        found = explain(results, match.new.number)
        assert match.old.number in found.why_not
    assert any("that an alert needs" in explain(results, m.new.number).why_not for m in matches)


def test_a_persons_page_follows_cases_both_ways_and_not_a_numbers_next_holder(store, client):
    first = alert(0)
    third = alert(1, old_number=new_number(0), old_connected=first.new_connected, chain=())
    add(store, first, third, alert(2, old=0))
    judge(client, alert(2).id, "different_person")
    events = [
        LineEvent(number, kind, (START + day) * TICK)
        for number, kind, day in (
            (old_number(0), "connected", -50), (old_number(0), "disconnected", 8),
            (old_number(0), "connected", 18), (new_number(0), "connected", 10),
            (new_number(0), "suspended", 12), (new_number(1), "connected", 10),
        )
    ]  # fmt: skip
    graph = Neo4jGraph(store.connection)
    graph.add(events=events)
    graph.lines.derive(START + 21)

    def person(path):
        lines = client.get(f"/api/v1/numbers/{path}").json["lines"]
        return {line["number"]: line["state"] for line in lines}

    whole = {old_number(0): "disconnected", new_number(0): "suspended", new_number(1): "active"}
    assert person(new_number(1)) == person(f"{old_number(0)}?on=2025-04-01") == whole
    assert person(old_number(0)) == {old_number(0): "active"}
    page = client.get(f"/numbers/{new_number(0)}").text
    assert "Cases join 3 lines" in page
    assert "it does not join the two lines" in page
    for path, status in {
        "/numbers/withheld": 400,
        "/similar/+15550100": 404,
        "/compare": 400,
    }.items():
        assert client.get(path).status_code == status


def test_the_customers_explanation_tells_nothing_of_anyone_else():
    likeness = (Likeness(field="name", new="A Newname", old="An Oldname", verdict="alike"),)
    case = alert(0, debt="4321", likeness=likeness, runner_up_number=old_number(9))
    said = " ".join(for_customer(CaseHistory([case])))
    assert re.findall(r"\+\d+", said) == [new_number(0)]
    assert not re.search("Oldname|Old-0|4321|nonpayment|9 April|cut|same|alike", said)
    assert all(words in said for words in ("not proof", "your handset", case.id))


def test_not_both_name_and_address_gets_a_row_only_if_it_counts():
    for factor, is_shown in ((0.97, False), (0.5, True)):
        absent = IdentifierClue(kind="name_and_address", present=False, factor=factor)
        steps = chance_steps(alert(0, identifiers=(absent,)))
        assert any("Not both" in step.evidence for step in steps) == is_shown
        assert steps[-1].chance == pytest.approx(30 * factor / (1 + 30 * factor))


def test_a_lead_that_rests_on_a_handset_alone_reads_as_one(store, client):
    bare = {"overlap": 0, "evidence": (), "controls": 0, "control_histogram": (), "score": 0}
    kinds = [IdentifierClue(kind=k, present=False, factor=1) for k in ("email", "name_and_address")]
    [case] = add(store, alert(0, tier="lead", identifiers=tuple(kinds), **bare))
    page = client.get(f"/cases/{case}").text
    assert page.count("Kept only as a hash") == 1
    assert ("shares no contact" in page, "textbook" in page) == (True, False)
    assert "same numbers" not in client.get(f"/cases/{case}/for-the-customer").text


def test_a_case_shows_the_same_evidence_after_its_calls_are_pruned(upgraded, client):
    pages = [f"/cases/{case['id']}" for case in listed(client, show="all")]
    before = [client.get(page).text.partition('class="figures"')[2] for page in pages]
    assert any("Contacts who changed number too" in page for page in before)
    upgraded.connection.run_text("MATCH ()-[r:CONTACT]->() DELETE r")
    upgraded.connection.run_text("MATCH (n:CallprintLook|CallprintFit) DELETE n")
    after = [client.get(page).text.partition('class="figures"')[2] for page in pages]
    unsigned = re.compile('name="csrf" value="[^"]*"')
    assert unsigned.sub("", str(after)) == unsigned.sub("", str(before))


def test_explain_says_why_an_old_line_and_a_stranger_have_no_case(upgraded, client):
    case = listed(client)[0]
    old = explain(Results.of_store(upgraded), case["old_number"])
    assert case["id"] in {one.id for one in old.cases}
    assert "when the history began" in old.why_not
    assert "No stored call" in client.get("/api/v1/numbers/+15550999999").json["why_not"]
    [[quiet]] = upgraded.connection.run_text(
        "MATCH (l:CallprintLine {segment: 'M2M'}) RETURN min(l.number)"
    )
    assert f"{quiet} has no case. This line" in client.get(f"/?search={quiet[1:]}").text


def test_every_step_of_the_method_has_its_reason():
    said = set()
    for seed in range(4):
        history = History(seed)
        method = history.method.model_copy(update={"q": 0.001, "min_contacts": 3})
        graph = history.add_to(MemoryGraph(history.start))
        for tick in history.ticks:
            close_tick(graph, method, history.start, tick)
            reasons = Reasons(graph, method, history.start, tick)
            young = graph.lines.connected(range(tick - 3, tick + 1)).keys()
            said |= set(map(reasons.for_line, whole_lines(graph.lines, young)))
    for words in (
        "first examined when",
        "ignore list",
        "a test needs 3",
        "no older line shared",
        "has not been cut",
        "not strong enough to pass",
    ):
        assert any(words in reason for reason in said), words
