"""The memory graph keeps past circles between looks. Events in between must not show that."""

import numpy as np

from detector.deciding.report import Closing, Report
from detector.memory import MemoryGraph
from detector.method import Method
from detector.records.calls import Calls
from detector.records.lines import LineEvent
from detector.scoring.matches import Span
from detector.ticks import TICK

START, SINCE = 100, 120
METHOD = Method(looks=(3, 7, 14), lookback=10, history=15)


def last_look(seed, looks):
    random = np.random.default_rng(seed)
    rows = zip(*random.integers(30, size=(2, 400)), random.integers(START, 134, 400), strict=True)
    events = [LineEvent(str(number), "connected", 0) for number in range(20)]
    for number in range(12):
        events.append(LineEvent(str(number), "suspended", int(random.integers(105, 125)) * TICK))
        events.append(LineEvent(str(number), "restored", int(random.integers(125, 140)) * TICK))
    graph = MemoryGraph(START)
    graph.add(Calls.of((str(a), str(b), tick * TICK) for a, b, tick in rows), events)
    for tick in range(START, SINCE + looks[-1]):
        graph.derive(tick)
        if (age := tick + 1 - SINCE) in looks:
            probes = list(graph.lines([str(number) for number in range(20)]).values())
            matches = graph.match(probes, Span(SINCE, age, METHOD))
        graph.close(Closing(Report(tick)))
    return list(zip(matches.best, matches.score, matches.second, matches.runner_up, strict=True))


def test_a_look_finds_the_same_whether_or_not_earlier_ones_were_made():
    for seed in range(10):
        alone = last_look(seed, METHOD.looks[-1:])
        assert any(best for best, *_ in alone)
        assert last_look(seed, METHOD.looks) == alone
