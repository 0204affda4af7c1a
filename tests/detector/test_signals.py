"""Signals, replayed on a town whose calls have hours."""

from callprint_detector.live.replay import Replay
from callprint_detector.records.calls import Calls
from callprint_detector.ticks import TICK, moment
from tests.detector.town import Town, friends


def replayed(town, calls):
    calls = Calls.of(calls)
    town.graph.add(calls)
    replay, found = Replay(town.graph.lines.every_event(), town.method, 0), []
    replay.add(calls)
    for tick in range(20):
        found += replay.signals(town.graph, tick)
        town.close(tick)
    return found


def town_with_a_defaulter(**details):
    town = Town(looks=(1, 2, 3), min_contacts=2).strangers(1, since=6)
    town.line("old", friends("old"), stop=8, **details)
    town.event("old", "suspended", 8)
    return town


def hourly(circle):
    return [("new", contact, 10 * TICK + hour * 3600) for hour, contact in enumerate(circle, 1)]


def test_the_call_that_tips_it_raises_one_signal_which_its_case_ends_in_silence():
    town, plain = town_with_a_defaulter(), town_with_a_defaulter()
    for each in (town, plain):
        each.event("new", "connected", 10)
    [signal] = replayed(town, hourly(friends("old")))
    # Two contacts score 0.35 and have no rival, so they beat every control's 0.5.
    assert (signal.tier, signal.overlap, signal.raised) == ("signal", 2, moment(10 * TICK + 7200))
    plain.graph.add(Calls.of(hourly(friends("old"))))
    assert town.close() == plain.close() and town.close()[0].id == signal.id


def test_a_signal_that_no_closing_confirms_is_cleared_at_the_look_at_three_days():
    town = town_with_a_defaulter()
    town.event("new", "connected", 10)
    raised, cleared = replayed(town, hourly([*friends("old", 2), *friends("others", 20)]))
    assert (cleared.id, cleared.revision, cleared.cleared_because) == (
        raised.id,
        2,
        "not_confirmed",
    )
    assert cleared.raised == moment(13 * TICK) and town.close() == []


def test_an_identifier_signals_with_the_connection_itself():
    town = town_with_a_defaulter(identifiers="id_document:1")
    town.event("new", "connected", 10, identifiers="id_document:1")
    [signal] = replayed(town, hourly(["somebody"]))
    assert (signal.raised, signal.old_number) == (moment(10 * TICK), "old")


def test_a_line_that_calls_another_new_one_which_matches_as_well_is_a_relative_and_no_signal():
    def signalled(calls):
        town = town_with_a_defaulter()
        town.event("new", "connected", 10)
        town.event("sister", "connected", 10)
        hers = [("sister", contact, time) for _, contact, time in hourly(friends("old"))]
        return "new" in {one.new_number for one in replayed(town, [*hers, *hourly(calls)])}

    assert signalled(["stranger", *friends("old")]) and not signalled(["sister", *friends("old")])
