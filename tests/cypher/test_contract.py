"""What `callprint_detector.graph.Graph` promises, of both graphs."""

import json
from dataclasses import replace
from math import sqrt

import numpy as np
import pytest

from callprint_cypher import rows
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.store.state import Store
from callprint_detector.cases.alerts import Alert, case_id
from callprint_detector.controls.fits import Fit
from callprint_detector.controls.ranks import Ranks
from callprint_detector.deciding.report import Report
from callprint_detector.evidence.model import Model
from callprint_detector.graph import Closing, Overtaken
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.records import volumes
from callprint_detector.records.calls import Calls
from callprint_detector.records.lines import (
    NEVER,
    Line,
    LineEvent,
    LineKey,
    derive_lines,
    line_id,
    rank,
)
from callprint_detector.scoring.graph import Spelt, whole_lines
from callprint_detector.scoring.likeness import spelling
from callprint_detector.scoring.looks import Look, Suspect
from callprint_detector.scoring.matches import Probes, Span
from callprint_detector.scoring.people import People
from callprint_detector.scoring.ranking import match
from callprint_detector.scoring.tables import Looks
from callprint_detector.ticks import TICK, moment
from tests.detector.reference import check_overlaps_and_degrees, check_scores

START = 100
ALL = range(1000)


@pytest.fixture(params=["memory", "neo4j"])
def graph(request):
    if request.param == "memory":
        return MemoryGraph(START)
    connection = request.getfixturevalue("deployment").connection
    Store(connection, START)
    return Neo4jGraph(connection)


def calls(*rows, source="default"):
    return Calls.of([(a, b, tick * TICK) for a, b, tick in rows], source)


def event(number, kind, tick, **details):
    return LineEvent(number, kind, tick * TICK, **details)


def close_through(graph, last):
    for tick in range(START, last + 1):
        graph.lines.derive(tick)
        graph.decisions.close(Closing(Report(tick)))


def family(graph, ticks):
    """The whole looks and the fits of the few lines that these tests examine."""
    keys = {line_id(key): key for n in ("a", "new") for key in (LineKey(n, 100), LineKey(n, 101))}
    table = graph.decisions.looks(ticks)
    looks = graph.decisions.looks_at([keys[one] for one in table.id.tolist()])
    assert sorted(table.days) == sorted(look.days for look in looks)
    return looks, graph.decisions.fits(ticks)


def connected(graph, ticks):
    return whole_lines(graph.lines, graph.lines.connected(ticks).keys())


def holders(graph, trait, value, most, cut_from=0):
    spelt = spelling(trait, value)
    return len(graph.lines.spelt([Spelt(trait, spelt, cut_from)], most).get(0, ()))


def same_person(new, old):
    lines = Line(new, 2), Line(old, 1)
    return People.of([lines], lines)


def alert_of(new, since, old, **changes):
    fields = {
        **dict.fromkeys(("new_account", "old_reason", "old_account")),
        **dict.fromkeys(("revision", "look_days", "overlap", "controls", "family_size"), 1),
        **dict.fromkeys(("score", "runner_up", "p_value", "q_value"), 1 / 3),
        **dict.fromkeys(("raised", "new_connected", "old_cut"), moment(since * TICK)),
        "id": case_id(LineKey(new, since)),
        "tier": "review",
    }
    named = {"new_number": new, "old_number": old, "null": "controls", "settings_id": "x"}
    return Alert(**fields | named | changes, evidence=())


def test_adding_is_a_set_union(graph):
    batch = calls(("a", "b", 102), ("b", "a", 102), ("a", "b", 101), ("a", "c", 101))
    for _ in range(2):
        graph.add(batch, [event("a", "connected", 1)])
        graph.add(calls(("b", "a", 100), ("b", "a", 101)))
    graph.add()
    graph.add(calls())
    graph.lines.derive(START)
    assert graph.contacts.circle("a", ALL) == {"b": [100, 101, 102], "c": [101]}
    assert graph.contacts.circle("b", ALL) == {"a": [100, 101, 102]}
    assert connected(graph, ALL) == derive_lines([event("a", "connected", 1)])
    sizes = {
        key[1]: volumes.estimate(sketch) for key, sketch in graph.decisions.volumes(ALL).items()
    }
    assert sizes == {100: 1, 101: 2, 102: 1}


def test_self_calls_withheld_callers_and_calls_before_the_start_are_left_out(graph):
    batch = calls(("a", "a", 101), ("a", "b", 99), ("c", "a", 101))
    batch.caller[2] = -1
    graph.add(batch)
    assert graph.contacts.circle("a", ALL) == {}
    assert graph.decisions.volumes(ALL) == {}


def test_each_handset_is_asked_about_on_its_own_ticks(graph):
    used = calls(("a", "x", 100), ("b", "x", 102), ("b", "x", 101), ("c", "x", 103))
    graph.add(replace(used, devices=["H", "G"], caller_device=np.array([0, 0, 0, 1])))
    asked = [("H", range(101, 103)), ("G", range(103)), ("H", ALL), ("none", ALL)]
    assert graph.contacts.users(asked, 5) == {
        0: {"b": [101, 102]},
        2: {"a": [100], "b": [101, 102]},
    }


def test_customers_are_the_lines_with_both_a_name_and_an_address(graph):
    ann, ben = ({"name": name, "address": "12 Mill Road"} for name in ("Ann", "Ben"))
    events = [
        event("a", "connected", 1, account="A", **ann),
        event("a", "connected", 50, account="B", **ben),
        event("b", "connected", 1, name="Cy"),
    ]
    graph.add(events=events)
    graph.lines.derive(START)
    found = sorted(graph.lines.customers({"a", "b", "none"}))
    assert found == [("a", 1, "Ann", "12 Mill Road"), ("a", 50, "Ben", "12 Mill Road")]


def test_looks_and_ranks_keep_their_stored_names():
    one = Suspect(LineKey("old", 1), identifiers={"email": True})
    look = Look(LineKey("new", 2), 3, "controls", last_user=one, sharing=(one,))
    body = json.loads(rows.look_row(look)["body"])
    assert body["carriers"] == [body["last_holder"]]
    assert (body["line"], body["last_holder"]["traces"]) == (["new", 2], {"email": True})
    assert rows.read_look(json.dumps(body)) == look

    model = Model(ranks={3: Ranks((), (), agreements_due=2)})
    assert json.loads(rows.MODEL.dump_json(model))["ranks"]["3"]["unsettled"] == 2
    assert rows.MODEL.validate_json(rows.MODEL.dump_json(model)) == model


def test_ranges_are_half_open(graph):
    graph.add(calls(("a", "b", 100), ("a", "b", 101), ("a", "c", 102), ("d", "e", 101)))
    assert graph.contacts.circle("a", range(101, 102)) == {"b": [101]}
    assert graph.contacts.days(["a", "e", "nobody"], range(101, 102)) == {
        "a": {"b": [101]},
        "e": {"d": [101]},
        "nobody": {},
    }
    assert list(graph.decisions.volumes(range(101, 102))) == [("default", 101)]


def test_an_empty_graph_has_empty_answers(graph):
    graph.lines.derive(START)
    span = Span(START, 3, Method())
    assert (
        graph.lines.of(["a"])
        == graph.contacts.circle("a", ALL)
        == graph.decisions.volumes(ALL)
        == {}
    )
    assert (
        connected(graph, ALL)
        == list(graph.lines.established(START, None, 5).number)
        == graph.decisions.cases(ALL, START)
        == []
    )
    assert graph.contacts.hubs(ALL, Method()) == set()
    assert (graph.lines.eligible(span), len(graph.lines.cut_on(ALL))) == (0, 0)
    assert family(graph, ALL) == ([], [])
    assert graph.decisions.alerts(["none"]).get("none") is None
    assert len(match(graph.contacts, Probes.of([]), span)) == 0
    assert not any(map(len, graph.contacts.degrees(span)))


def test_lines_are_as_of_the_tick_being_closed(graph):
    cut = LineEvent("a", "disconnected", 102 * TICK - 1, "fraud")
    events = [
        event("a", "connected", 1, account="A"),
        cut,
        event("a", "connected", 102, account="B"),
    ]
    graph.add(events=events)
    for known, tick in enumerate((100, 101, 102), 1):
        graph.lines.derive(tick)
        graph.lines.derive(tick)
        assert graph.lines.of(["a"]) == {line.key: line for line in derive_lines(events[:known])}
        graph.decisions.close(Closing(Report(tick)))
    assert list(graph.lines.connected(range(102, 103)).since) == [102]
    assert connected(graph, range(2, 102)) == []


def test_a_late_void_removes_a_line_from_every_answer(graph):
    connection = event("a", "connected", 1, name="Ann")
    graph.add(events=[connection])
    close_through(graph, 100)
    assert holders(graph, "name", "ann", 5) == 1
    graph.add(events=[connection._replace(void=True)])
    graph.lines.derive(101)
    assert graph.lines.of(["a"]) == {}
    assert connected(graph, ALL) == list(graph.lines.established(101, None, 5).number) == []
    assert holders(graph, "name", "ann", 5) == graph.lines.eligible(Span(101, 3, Method())) == 0


def test_settled_lines_come_in_pages_by_rank(graph):
    numbers = [f"n{at}" for at in range(11)]
    others = [event("cut", "suspended", 60), event("recent", "connected", 50)]
    graph.add(events=[event(number, "connected", 49) for number in numbers] + others)
    graph.lines.derive(START)
    first = graph.lines.established(50, None, 7)
    rest = graph.lines.established(50, first.number[-1], 7)
    assert len(first) == 7
    assert [*first.number, *rest.number] == sorted(numbers, key=rank)
    assert not len(graph.lines.established(50, rest.number[-1], 7))


def test_older_lines_are_eligible_unless_cut_before_the_lookback(graph):
    cuts = {"gone": 79, "first": 80, "last": 94, "after": 95}
    graph.add(events=[event(n, "disconnected", tick, reason=n) for n, tick in cuts.items()])
    graph.add(events=[event("older", "connected", 89), event("peer", "connected", 90)])
    graph.add(events=[event("peer", "suspended", 91), event("plain", "suspended", 85)])
    graph.lines.derive(START)
    assert graph.lines.eligible(Span(90, 3, Method(lookback=10, grace=5))) == 5
    cut = graph.lines.cut_on(range(80, 95))
    assert sorted(cut.number) == ["first", "last", "peer", "plain"]


def test_holders_are_counted_by_trait_and_spelling_up_to_a_limit(graph):
    names = ("Ann Lee", "LEE, ANN", "ann lee", "Bo")
    graph.add(events=[event(n, "connected", 1, name=n, device="35-1") for n in names])
    graph.lines.derive(START)
    assert [holders(graph, "name", "ann lee", most) for most in (2, 9)] == [2, 3]
    assert holders(graph, "address", "ann lee", 9) == 0
    assert holders(graph, "device", "351", 9) == 4


def test_a_hub_has_more_than_the_limit_on_these_ticks_ignored_numbers_aside(graph):
    graph.add(calls(("h", "a", 100), ("h", "b", 101), ("h", "800", 101)))
    assert graph.contacts.hubs(ALL, Method(hub_limit=2)) == {"h"}
    assert not graph.contacts.hubs(ALL, Method(hub_limit=3))
    assert not graph.contacts.hubs(range(101, 105), Method(hub_limit=2))
    assert not graph.contacts.hubs(range(101), Method(hub_limit=2))
    assert not graph.contacts.hubs(ALL, Method(hub_limit=2, ignore=("80*",)))
    assert not graph.contacts.hubs(ALL, Method(hub_limit=2, ignore=("a",)))
    assert graph.contacts.hubs(ALL, Method(hub_limit=2, ignore=("80",))) == {"h"}


def test_the_ticks_between_two_numbers_are_found_from_either_end(graph):
    graph.add(calls(("a", "b", 102), ("b", "a", 100), ("a", "b", 104), ("a", "c", 101)))
    pairs = [("a", "b"), ("b", "a"), ("b", "c"), ("a", "unknown"), ("unknown", "a"), ("a", "b")]
    met = {("a", "b"): [100, 102], ("b", "a"): [100, 102]}
    assert graph.contacts.between(pairs, range(100, 104)) == met
    assert graph.contacts.between([], ALL) == {}


def test_a_number_that_becomes_a_hub_counts_as_one_on_the_next_tick(graph):
    graph.add(calls(("h", "a", 100), ("h", "b", 100)))
    close_through(graph, START)
    assert not graph.contacts.hubs(ALL, Method(hub_limit=2))
    graph.add(calls(("h", "c", 101)))
    graph.lines.derive(START + 1)
    assert graph.contacts.hubs(ALL, Method(hub_limit=2)) == {"h"}


def test_a_match_by_hand_with_a_tie_an_alias_and_its_own_past(graph):
    graph.add(calls(*[(old, c, 100) for old in ("o2", "o1") for c in "abc"]))
    graph.add(calls(*[("o2", c, 101) for c in "abz"], ("o2", "later", 104)))
    graph.add(events=[event(old, "connected", 1) for old in ("o2", "o1")])
    graph.add(calls(*[("new", c, 101) for c in "abz"]), [event("new", "connected", 101)])
    close_through(graph, 103)
    new, o2 = (next(iter(graph.lines.of([n]).values())) for n in ("new", "o2"))
    span = Span(101, 3, Method())
    plain = match(graph.contacts, Probes.of([new, o2]), span)
    assert list(plain.best) == [("o1", 1), ("o1", 1)]
    assert list(plain.second) == [("o2", 1), None]
    assert list(plain.contacts) == [3, 3]
    assert plain.score[0] == plain.runner_up[0] == pytest.approx(2 / sqrt(9) * 2 / 4)
    ring = match(graph.contacts, Probes.of([new]), replace(span, people=same_person("z", "c")))
    assert (ring.overlap[0], ring.score[0]) == (3, pytest.approx(3 / 5))
    assert match(graph.contacts, Probes.of([o2]), replace(span, own_past=True)).second[0] == o2.key
    assert (
        match(graph.contacts, Probes.of([new]), replace(span, hubs=frozenset("a"))).best[0] is None
    )


def test_scores_equal_the_brute_force_reference(graph):
    seen = check_scores(graph, START, seed=99)
    assert seen["matched"] > 20


def test_overlaps_and_degrees_equal_the_brute_force_reference(graph):
    assert check_overlaps_and_degrees(graph, START, seed=99) > 20


def test_closing_stores_the_latest_look_and_revision(graph):
    key = LineKey("new", 100)
    suspects = (Suspect(LineKey("old", 1), 0.123456789, 3, 1 / 3),)
    looks = [Look(key, days, "controls", 4, 1, suspects, 0.1, LineKey("x", 2)) for days in (3, 7)]
    fits = [Fit(100, days, 9, (1, 8), ((1.0, 1e-9),), 0, 0.5, (4,), 9, 0.5) for days in (3, 7)]
    alerts = [alert_of("new", 100, "old"), alert_of("new", 100, "old", revision=2, tier="alert")]
    for at in range(2):
        graph.decisions.close(
            Closing(Report(START + at), Looks([looks[at]]), [fits[at]], [alerts[at]])
        )
    found, fitted = family(graph, range(100, 101))
    assert (found, sorted(fitted, key=lambda fit: fit.look)) == ([looks[1]], fits)
    assert family(graph, range(100)) == family(graph, range(101, 200)) == ([], [])
    assert (
        graph.decisions.alerts([alerts[0].id]).get(alerts[0].id).to_bytes() == alerts[1].to_bytes()
    )
    assert graph.decisions.cases(range(100, 101), 102) == [alerts[1].case]


@pytest.mark.parametrize("number", ["new", "old"])
def test_an_event_brings_back_a_case_from_outside_the_range_for_one_tick(graph, number):
    alert = alert_of("new", 50, "old")
    graph.add(events=[event(number, "restored", 102)])
    graph.decisions.close(Closing(Report(100), alerts=[alert, alert_of("other", 50, "another")]))
    for tick, expected in ((101, []), (102, [alert.case]), (103, [])):
        graph.lines.derive(tick)
        assert graph.decisions.cases(range(90, 200), tick) == expected
        graph.decisions.close(Closing(Report(tick)))


@pytest.mark.parametrize("tick", [100, 102])
def test_only_the_next_tick_closes_and_an_overtaken_one_writes_nothing(graph, tick):
    close_through(graph, 100)
    graph.add(events=[event("a", "connected", 1)])
    alert, look = alert_of("a", 100, "b"), Look(LineKey("a", 100), 3, "controls")
    with pytest.raises(Overtaken):
        graph.decisions.close(Closing(Report(tick), Looks([look]), [], [alert]))
    assert (
        graph.lines.of(["a"]),
        family(graph, ALL),
        graph.decisions.alerts([alert.id]).get(alert.id),
    ) == ({}, ([], []), None)
    graph.decisions.close(Closing(Report(101), Looks([look])))
    assert family(graph, ALL) == ([look], [])


def test_pruning_drops_earlier_ticks_and_keeps_lines_and_cases(graph):
    graph.add(calls(("a", "b", 100), ("a", "b", 101), ("a", "c", 100), ("line", "d", 100)))
    graph.add(events=[event("line", "connected", 1)])
    graph.lines.derive(100)
    looks = [Look(LineKey("a", since), 3, "controls") for since in (100, 101)]
    fits = [Fit(since, 3, 1, (), (), 0, 0.0, (), 1, 1.0) for since in (100, 101)]
    alert = alert_of("a", 100, "b")
    graph.decisions.close(Closing(Report(100), Looks(looks), fits, [alert]))
    graph.prune(101)
    graph.prune(101)
    assert graph.contacts.circle("a", ALL) == {"b": [101]}
    assert graph.contacts.circle("c", ALL) == graph.contacts.circle("line", ALL) == {}
    assert list(graph.decisions.volumes(ALL)) == [("default", 101)]
    assert family(graph, ALL) == (looks[1:], fits[1:])
    assert graph.lines.of(["line"])["line", 1].cut == NEVER
    assert graph.decisions.alerts([alert.id]).get(alert.id) == alert
    graph.add(calls(("c", "a", 102)))
    assert graph.contacts.circle("c", ALL) == {"a": [102]}


@pytest.mark.parametrize("text", ["'}) DETACH DELETE n //", '"$since` \\u0027\n;', "名前 😀.*"])
def test_text_stays_text(graph, text):
    details = dict.fromkeys(("reason", "account", "segment", "name", "address", "device"), text)
    events = [event(text, "suspended", 99, **details)]
    graph.add(calls((text, "a", 100), (text, "b", 100), source=text), events)
    graph.lines.derive(100)
    [line] = derive_lines(events)
    assert graph.lines.of([text]) == {line.key: line}
    assert graph.contacts.circle("a", ALL) == {text: [100]}
    assert list(graph.decisions.volumes(ALL)) == [(text, 100)]
    assert holders(graph, "name", text, 5) == 1
    method = Method(hub_limit=1, ignore=(text, f"{text}*"))
    assert graph.contacts.hubs(ALL, method) == {text}
    assert list(
        match(
            graph.contacts, Probes.of([line]), Span(100, 1, method, people=same_person(text, "a"))
        ).contacts
    ) == [2]
    assert graph.contacts.degrees(Span(100, 1, Method())).cut == {line.key: 0}
    alert = alert_of(text, 100, text, old_reason=text)
    graph.decisions.close(Closing(Report(100), alerts=[alert]))
    assert graph.decisions.alerts([alert.id]).get(alert.id) == alert
