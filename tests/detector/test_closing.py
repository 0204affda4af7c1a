"""The window, cases, rings and evidence, tick by tick."""

from math import sqrt

import pytest

from callprint_detector.closing import close_tick
from callprint_detector.memory import MemoryGraph
from callprint_detector.ticks import TICK, moment
from harness.histories import History
from tests.detector.town import SMALLEST_P, Town, friends


def test_a_returner_is_raised_once_however_many_looks_pass():
    town = Town(looks=(3, 7, 10)).returner()
    assert town.story() == [(12, 1, "alert")]
    [alert] = town.close()
    assert (alert.new_number, alert.old_number, alert.old_reason) == ("new", "old", "nonpayment")
    assert (alert.raised, alert.old_cut) == (moment(13 * TICK), moment(8 * TICK))
    assert [c.report.tick for c in town.closings if c.looks] == [12, 16, 19]
    assert [c.report.family_size for c in town.closings] == [0] * 12 + [1] * 10 + [0] * 18


@pytest.mark.parametrize(
    ("family", "tiers"), [(10, ["alert"]), (11, ["review"]), (30, ["review"]), (31, [])]
)
def test_the_published_rule_on_one_p_value(family, tiers):
    # Benjamini–Hochberg passes it among 30 lines, and Benjamini–Yekutieli while m · H(m) ≤ 30.3:
    # that is 29.3 for 10 lines, and 33.2 for 11.
    assert int(0.05 / SMALLEST_P) == 30
    town = Town(rule="by").returner().strangers(family - 1)
    assert [alert.tier for alert in town.close()] == tiers


def test_one_match_falls_through_the_tiers_as_the_family_grows():
    raised = []
    for strangers in (10, 100, 600):
        town = Town().returner().strangers(strangers)
        town.close(12)
        raised += town.closings[12].revisions
    assert [one.tier for one in raised] == ["alert", "review", "lead"]
    assert raised[0].q_value < 0.05 < raised[1].q_value < raised[2].q_value < 1


def test_untested_lines_are_not_in_the_family():
    town = Town(hub_limit=10).returner()
    town.line("quiet", friends("quiet", 2), since=10)
    town.line("hub", friends("hub", 11), since=10)
    town.line("meter", friends("meter"), since=10, segment="m2m")
    assert town.close()[0].family_size == 1
    assert (town.closings[12].report.tested, town.closings[12].report.untested) == (1, 2)


def test_a_review_rises_to_an_alert_as_the_window_rolls_on():
    town = Town().returner().strangers(100, since=3)
    assert town.story() == [(12, 1, "review"), (15, 2, "alert")]
    assert len({alert.id for alert in town.close()}) == 1


def test_an_alert_does_not_fall_back_to_review():
    assert Town().returner().strangers(100, since=12).story() == [(12, 1, "alert")]


@pytest.mark.parametrize(
    ("reason", "count"), [(None, 1), ("Non-Payment", 1), ("voluntary", 0), ("unheard of", 0)]
)
def test_only_some_cuts_are_watched(reason, count):
    assert len(Town().returner(reason=reason).close()) == count


@pytest.mark.parametrize(("lookback", "count"), [(2, 1), (1, 0)])
def test_a_cut_before_the_lookback_is_not_watched(lookback, count):
    assert len(Town(lookback=lookback).returner().close()) == count


@pytest.mark.parametrize(("cut", "story"), [(19, [(19, 1, "alert")]), (20, [])])
def test_a_cut_within_the_grace_makes_a_stored_match_watched(cut, story):
    town = Town().returner(cut=cut)
    assert town.story() == story
    assert [closing.report.tick for closing in town.closings if closing.looks] == [12]


@pytest.mark.parametrize(("known", "looks"), [(17, [7]), (21, [])])
def test_a_late_connection_gets_its_latest_due_look_if_within_the_window(known, looks):
    town = Town(looks=(3, 7))
    town.line("old", friends("old"), stop=8)
    town.event("old", "disconnected", 8)
    town.talk("new", friends("old"), 10)
    assert town.close(known) == []
    town.event("new", "connected", 10)
    assert [alert.look_days for alert in town.close()] == looks
    assert [look.days for closing in town.closings for look in closing.looks] == looks


def test_a_second_line_of_the_same_account_is_no_alert():
    town = Town().returner(account="A")
    town.event("new", "connected", 10, account="A")
    assert town.close() == []


@pytest.mark.parametrize("tick", [15, 38])
@pytest.mark.parametrize(
    ("number", "kind", "day", "details", "because"),
    [
        ("old", "restored", 14, {}, "not_cut"),
        ("old", "suspended", 8, {"void": True}, "not_cut"),
        ("new", "connected", 10, {"void": True}, "voided"),
        ("new", "connected", 14, {"account": "A"}, "same_account"),
    ],
)
def test_a_case_is_cleared_once_even_after_the_window(tick, number, kind, day, details, because):
    town = Town().returner(account="A")
    town.close(tick - 1)
    town.event(number, kind, day, **details)
    assert town.story() == [(12, 1, "alert"), (tick, 2, "cleared")]
    raised, cleared = town.close()
    assert (cleared.id, cleared.evidence) == (raised.id, raised.evidence)
    assert cleared.cleared_because == because


def test_closing_or_recycling_the_old_number_clears_nothing():
    town = Town().returner()
    town.event("old", "disconnected", 14, reason="voluntary")
    town.event("old", "connected", 16)
    assert town.story() == [(12, 1, "alert")]


def test_a_cleared_case_is_raised_again_by_a_new_cut():
    town = Town().returner()
    town.event("old", "restored", 14)
    town.event("old", "suspended", 16)
    assert town.story() == [(12, 1, "alert"), (14, 2, "cleared"), (16, 3, "alert")]


def test_a_later_look_with_another_old_line_is_a_revision():
    town = Town(looks=(3, 7)).returner()
    town.line("other", friends("other", 20), stop=8)
    town.event("other", "disconnected", 8)
    town.talk("new", friends("other", 20), 13)
    assert [(a.revision, a.old_number) for a in town.close()] == [(1, "old"), (2, "other")]


@pytest.mark.parametrize("rings", [True, False])
def test_one_who_calls_only_the_ring_is_found_on_the_same_tick(rings):
    town = Town(rings=rings)
    for name in "ABC":
        town.returner(name=name)
    town.line("boss", ["oldA", "oldB", "oldC"], stop=8)
    town.event("boss", "disconnected", 8)
    town.line("newboss", ["newA", "newB", "newC"], since=10)
    alerts = {alert.new_number: alert for alert in town.close(12)}
    assert alerts.keys() == {"newA", "newB", "newC"} | ({"newboss"} if rings else set())
    if rings:
        known_as = [(e.contact, e.old_contact) for e in alerts["newboss"].evidence]
        assert known_as == [(f"new{name}", f"old{name}") for name in "ABC"]


def test_evidence_is_each_shared_contacts_term_of_the_score():
    town = Town(half_life=1, ignore=("voicemail",))
    town.line("old", ["a", "b", "c", "voicemail"], since=7, stop=8)
    town.talk("old", ["b"], 6, 7)  # Before its tenure.
    town.event("old", "disconnected", 8)
    town.line("new", ["b", "voicemail"], since=10)
    town.talk("new", ["c"], 10, 12)
    town.talk("new", ["a", "unshared"], 12)
    [alert] = town.close()
    terms = [sqrt(3), sqrt(2), 1]
    days = [(e.contact, e.old_days, e.new_days) for e in alert.evidence]
    assert days == [("b", (-3,), (0, 1, 2)), ("c", (-3,), (0, 1)), ("a", (-3,), (2,))]
    assert [e.share for e in alert.evidence] == pytest.approx([t / sum(terms) for t in terms])
    assert alert.score == pytest.approx(sum(terms) / sqrt(7 * 3) * 3 / 5)
    assert (alert.overlap, alert.new_contacts, alert.old_contacts) == (3, 4, 3)


def test_a_source_that_falls_silent_marks_the_alerts_of_that_tick():
    town = Town().returner()
    town.talk("pbx", friends("pbx", 60), stop=12, source="north")
    town.talk("kiosk", friends("kiosk", 5), stop=12, source="too small to judge")
    town.talk("office", friends("office", 60), source="halved")
    town.talk("annex", friends("annex", 50), stop=12, source="halved")
    [alert] = town.close(12)
    assert (alert.degraded, alert.degraded_sources) == (True, ("north",))
    assert not any(closing.report.degraded_sources for closing in town.closings[:12])


def test_pruning_under_short_settings_keeps_the_usual_volume():
    town = Town(window=3, grace=3, lookback=1, history=1)
    town.talk("pbx", friends("pbx", 60), stop=20, source="north")
    for tick in range(20):
        town.close(tick)
        town.graph.prune(tick - town.method.retention)
    town.close(20)
    assert town.closings[20].report.degraded_sources == ("north",)


@pytest.mark.parametrize("seed", range(3, 7))
def test_neither_the_future_nor_pruning_changes_a_closing(seed):
    history = History(seed)
    expected, calls, events = history.closings(), history.calls, history.events
    graph = MemoryGraph(history.start)
    for tick, wanted in zip(history.ticks, expected, strict=True):
        history.calls = [call for call in calls if call[2] // TICK == tick]
        history.events = [event for event in events if event.time // TICK <= tick]
        assert close_tick(history.add_to(graph), history.method, history.start, tick) == wanted
        graph.prune(tick - history.method.retention)
    alerts = [alert for closing in expected for alert in closing.alerts]
    assert alerts
    for alert in alerts:
        assert sum(shared.share for shared in alert.evidence) == pytest.approx(1)
