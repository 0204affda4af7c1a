"""An operator so regular that its p-values can be worked out by hand.

Its 100 settled lines live in couples who share two of their four contacts, and everyone calls
everyone in their circle daily. So each control scores 2/4 · 2/4, and has a statistic of 1/2.
"""

from dataclasses import replace

from callprint_detector.closing import close_tick
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.records.calls import NOBODY, Calls
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK

DAYS = 40
SETTINGS = {
    "looks": (3,),
    "window": 12,
    "lookback": 10,
    "grace": 10,
    "history": 5,
    "min_contacts": 3,
}
# No watched best among the top five controls, and no control as high.
SMALLEST_P = 1 / 6 * 1 / 101


def friends(name, count=4):
    return [f"{name}'s friend {at}" for at in range(count)]


class Town:
    def __init__(self, couples=50, graph=None, **settings):
        self.method, self.graph = Method(**SETTINGS | settings), graph or MemoryGraph(0)
        self.closings = []
        for at in range(2 * couples):
            self.line(f"settled{at}", friends(f"couple{at // 2}", 2) + friends(f"s{at}", 2))

    def event(self, number, kind, day, **details):
        self.graph.add(events=[LineEvent(number, kind, day * TICK, **details)])

    def talk(self, number, circle, first=0, stop=DAYS, source="default"):
        days = range(max(first, 0), stop)
        self.graph.add(Calls.of([(number, c, t * TICK) for c in circle for t in days], source))

    def handset(self, number, handset, first=0, stop=DAYS):
        """A use on each day, by calls from withheld numbers, which make no contact."""
        calls = Calls.of((number, number, day * TICK) for day in range(first, stop))
        nobody, used = calls.caller + NOBODY, calls.callee
        self.graph.add(replace(calls, caller=nobody, devices=[handset], callee_device=used))

    def line(self, number, circle, since=-100, stop=DAYS, **details):
        self.event(number, "connected", since, **details)
        self.talk(number, circle, since, stop)

    def returner(self, cut=8, kind="suspended", reason="nonpayment", name="", **details):
        """`old` calls until day 8. `new` is connected on day 10, and first examined on day 12."""
        self.line(f"old{name}", friends(f"old{name}"), stop=8, **details)
        self.event(f"old{name}", kind, cut, reason=reason)
        self.line(f"new{name}", friends(f"old{name}"), since=10)
        return self

    def strangers(self, count, since=10):
        for at in range(count):
            self.line(f"stranger{since}-{at}", friends(f"stranger{since}-{at}"), since)
        return self

    def close(self, through=DAYS - 1):
        """Close ticks up to this one, and give every revision so far."""
        for tick in range(len(self.closings), through + 1):
            self.closings.append(close_tick(self.graph, self.method, 0, tick))
        return [alert for closing in self.closings for alert in closing.alerts]

    def story(self):
        self.close()
        return [(c.report.tick, a.revision, a.tier) for c in self.closings for a in c.alerts]
