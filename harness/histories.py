"""Small random histories, dense in the cases on which two implementations could disagree."""

import csv
from collections import defaultdict
from dataclasses import replace
from random import Random

import numpy as np

from callprint_detector.closing import close_tick
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.records.calls import Calls
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK, day_of, moment

START = 20_179  # 2025-04-01
HUB, VOICEMAIL, SERVICE_PREFIX = "+15550190000", "+15550190001", "+1555018"
_NAMES = (None, None, "Prepaid Customer", "John Smith", "SMITH, JOHN", "Zoë O'Neil", "Ana Silva")
_ADDRESSES = (None, "12 Mill Road", "12 Mill Rd", "14 Mill Road", "3 Quay Street")
_FATES = ("restored", "stays", "voided", "same_account", "cut_later", "closed", "twins", "stays")


class History:
    """`calls` are (caller, callee, time, source) and `events` are `LineEvent`s, both shuffled.

    Calls fall on every tick of `ticks`, which runs from `start` to the date `through`.
    """

    def __init__(self, seed, days=22, lines=70):
        random = self._random = Random(seed)
        self.start, self.ticks = START, range(START, START + days)
        self.first_day, self.through = day_of(START), day_of(self.ticks[-1])
        self.method = Method(
            q=random.choice((0.03, 0.05, 0.08)),
            looks=random.choice(((2, 4), (2, 5), (3, 5))),
            window=6,
            lookback=4,
            grace=3,
            history=random.choice((5, 6)),
            half_life=random.choice((2, 7.5)),
            hub_limit=20,
            controls=random.choice((30, 45)),
            max_controls=random.choice((50, 500)),
            common_limit=8,
            ignore=(VOICEMAIL, f"{SERVICE_PREFIX}*"),
        )
        self.calls, self.events = [], []
        # The handset in each number's outgoing calls, where the switch gives one.
        self.handsets = {}
        self._free = [f"+155501{n:05}" for n in random.sample(range(50_000), 5000)]
        self._acquaintances = [self._free.pop() for _ in range(3 * lines)]
        self._settle(lines)
        for day in range(3, days - 2):
            for _ in range(random.choice((0, 1, 1, 2))):
                self._newcomer(day)
        fates = random.sample(_FATES, len(_FATES))
        for at, day in enumerate(range(5, days - 4)):
            self._returner(day, fates[at % len(fates)])
        self._ring(random.randrange(6, days - 8))
        self._recycle(random.randrange(5, days - 8))
        self.calls += random.sample(self.calls, 50)
        self.events += random.sample(self.events, 10)
        random.shuffle(self.calls)
        random.shuffle(self.events)
        self._hand_out(Random(seed))

    def _hand_out(self, random):
        """Handsets, of which many are shared and one is cloned, and debts."""
        for number in sorted({event.number for event in self.events}):
            if random.random() < 0.7:
                self.handsets[number] = f"35{max(0, random.randrange(-8, 70)):012}"
        for at, event in enumerate(self.events):
            if event.event == "suspended" and not event.void:
                self.events[at] = event._replace(debt=f"{event.time % 97}.5")

    def batches(self):
        """The calls by source, with their callers' handsets."""
        by_source = defaultdict(list)
        for *call, source in self.calls:
            by_source[source].append(call)
        devices = sorted(set(self.handsets.values()))
        for source, rows in by_source.items():
            used = [devices.index(self.handsets[a]) if a in self.handsets else -1 for a, *_ in rows]
            yield replace(Calls.of(rows, source), devices=devices, caller_device=np.array(used))

    def add_to(self, graph):
        for calls in self.batches():
            graph.add(calls)
        graph.add(events=self.events)
        return graph

    def contacts(self):
        """The graph, as `Deployment.contacts` gives it."""
        ticks = defaultdict(set)
        for a, b, time, _ in self.calls:
            if a != b:
                ticks[min(a, b), max(a, b)].add(time // TICK)
        return sorted((a, b, sorted(days)) for (a, b), days in ticks.items())

    def closings(self, tallied=False):
        """Every tick, closed in memory. The service's closings are `tallied`."""
        graph = self.add_to(MemoryGraph(self.start))
        return [close_tick(graph, self.method, self.start, t, tallied=tallied) for t in self.ticks]

    def write(self, folder):
        """Write canonical calls.csv, in time order, and lines.csv, and return their paths."""
        calls, lines = folder / "calls.csv", folder / "lines.csv"
        ordered = sorted(self.calls, key=lambda call: call[2])
        rows = [
            (a, b, _iso(time), 60, source, self.handsets.get(a)) for a, b, time, source in ordered
        ]
        _write(calls, ("caller", "callee", "start", "duration", "source", "caller_device"), rows)
        rows = [e._replace(time=_iso(e.time), void=str(e.void).lower()) for e in self.events]
        _write(lines, LineEvent._fields, rows)
        return calls, lines

    def variables(self):
        """The method, as CALLPRINT_* variables."""
        return {
            f"CALLPRINT_{name.upper()}": ",".join(map(str, v)) if isinstance(v, tuple) else str(v)
            for name, v in self.method.model_dump(exclude_defaults=True).items()
        }

    def _event(self, number, kind, day, **details):
        # Few hours, the first and last seconds among them, so that times tie and meet boundaries.
        time = (START + day) * TICK + self._random.choice((0, 0, TICK // 2, TICK - 1))
        self.events.append(LineEvent(number, kind, time, **details))
        return self.events[-1]

    def _connect(self, day, number=None, **details):
        number, pick = number or self._free.pop(), self._random.choice
        traits = {"name": pick(_NAMES), "address": pick(_ADDRESSES)}
        device = pick((None, f"35{self._random.randrange(40) // 10:012}"))
        self._event(number, "connected", day, device=device, **traits | details)
        return number

    def _circle(self, size=5):
        return self._random.sample(self._acquaintances, size)

    def _talk(self, number, circle, first=0, stop=None, rate=0.7):
        random, days = self._random, len(self.ticks)
        for day in range(max(first, 0), min(days, days if stop is None else stop)):
            for contact in circle:
                if random.random() < rate:
                    source = random.choice(("north", "south"))
                    # The southern switch fails for two days.
                    source = "north" if day in (days - 8, days - 7) else source
                    time = (START + day) * TICK + random.choice((0, 40_000, TICK - 1))
                    self.calls.append((*random.sample((number, contact), 2), time, source))

    def _settle(self, count):
        random, self._households = self._random, []
        self._connect(-400, HUB)
        settled = []
        for at in range(count):
            account = random.choice((None, f"A{at}", f"family{at // 3}"))
            segment = "M2M" if at % 23 == 22 else random.choice((None, "retail"))
            number = self._connect(-random.randrange(300), account=account, segment=segment)
            if at % 3 == 0:
                self._households.append(self._circle(3))
            friends = random.sample(settled, min(1, len(settled)))
            circle = self._households[-1] + self._circle(3) + friends
            self._talk(number, circle, rate=random.choice((0.15, 0.5, 0.5, 0.6)))
            self._talk(number, (HUB, VOICEMAIL, f"{SERVICE_PREFIX}000{at % 2}", number), rate=0.15)
            settled.append(number)
        for number in random.sample(settled, 4):
            reason = random.choice((None, "voluntary", "nonpayment"))
            self._event(number, "suspended", random.randrange(len(self.ticks)), reason=reason)

    def _newcomer(self, day):
        random = self._random
        number = self._connect(day, segment=random.choice((None, None, None, "m2m")))
        circle = random.choice(self._households) + self._circle(3) + [HUB]
        self._talk(number, circle, day, rate=random.choice((0.1, 0.6, 0.6)))

    def _returner(self, day, fate):
        random = self._random
        circle, account = self._circle(random.randrange(4, 8)), f"R{day}"
        cut = day + 2 if fate == "cut_later" else day - random.randrange(3)
        old = self._connect(-50, account=account, name="John Smith")
        self._talk(old, [*circle, HUB, VOICEMAIL], stop=cut)
        kind = "suspended" if fate in ("restored", "closed") else "disconnected"
        event = self._event(old, kind, cut, reason=random.choice((None, "nonpayment", "fraud")))
        new = self._connect(day)
        self._talk(new, [*circle, HUB, VOICEMAIL], day, rate=0.8)
        if fate == "restored":
            self._event(old, "restored", day + 4)
        elif fate == "voided":
            self.events.append(event._replace(void=True))
        elif fate == "same_account":
            self._event(new, "connected", day + 4, account=account)
        elif fate == "closed":
            self._event(old, "disconnected", day + 1, reason="voluntary")
            self._event(new, "disconnected", day + 3, reason="fraud")
        elif fate == "twins":
            # The same calls on a second SIM: the two scores tie exactly.
            twin = self._connect(-50, account=random.choice((account, account, None)))
            self.events.append(event._replace(number=twin))
            self.calls += [
                (twin, b if a == old else a, time, source)
                for a, b, time, source in self.calls
                if old in (a, b)
            ]

    def _ring(self, day):
        """Four friends change numbers together. The last calls nobody but the other three."""
        circles = [self._circle(7), self._circle(7), self._circle(7), []]
        old = [self._connect(-90) for _ in circles]
        new = [self._connect(day) for _ in circles]
        for at, circle in enumerate(circles):
            self._event(old[at], "disconnected", day, reason="fraud")
            self._talk(old[at], circle + old[:at], stop=day, rate=0.9)
            self._talk(new[at], circle + new[:at], day, rate=0.9)

    def _recycle(self, day):
        """A line known only by its cut, whose number goes to a stranger at that very second."""
        number, circle = self._free.pop(), self._circle(6)
        cut = self._event(number, "disconnected", day, reason="nonpayment")
        self.events.append(LineEvent(number, "connected", cut.time))
        self._talk(number, circle, stop=day)
        self._talk(number, self._circle(), day)
        self._talk(self._connect(day + 1), [*circle, number], day + 1)


def _iso(time):
    return f"{moment(time):%Y-%m-%dT%H:%M:%SZ}"


def _write(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
