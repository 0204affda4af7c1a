"""How often returners and honest lines show each clue, learnt without labels.

Strong matches with a watched line stand in for returners. *Decoys*, new lines whose best match was
never watched, stand in for honest lines. Strong decoys are counted apart, as they are mostly
relatives, who share addresses and handsets too.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from callprint_detector.calibrating.family import Family
from callprint_detector.calibrating.fits import STRONG
from callprint_detector.calibrating.returners import StandIn
from callprint_detector.scoring.looks import Suspect
from callprint_detector.scoring.traces import NAME_AND_ADDRESS

Group = Literal["returners", "weak", "strong", "strong and cut"]


class Prior(NamedTuple):
    """The shares that are taken to show a clue, until the window's own lines outweigh them."""

    returners: float
    weak: float
    strong: float


# A kind of trace is a clue too, named with this before it, as an operator may call one `name`.
TRACE = "#"
_IDENTIFIER = Prior(0.3, 0.005, 0.05)
_PRIORS: Mapping[str, Prior] = {
    "handset": Prior(0.5, 0.03, 0.05),
    "name": Prior(0.2, 0.02, 0.03),
    "address": Prior(0.4, 0.15, 0.4),
    TRACE + NAME_AND_ADDRESS: Prior(0.05, 0.002, 0.005),
    "called_each_other": Prior(0.05, 0.4, 0.4),
}
# A prior weighs as much as so many lines.
_PRIOR_LINES = 20


def prior_of(clue: str) -> Prior:
    """Every kind of identifier begins with the same one."""
    return _PRIORS.get(clue, _IDENTIFIER)


def checked(suspect: Suspect) -> dict[str, bool]:
    """The clues and traces whose rates are learnt, and whether each is there."""
    found: dict[str, bool] = {c: shown for c, shown in suspect.clues.items() if c in _PRIORS}
    return found | {TRACE + kind: shown for kind, shown in suspect.traces.items()}


class Count(NamedTuple):
    """The lines that show a clue, of those for which it could be checked."""

    shown: float = 0.0
    checked: float = 0.0

    def rate(self, prior: float) -> float:
        """The share, drawn towards a prior."""
        return (self.shown + prior * _PRIOR_LINES) / (self.checked + _PRIOR_LINES)


@dataclass(frozen=True)
class ClueRates:
    """Assumes that clues are independent, given whether the two lines are one person's."""

    counts: Mapping[Group, Mapping[str, Count]] = field(default_factory=dict)

    @classmethod
    def learn(cls, family: Family, stand_ins: Sequence[StandIn]) -> Self:
        """From the window's best matches."""
        method, cut = family.method, family.cuts.lines
        groups: dict[Group, list[Suspect]] = {"weak": [], "strong": [], "strong and cut": []}
        for key, look in family.looks.items():
            for suspect in look.suspects:
                old, is_strong = cut.get(suspect.line), suspect.tail <= STRONG
                if old and old.since < key.since and method.is_recent(old, key.since):
                    if method.watches(old.reasons):
                        continue
                    groups["strong and cut"] += [suspect] * is_strong
                groups["strong" if is_strong else "weak"].append(suspect)
        decoys = {group: _count_alike(suspects) for group, suspects in groups.items()}
        return cls({"returners": count_clues(stand_ins), **decoys})

    def returners(self, clue: str, own: Mapping[str, Count] = {}) -> float:
        """The share of returners who show a clue. `own` counts are left out of the lesson."""
        every, less = self._of("returners", clue), own.get(clue, Count())
        return Count(every.shown - less.shown, every.checked - less.checked).rate(
            prior_of(clue).returners
        )

    def honest(self, clue: str, *, strong: bool) -> float:
        """The share of honest matches that show it."""
        if not strong:
            return self._of("weak", clue).rate(prior_of(clue).weak)
        rate = self._of("strong", clue).rate(prior_of(clue).strong)
        # Someone who has left may have handed their handset to a relative.
        return max(rate, self._of("strong and cut", clue).rate(rate))

    def _of(self, group: Group, clue: str) -> Count:
        return self.counts.get(group, {}).get(clue, Count())


def count_clues(stand_ins: Iterable[StandIn]) -> dict[str, Count]:
    """How much of a returner shows each clue, and was checked for it."""
    return _count((one.pair.suspect, one.share) for one in stand_ins)


def _count_alike(suspects: Sequence[Suspect]) -> dict[str, Count]:
    """Thousands of decoys show only a few dozen patterns."""
    patterns = [(*one.clues.items(), None, *one.traces.items()) for one in suspects if one.clues]
    example = dict(zip(patterns, (one for one in suspects if one.clues), strict=True))
    return _count((example[pattern], count) for pattern, count in Counter(patterns).items())


def _count(suspects: Iterable[tuple[Suspect, float]]) -> dict[str, Count]:
    found: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for suspect, count in suspects:
        for clue, present in checked(suspect).items():
            found[clue][0] += count * present
            found[clue][1] += count
    return {clue: Count(*found[clue]) for clue in sorted(found)}
