from itertools import pairwise
from random import Random

import pytest

from callprint_detector.memory.lines import MemoryLines
from callprint_detector.method import Method
from callprint_detector.records.lines import ALWAYS, NEVER, LineEvent, derive, derive_lines
from callprint_detector.ticks import TICK
from tests.detector.billing import random_history
from tests.detector.town import Town, friends

KINDS = {
    "c": "connected",
    "s": "suspended",
    "r": "restored",
    "d": "disconnected",
    "p": "settled",
    "u": "unrelated",
}


def event(code, number="n", **details):
    """`c3` is a connection on tick 3, and `C3` voids it."""
    time = int(float(code[1:]) * TICK)
    return LineEvent(number, KINDS[code[0].lower()], time, void=code[0].isupper(), **details)


@pytest.mark.parametrize(
    ("codes", "since_cut_until"),
    [
        pytest.param("c1", [(1, NEVER, NEVER)], id="open"),
        pytest.param("d5", [(ALWAYS, 5, 5)], id="known only by its cut"),
        pytest.param("c1 d5 c9", [(1, 5, 5), (9, NEVER, NEVER)], id="recycled"),
        pytest.param("c1 c5 d5", [(1, 5, 5), (5, NEVER, NEVER)], id="disconnection first on ties"),
        pytest.param("c1 s3 s4 d8", [(1, 3, 8)], id="cut at the first suspension"),
        pytest.param("c1 s3 r4", [(1, NEVER, NEVER)], id="restored"),
        pytest.param("c1 r3 s3", [(1, NEVER, NEVER)], id="restored at once"),
        pytest.param("c1 s2 r3 s3", [(1, 3, NEVER)], id="barred again on the day of restoring"),
        pytest.param("c1 d1", [], id="connected and cut on one date"),
        pytest.param("c1.4 s1", [(1, 1, NEVER)], id="a date alone waits for that day's connection"),
        pytest.param("c1 s3 c4", [(1, NEVER, NEVER)], id="active again"),
        pytest.param("c1 s2 c3 s3", [(1, 3, NEVER)], id="active and barred again on one date"),
        pytest.param("c1 d5 c5.001", [(1, NEVER, NEVER)], id="a SIM swap needs no account"),
        pytest.param("c1 d5 r9", [(1, NEVER, NEVER)], id="reactivated"),
        pytest.param("c1 d3 c5 d5", [(1, 3, 3)], id="cancelled on the day of sale"),
        pytest.param("c1 s5 d5 c5", [(1, 5, 5), (5, NEVER, NEVER)], id="a bar is not handed on"),
        pytest.param("c1 s3 r4 s6 d8", [(1, 6, 8)], id="a lifted suspension is no cut"),
        pytest.param("r0 c1 c2 d5 d6 r70 s80", [(1, 5, 5)], id="events that change nothing"),
        pytest.param("c1 d5 D5", [(1, NEVER, NEVER)], id="void cut"),
        pytest.param("c1 s3 r4 R4", [(1, 3, NEVER)], id="void restoration"),
        pytest.param("c1 d5 D6 S5", [(1, 5, 5)], id="void of another event"),
        pytest.param("c1 C1", [], id="void connection"),
        pytest.param("c1.1 d1.5 c1.7", [(1, NEVER, NEVER)], id="closed on the day it opened"),
    ],
)
def test_lines_from_events(codes, since_cut_until):
    lines = derive_lines(map(event, codes.split()))
    assert [(line.since, line.cut, line.until) for line in lines] == since_cut_until


def test_one_account_that_comes_and_goes_on_one_day_leaves_no_line():
    assert derive_lines([event("d1", account="A"), event("c1", account="A")]) == []


def test_a_cut_keeps_the_reasons_since_the_last_restoration():
    events = [event("s1", reason="lost"), event("r2"), event("s3", reason="fraud")]
    [line] = derive_lines([*events, event("d4", reason="voluntary")])
    assert line.reasons == ("fraud", "voluntary")


def test_a_repeated_connection_only_fills_blanks_and_a_new_holder_inherits_nothing():
    events = [event("c1", name="Ann"), event("c2", name="Bo", account="A"), event("d3")]
    lines = derive_lines([*events, event("c4")])
    assert [(line.name, line.account) for line in lines] == [("Ann", "A"), (None, None)]


def lives(*events):
    return [(one.account, one.since, one.cut, one.until) for one in derive_lines(events)]


def test_an_account_takes_its_line_up_again_soon_after_and_another_gets_a_new_one():
    first = event("c1", account="A"), event("d5", reason="nonpayment")
    assert lives(*first, event("c30", account="A")) == [("A", 1, NEVER, NEVER)]
    assert lives(*first, event("c40", account="A")) == [("A", 1, 5, 5), ("A", 40, NEVER, NEVER)]
    assert lives(*first, event("c5.001", account="B")) == [("A", 1, 5, 5), ("B", 5, NEVER, NEVER)]
    tied = event("d1", account="A"), event("c1", account="B")
    assert lives(*tied) == [("A", ALWAYS, 1, 1), ("B", 1, NEVER, NEVER)]


@pytest.mark.parametrize("transfer", [[event("c5", account="B")], [event("c9", account="B")], []])
def test_a_numbers_first_owner_takes_none_of_the_seconds_debt(transfer):
    first = event("c1", account="A", identifiers="id:a", name="Ann")
    default = event("s9", account="B", reason="nonpayment", debt="50")
    *earlier, last = derive_lines([first, *transfer, default])
    assert (last.account, last.cut, last.debt) == ("B", 9, "50")
    assert (last.name, last.identifiers) == (None, ())
    assert [(one.reasons, one.debt) for one in earlier] == [(("recycled",), None) for _ in transfer]


@pytest.mark.parametrize(
    ("reason", "left", "cut"),
    [
        ("STOLEN", ("nonpayment",), 5),
        ("non-payment", ("stolen",), 3),
        (None, (), NEVER),
        ("paid", (), NEVER),
    ],
)
def test_a_restoration_lifts_the_bar_that_it_names_or_else_all(reason, left, cut):
    bars = event("s3", reason="stolen"), event("s5", reason="nonpayment")
    [line] = derive_lines(
        [event("c1"), *bars, event("r7", reason=reason), event("r7.5", reason=reason)]
    )
    assert (line.reasons, line.cut) == (left, cut)


def test_an_event_goes_to_its_accounts_line_and_what_changes_nothing_is_counted():
    events = [event("c1", account="A"), event("d3"), event("c50", account="B"), event("s60")]
    idle = [event("p71", account="C"), event("r72", account="A"), event("s73"), event("D74")]
    history = derive([*events, event("p70", account="A"), *idle])
    assert [line.settled for line in history.lines["n"]] == [True, False]
    assert set(history.idle) == set(idle)


def test_a_date_alone_parts_the_line_that_is_connected_later_that_day():
    parted = event("u9", other="m")
    for earlier in ([], [event("c1"), event("d3")]):
        assert derive_lines([*earlier, parted, event("c9.4")])[-1].unrelated == ("m",)


def test_earlier_numbers_are_watched_for_a_later_ones_default_until_it_is_paid():
    events = [
        *(event("c1", "a", account="A"), event("d5", "a"), event("c5", "b", account="A")),
        *(event("d8", "b", reason="voluntary"), event("c8.2", "c", account="A")),
        *(event("c1", "sibling", account="A"), event("c5", "stranger", account="B")),
    ]

    def story(*more):
        return {line.number: line for line in derive_lines([*events, *more])}

    lines = story()
    assert (lines["a"].continued_by, lines["c"].continues) == (("b", "c"), ("a", "b"))
    assert not Method().is_owed(lines["a"])
    default = event("s9", "c", reason="nonpayment", debt="70")
    lines = story(default)
    watched = {n: line.debt for n, line in lines.items() if Method().is_listed(line, 10)}
    assert watched == {"a": "70", "b": "70", "c": "70"}
    assert not any(
        Method().is_listed(one, 10) for one in story(default, event("p10", "c")).values()
    )


def test_other_names_the_pair_whatever_the_gap_and_with_no_account():
    several = [event("c1", n, account="A") for n in "ab"] + [event("c5", "c", account="A")]
    lines = derive_lines([*several, event("d5", "a"), event("d5", "b", other="c")])
    assert [line.continued_by for line in lines] == [(), ("c",), ()]
    old, new = derive_lines([event("c1", "a"), event("d5", "a"), event("c20", "b", other="a")])
    assert new.continues == ("a",) and old.shares_account(new)


def test_random_histories_give_the_same_sound_lines_in_any_order_and_day_by_day():
    random = Random(1)
    for _ in range(400):
        events = random_history(random)
        history, lines = derive(events), derive_lines(events)
        assert derive_lines(random.sample(events * 2, 2 * len(events))) == lines
        for own in history.lines.values():
            assert all(a.since < a.until <= b.since for a, b in pairwise(own))
            assert all(one.since <= one.cut <= one.until for one in own)
            assert all(one.cut != NEVER or not (one.reasons or one.settled) for one in own)
        store, late = MemoryLines(events[3:]), events[:3]
        for tick in range(7):
            store.derive(tick)
        store.add(late)
        store.derive(7)
        assert sorted(store.of("abc").values(), key=lambda line: line.key) == lines


def test_a_defaulter_who_swapped_sims_and_changed_number_is_found_until_they_pay():
    town = Town()
    town.line("old", friends("old"), stop=7, account="A")
    town.event("old", "disconnected", 6, reason="voluntary")
    town.event("old", "connected", 6, account="A")
    town.event("old", "disconnected", 7, reason="voluntary")
    town.event("renumbered", "connected", 7, account="A")
    town.event("renumbered", "suspended", 8, reason="nonpayment", debt="70")
    town.line("new", friends("old"), since=10)
    town.event("renumbered", "settled", 30)
    first, last = town.close()
    assert (first.old_number, first.old_reason, first.old_debt) == ("old", "nonpayment", 70)
    assert (first.tier, last.cleared_because) == ("alert", "settled")
