"""What the window's honest new lines teach: which clues they show, and how well they match.

A *decoy* is a new line whose best match is still in use two weeks on. The two are then two people,
as an honest line and its watched match are. A match that was cut or has fallen silent is no decoy,
as it may be the same person's last line.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import scipy

from callprint_detector.controls.cuts import SURPRISE
from callprint_detector.controls.family import Family
from callprint_detector.evidence.clues import HonestRates, Pattern, pattern_from
from callprint_detector.records.lines import LineKey, reason_code
from callprint_detector.scoring.looks import STRONG, Checked
from callprint_detector.scoring.tables import among, line_ids

# Among matches this close, most honest ones are partners, who share more than other relatives do.
CLOSEST = 0.01
# Decoys are counted in three groups: the weak, the strong and, among those, the closest.
WEAK, _STRONG, _CLOSEST = range(3)
# Someone who changes number may use both lines for a week, and it takes another to see the end.
_DAYS = 14


def group_of(tail: float) -> int:
    """The narrowest group of decoys that a match with this tail belongs to."""
    return _CLOSEST if tail <= CLOSEST else _STRONG if tail <= STRONG else WEAK


def is_clearly_over(count: int, expected: float) -> bool:
    """Whether a count is too high for chance."""
    return count > expected and bool(scipy.special.pdtrc(count - 1, expected) < SURPRISE)


@dataclass(frozen=True)
class Decoys:
    """The window's decoys, by group."""

    rates: tuple[HonestRates, ...] = (HonestRates(),) * 3
    # How many there are, and how many the controls predict. The weak are not predicted.
    counts: tuple[int, ...] = (0, 0, 0)
    expected: tuple[float, ...] = (0.0, 0.0, 0.0)

    @classmethod
    def learn(cls, family: Family, cases: Collection[LineKey]) -> Self:
        """Find the window's decoys, and count their clues.

        `cases` are the lines that have had one. They are left out, as a returner's old line may
        have been restored.
        """
        days, looks = min(_DAYS, family.method.looks[-1]), family.looks
        has_case = among(looks.id, line_ids(cases))
        looks = looks.take(family.is_matched & (looks.days >= days) & ~has_case)
        is_cut, reasons = family.cuts.reasons(looks.best)
        is_decoy = ~looks.is_silent
        is_decoy[is_cut] = list(map(cannot_return, reasons))
        groups = looks.tail > STRONG, looks.tail <= STRONG, looks.tail <= CLOSEST
        found = [Counter(looks.checked[is_decoy & group].tolist()) for group in groups]

        expected = [0.0, 0.0, 0.0]
        for (since, look_days), tested in family.tested.items():
            if look_days < days:
                continue
            fit = family.fits[since, look_days]
            for group, tail in (_STRONG, STRONG), (_CLOSEST, CLOSEST):
                # A new line may also beat the last control that has any match at all.
                with_match = (len(fit.strong) + 1) / (1 + fit.controls)
                expected[group] += tested * (tail if fit.is_full else min(tail, with_match))
        rates = tuple(HonestRates.of(_by_pattern(some)) for some in found)
        return cls(rates, tuple(some.total() for some in found), tuple(expected))

    def rates_for(self, group: int) -> Sequence[HonestRates]:
        """The rates that speak for a match of this group, widest first."""
        return self.rates[min(group, _STRONG) : group + 1]

    def excess(self, group: int) -> float:
        """How many times as often as controls the decoys reach a group. It is 1 unless clear."""
        count, expected = self.counts[group], self.expected[group]
        return count / expected if expected and is_clearly_over(count, expected) else 1.0

    @property
    def closest(self) -> tuple[int, float]:
        """How many decoys are in the closest group, and how many the controls predict."""
        return self.counts[_CLOSEST], self.expected[_CLOSEST]


def _by_pattern(counts: Mapping[Checked, int]) -> Counter[Pattern]:
    patterns = Counter[Pattern]()
    for checked, count in counts.items():
        patterns[pattern_from(checked)] += count
    return patterns


@lru_cache(maxsize=1 << 10)
def cannot_return(reasons: tuple[str, ...]) -> bool:
    """Whether a line was cut as its customer died, so that whoever calls like it is another."""
    return "deceased" in map(reason_code, reasons)
