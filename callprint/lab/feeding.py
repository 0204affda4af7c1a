"""Sends a simulated operator's records to Kafka at a steady rate, as a live feed would."""

from collections import defaultdict
from time import monotonic, sleep, time

import numpy as np
import polars as pl
from pydantic import SecretStr

from callprint.files.sending import Sender
from callprint.lab.simulation import Operator
from callprint.progress import Advance
from callprint_detector.errors import InputError
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK, day_of, tick_of
from callprint_ingest.parsing.batches import CallBatch, call_messages

_SENDS_A_SECOND = 5


def feed(
    operator: Operator, sender: Sender, rate: float, day_sent: Advance, key: SecretStr | None = None
) -> int:
    """Send each day's line events and then its calls, `rate` a second. Returns the calls sent."""
    start = tick_of(operator.scenario.start)
    stop = start + operator.scenario.total_days
    if stop * TICK > time():
        raise InputError(
            f"the calls would run to {day_of(stop - 1)}, and the service refuses calls from the "
            "future: give an earlier --start"
        )
    events: dict[int, list[LineEvent]] = defaultdict(list)
    for event in operator.events(key):
        # Without a key, no identifier may leave the process.
        event = event if key else event._replace(identifiers=None)
        events[max(0, event.time // TICK - start)].append(event)

    began, sent = monotonic(), 0
    for day, calls in enumerate(operator.days()):
        sender.events(events.pop(day, ()))
        durations = pl.Series(operator.durations(day, len(calls)))
        frame = CallBatch(calls, np.arange(len(calls)), durations, []).frame
        for some in frame.iter_slices(max(1, int(min(rate / _SENDS_A_SECOND, 20_000)))):
            sender.calls(call_messages(some))
            sent += len(some)
            sleep(max(0, began + sent / rate - monotonic()))
        day_sent(1)
    return sent
