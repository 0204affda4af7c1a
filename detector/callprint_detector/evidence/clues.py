"""The table of clues, and how often honest lines show each.

To add a clue, check for it in `scoring/clues.py` and give it a row in `CLUES`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, Self

from callprint_detector.scoring.identifiers import HANDSET, NAME_AND_ADDRESS
from callprint_detector.scoring.looks import Checked, Suspect


class Clue(NamedTuple):
    """One row of `CLUES`. Its two rates are first guesses, which the operator's lines outweigh."""

    # The shares of returners, and of honest close matches, that show it. The latter are relatives.
    returners: float
    honest: float
    # What an analyst reads when it is there, and when it is not.
    present: str
    absent: str
    # False where the lack of it says nothing.
    counts_when_absent: bool = True


# A kind of identifier is a clue too, named with this before it, as an operator may call one `name`.
IDENTIFIER = "#"
_BOTH = IDENTIFIER + NAME_AND_ADDRESS
_ANY_IDENTIFIER = Clue(0.3, 0.05, "The same {}", "Another {}")
# Clues are weighed in this order, with the identifiers after the handset.
CLUES: Mapping[str, Clue] = {
    HANDSET: Clue(0.5, 0.05, "The same handset", "No handset in common"),
    _BOTH: Clue(0.05, 0.005, "The same name and address", "Not both name and address"),
    "name": Clue(0.2, 0.03, "An alike name", "The names differ"),
    "address": Clue(0.4, 0.4, "An alike address", "The addresses differ"),
    # A line cannot call once it is cut, so the lack of calls says nothing.
    "called_each_other": Clue(
        0.05, 0.4, "The two lines called each other", "", counts_when_absent=False
    ),
}
# Every guess weighs as much as so many lines: enough to steady a rate, and few enough to give way.
PRIOR_LINES = 10
# Returners are rare, so that guess weighs more: as if one of so many new lines had been one.
PRIOR_NEW_LINES = 100

# The clues that could be checked for a pair, in the order of weighing, and whether each is there.
Pattern = tuple[tuple[str, bool], ...]


class Factor(NamedTuple):
    """By how much one fact about a pair multiplies the odds that it is one person."""

    clue: str
    present: bool
    factor: float


class Count(NamedTuple):
    """The lines that show a clue, of those for which it could be checked."""

    shown: float = 0.0
    checked: float = 0.0

    def rate(self, guess: float) -> float:
        """The share that shows it, drawn towards a guess."""
        return (self.shown + guess * PRIOR_LINES) / (self.checked + PRIOR_LINES)


_NONE = Count()


def row_of(clue: str) -> Clue:
    """Look a clue up in `CLUES`. Every kind of identifier has the same row."""
    return CLUES.get(clue, _ANY_IDENTIFIER)


def pattern_of(suspect: Suspect) -> Pattern:
    """What was checked for a pair. A shared name and address count as one clue, and not three."""
    return pattern_from(suspect.checked)


@lru_cache(maxsize=1 << 12)
def pattern_from(given: Checked) -> Pattern:
    """The pattern of a suspect's `checked`. Thousands of pairs show only a few dozen patterns."""
    clues, identifiers = given
    checked = dict(clues)
    found = {IDENTIFIER + kind: shared for kind, shared in sorted(identifiers)}
    found |= {clue: checked[clue] for clue in CLUES if clue in checked}
    if found.get(_BOTH):
        found = {clue: shared for clue, shared in found.items() if clue not in ("name", "address")}
    return starting_with(HANDSET, tuple(found.items()))


@lru_cache(maxsize=1 << 12)
def starting_with(first: str, pattern: Pattern) -> Pattern:
    """The same pattern, with one clue weighed before the others."""
    return tuple(sorted(pattern, key=lambda clue: clue[0] != first))


@dataclass(frozen=True)
class HonestRates:
    """How often each clue shows in one group of honest pairs, given the clues before it.

    A household's card, e-mail and address go together. So each rate is counted among the pairs that
    share the same earlier clues, and the product of the rates is the share of the whole pattern.
    """

    # By the earlier clues that are there and then the clue itself, with a space between them.
    counts: Mapping[str, Count] = field(default_factory=dict)

    @classmethod
    def of(cls, patterns: Mapping[Pattern, int]) -> Self:
        """Count the rates, given how many honest pairs show each pattern."""
        shown, checked = Counter[str](), Counter[str]()
        for pattern, pairs in patterns.items():
            for key, (_, present) in zip(_keys(pattern), pattern, strict=True):
                checked[key] += pairs
                if present:
                    shown[key] += pairs
        return cls({key: Count(shown[key], checked[key]) for key in sorted(checked)})


def weigh_clues(
    pattern: Pattern, returners: Mapping[str, Count], groups: Sequence[HonestRates]
) -> list[Factor]:
    """Each clue's likelihood ratio. Over honest pairs of the last group, their product averages 1.

    Each of the `groups` is a part of the one before it, whose rate is its first guess.
    """
    factors = []
    for key, (clue, present) in zip(_keys(pattern), pattern, strict=True):
        row = row_of(clue)
        if not present and not row.counts_when_absent:
            continue
        ours = returners.get(clue, _NONE).rate(row.returners)
        theirs = row.honest if key == clue else max(row.honest, _as_one_fact(key, ours))
        for group in groups:
            theirs = group.counts.get(key, _NONE).rate(theirs)
        ratio = ours / theirs if present else (1 - ours) / (1 - theirs)
        factors.append(Factor(clue, present, ratio))
    return factors


def _as_one_fact(key: str, returners: float) -> float:
    """A first guess at the honest rate of a clue that follows other shared ones.

    The details that a shop takes down are one fact until honest pairs show otherwise, as a
    household may give them all. A handset goes with them less often.
    """
    *earlier, clue = key.split()
    return returners if clue != HANDSET and earlier != [HANDSET] else returners / 2


def count_clues(patterns: Iterable[tuple[Pattern, float]]) -> dict[str, Count]:
    """Count each clue over some patterns, each with the share of a line that it counts as."""
    shown, checked = defaultdict[str, float](float), defaultdict[str, float](float)
    for pattern, weight in patterns:
        for clue, present in pattern:
            checked[clue] += weight
            if present:
                shown[clue] += weight
    return {clue: Count(shown[clue], checked[clue]) for clue in sorted(checked)}


@lru_cache(maxsize=1 << 12)
def _keys(pattern: Pattern) -> Sequence[str]:
    """Each clue's key in `HonestRates.counts`."""
    keys, shared = [], ""
    for clue, present in pattern:
        keys.append(shared + clue)
        if present:
            shared += f"{clue} "
    return keys
