import random
from datetime import date

import pytest

from callprint import InputError
from callprint.cli.options import intake_of
from callprint.files.inference import Billed, SubscribersSeen
from callprint.files.intake import Intake
from callprint.settings import Settings
from callprint.settings.inference import Inference
from callprint_detector.records.calls import Calls
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK, tick_of

RULE = Inference(infer_lines=True, on_net=("a", "bb*"), warm_up=2, silence=3)


def inferred(calls, ticks):
    """(number, event, tick) for (caller, callee, tick) rows, which come in two batches."""
    activity = SubscribersSeen(RULE.on_net)
    for half in (calls[::2], calls[1::2]):
        activity.add(Calls.of((a, b, tick * TICK + 60) for a, b, tick in half))
    return [(e.number, e.event, e.time // TICK) for e in activity.events(ticks, ticks[0], RULE)]


def test_a_subscriber_is_new_only_after_the_warm_up():
    calls = [("a1", "x", 11), ("b", "bb2", 12)]
    assert inferred(calls, range(10, 13)) == [("a1", "connected", 10), ("bb2", "connected", 12)]


def test_silence_is_a_cut_once_it_has_lasted_and_a_placed_call_lifts_it():
    calls = [("a", "x", 0), ("x", "a", 2), ("x", "a", 4), ("a", "x", 6)]
    life = [("a", "connected", 0), ("a", "suspended", 3), ("a", "restored", 6)]
    assert inferred(calls, range(9)) == life
    assert inferred(calls, range(10)) == [*life, ("a", "suspended", 9)]


def test_days_missing_from_the_export_are_not_silence():
    assert inferred([("a", "x", 0)], [0, 1, 8, 9])[1:] == [("a", "suspended", 9)]


def test_later_calls_never_change_an_earlier_event():
    rng = random.Random(4)
    numbers = [f"{kind}{n}" for kind in "ax" for n in range(20)]
    calls = [(*rng.sample(numbers, 2), rng.randrange(30)) for _ in range(200)]
    whole = inferred(calls, range(30))
    assert {event for _, event, _ in whole} == {"connected", "suspended", "restored"}
    for stop in range(3, 30):
        so_far = inferred([call for call in calls if call[2] < stop], range(stop))
        assert so_far == [event for event in whole if event[2] < stop]


@pytest.fixture
def calls(tmp_path):
    rows = [f"a1,x,2025-01-0{day}" for day in range(1, 5)] + ["a2,x,never"]
    (path := tmp_path / "calls.csv").write_text("\n".join(["caller,callee,start", *rows]))
    return path


def test_the_first_pass_says_what_it_assumes_and_counts_nothing(calls, caplog):
    intake = Intake([calls], inference=RULE, start=date(2024, 12, 1))
    [[event]] = intake.events()
    assert event.time == tick_of(date(2024, 12, 1)) * TICK
    [message] = caplog.messages
    assert "first seen after 2025-01-02" in message
    assert not intake.refused
    assert not intake.calls_by_tick


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({}, "needs your subscribers' prefixes"),
        ({"on_net": "a"}, "lower --warm-up"),
        ({"on_net": "+44", "warm_up": 1}, "no number in the calls begins"),
        ({"on_net": "*", "watch_reasons": "fraud"}, "add none to --watch-reasons"),
    ],
)
def test_settings_that_could_infer_nothing_are_refused(calls, flags, cause):
    settings = Settings.load({"infer_lines": True, **flags}, environment={})
    with pytest.raises(InputError, match=cause):
        list(intake_of(settings, [str(calls)], []).events())


def test_beside_billing_only_the_connections_that_it_lacks_are_guessed():
    billed = Billed()
    billed.add([LineEvent("postpaid", "connected", 9), LineEvent("listed", "disconnected", 5)])
    guessed = [LineEvent(number, "connected", 7) for number in ("postpaid", "listed", "prepaid")]
    assert billed.gaps_among([*guessed, LineEvent("prepaid", "suspended", 8)]) == guessed[2:]
