"""Fraud planted in real calls: lines that leave, lines that join, and people who come back.

What happens to a call depends on that call alone, so batches can be changed anywhere, in any order.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from callprint_detector.records.calls import NOBODY, Bools, Calls, Ints
from callprint_detector.records.lines import ALWAYS, NEVER, Line, LineEvent
from callprint_detector.ticks import TICK

# (new number, old number)
Pair = tuple[str, str]


class Roles(NamedTuple):
    """Lines that were in service throughout, and the parts that they are to play."""

    returners: Sequence[Line]
    leavers: Sequence[Line]
    joiners: Sequence[Line]
    earlier_leavers: Sequence[Line] = ()


class HandsetShares(NamedTuple):
    """The shares of returners who keep their handset, and of joiners who get a used one."""

    kept: float = 0.5
    second_hand: float = 0.1
    handed_down: float = 0.05


@dataclass
class Planting:
    """Changes to a log, by number. `calls` and `events` apply them."""

    seed: int
    # The chance that a returner keeps a contact. Each of the others becomes a stranger.
    keep: float
    # The tick before which a number's calls are erased, and the tick from which they are.
    joined: dict[str, int] = field(default_factory=dict)
    cut: dict[str, int] = field(default_factory=dict)
    # The new number that an old one's calls move to, and the first tick on which they may.
    returned: dict[str, tuple[str, int]] = field(default_factory=dict)
    # The handset that a number uses in place of its real ones, before a tick.
    handsets: dict[str, tuple[str, int]] = field(default_factory=dict)
    planted_events: list[LineEvent] = field(default_factory=list)

    @property
    def truth(self) -> frozenset[Pair]:
        """The planted returns, each as a new number and an old one."""
        return frozenset((new, old) for old, (new, _) in self.returned.items())

    @property
    def numbers(self) -> frozenset[str]:
        """Every number whose connection or cut was planted."""
        return frozenset(event.number for event in self.planted_events)

    def events(self, real: Iterable[LineEvent]) -> list[LineEvent]:
        """Give the real events of untouched numbers, and the planted ones."""
        touched = self.numbers
        return [event for event in real if event.number not in touched] + self.planted_events

    def calls(self, real: Calls) -> Calls:
        """Change real calls into what they would have been with the planting, in the same order."""
        numbers, tick = list(real.numbers), real.tick
        # For each number: its first tick, the tick of its cut, and the tick of its return.
        since, until, back = (np.full(len(numbers) + 1, at) for at in (ALWAYS, NEVER, NEVER))
        # The last place stands for NOBODY, which is -1.
        successor = np.append(np.arange(len(numbers)), NOBODY)
        for at, number in enumerate(real.numbers):
            if number in self.joined:
                since[at] = self.joined[number]
            if number in self.cut:
                until[at] = self.cut[number]
            if number in self.returned:
                new, back[at] = self.returned[number]
                successor[at] = len(numbers)
                numbers.append(new)

        sides = real.caller, real.callee
        rows = np.flatnonzero((tick >= back[sides[0]]) | (tick >= back[sides[1]]))
        draws = np.zeros(len(real), np.int64)
        draws[rows] = self._pair_draws(real, rows)
        # Someone who has both lines for a while uses each for half of their contact days.
        early = (draws >> (tick % 32) & 1).astype(bool)
        moved = [(tick >= back[side]) & ((tick >= until[side]) | early) for side in sides]
        kept = np.ones(len(real), bool)
        for side, gone in zip(sides, moved, strict=True):
            kept &= gone | ((tick >= since[side]) & (tick < until[side]))
        ends = [np.where(gone, successor[s], s) for s, gone in zip(sides, moved, strict=True)]

        # A contact that a returner does not keep becomes a stranger.
        lost = (moved[0] | moved[1]) & (draws >= self.keep * 2**62) & real.is_contact()
        strange = [lost & ~moved[0], lost & moved[0]]
        strangers, which = np.unique(draws[lost], return_inverse=True)
        stranger = np.zeros(len(real), np.int64)
        stranger[lost] = len(numbers) + which
        numbers += [made_up("stranger", draw) for draw in strangers.tolist()]
        caller, callee = (np.where(s, stranger, end) for s, end in zip(strange, ends, strict=True))
        changed = replace(real, numbers=numbers, caller=caller, callee=callee)
        return self._with_handsets(changed, strange).where(kept)

    def _pair_draws(self, calls: Calls, rows: Ints) -> Ints:
        """Draw 62 bits for each row, which depend only on the seed and on the two numbers."""
        names = [*calls.numbers, ""]
        ends = np.c_[calls.caller[rows], calls.callee[rows]]
        pairs, pair = np.unique(ends, axis=0, return_inverse=True)
        texts = (repr((self.seed, *sorted((names[a], names[b])))) for a, b in pairs.tolist())
        draws = [int.from_bytes(blake2b(t.encode(), digest_size=8).digest()) >> 2 for t in texts]
        return np.array(draws, np.int64)[pair]

    def _with_handsets(self, calls: Calls, strange: Sequence[Bools]) -> Calls:
        if not len(calls.devices):
            return calls
        devices = {device: at for at, device in enumerate(calls.devices)}
        handset, before = np.full((2, len(calls.numbers) + 1), ALWAYS)
        for at, number in enumerate(calls.numbers):
            if number in self.handsets:
                name, before[at] = self.handsets[number]
                handset[at] = devices.setdefault(name, len(devices))

        def swapped(side: Ints, used: Ints | None, unknown: Bools) -> Ints | None:
            if used is None:
                return None
            used = np.where((used != NOBODY) & (calls.tick < before[side]), handset[side], used)
            return np.where(unknown, NOBODY, used)

        return replace(
            calls,
            devices=list(devices),
            caller_device=swapped(calls.caller, calls.caller_device, strange[0]),
            callee_device=swapped(calls.callee, calls.callee_device, strange[1]),
        )


def plant(
    roles: Roles,
    *,
    start: int,
    cuts: range,
    earlier: range = range(0),
    gaps: range,
    keep: float,
    reason: str | None,
    random: Generator,
) -> Planting:
    """Draw the day of each line's cut or connection, and make its events.

    The lines that are cut count as connected at the tick `start`. Joiners arrive on the same days
    as returners, so that the date gives neither away.
    """
    planting = Planting(int(random.integers(2**62)), keep)
    events = planting.planted_events

    def connect(line: Line, tick: int) -> None:
        events.append(
            LineEvent(
                line.number,
                "connected",
                tick * TICK,
                account=line.account,
                segment=line.segment,
                dealer=line.dealer,
                region=line.region,
            )
        )

    def cut_off(line: Line, ticks: range) -> None:
        cut = planting.cut[line.number] = int(random.choice(ticks))
        connect(line, start)
        events.append(LineEvent(line.number, "disconnected", cut * TICK, reason))

    for line in (*roles.returners, *roles.leavers):
        cut_off(line, cuts)
    for place, line in enumerate(roles.returners):
        new, back = made_up("returner", place), planting.cut[line.number] + int(random.choice(gaps))
        planting.returned[line.number] = new, back
        connect(Line(new, segment=line.segment, dealer=line.dealer, region=line.region), back)
    for line in roles.joiners:
        planting.joined[line.number] = int(random.choice(cuts) + random.choice(gaps))
        connect(line, planting.joined[line.number])
    for line in roles.earlier_leavers:
        cut_off(line, earlier)
    return planting


def plant_handsets(
    planting: Planting,
    shares: HandsetShares,
    pool: Sequence[str],
    relatives: Mapping[str, str],
    random: Generator,
) -> None:
    """Give some returners a new handset, and some joiners one that another line had before.

    A second-hand one comes from any number in `pool`, cut ones included, and a handed-down one from
    the joiner's entry in `relatives`. It changes only the handsets that the calls record.
    """
    taken = set(planting.joined)
    for old, (new, _) in planting.returned.items():
        if random.random() < shares.kept:
            taken.add(old)
        else:
            planting.handsets[new] = made_up("handset", new), NEVER
    for joiner, arrival in planting.joined.items():
        draw, owner = random.random(), None
        if draw < shares.handed_down:
            owner = relatives.get(joiner)
        elif draw < shares.handed_down + shares.second_hand:
            sellers = (pool[at] for at in random.integers(len(pool), size=20))
            owner = next((number for number in sellers if number not in taken), None)
        if owner is not None and owner not in taken:
            taken.add(owner)
            handset = made_up("handset", joiner)
            planting.handsets[owner] = handset, arrival
            planting.handsets[joiner] = handset, NEVER


def made_up(kind: str, name: object) -> str:
    """Make an id that no real number or handset can have, as it has a control character in it."""
    return f"\x1f{kind} {name}"


def readable(number: str) -> str:
    """Show a real number as it is, and one that is `made_up` as words."""
    return number.replace("\x1f", "planted ")
