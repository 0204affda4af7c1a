"""A pair's evidence besides its tail, as odds and as a weight that divides its p-value.

Each factor of a weight averages at most 1 over an honest line's strong, watched matches. So it
moves the allowance of false alerts towards the pairs that look like returns, and adds nothing to it
(Genovese, Roeder and Wasserman 2006).
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from callprint_detector.calibrating.calibration import Calibration
from callprint_detector.calibrating.clue_rates import TRACE, Count, checked, count_clues, prior_of
from callprint_detector.calibrating.fits import STRONG
from callprint_detector.calibrating.pairs import Pair
from callprint_detector.calibrating.returners import StandIn
from callprint_detector.deciding.findings import Factor
from callprint_detector.scoring.looks import Suspect
from callprint_detector.scoring.traces import NAME_AND_ADDRESS

# The most that one clue weighs. A rare one would otherwise get far more than it needs, at the cost
# of the matches without it, and a wrong rate would do that much more harm.
_MOST = 10.0
# Returners to households and to fleets, as if seen already.
_PRIOR_KINDS = (9.0, 1.0)


class Weighed(NamedTuple):
    """What the calibration says of one best match."""

    watched_chance: float
    # By how much the gap and the kind of old line multiply the odds, and then each clue.
    circumstances: float
    clues: list[Factor]
    # The factors of the weight, by name.
    weights: dict[str, float]


def weigh(pair: Pair, calibration: Calibration, own: Sequence[StandIn] = ()) -> Weighed:
    """`own` are the stand-ins of the pair's own old account, which must teach it nothing."""
    honest, weights = calibration.watched.of(pair), {"gap": calibration.gaps.factor(pair, own)}
    if all(honest):
        # The share of returners who had this kind of line, over the share of honest matches.
        seen = [count + prior for count, prior in zip(calibration.kinds, _PRIOR_KINDS, strict=True)]
        seen[pair.kind] -= sum(one.share * len(own) for one in own if one.pair.new is pair.new)
        weights["fleets"] = seen[pair.kind] / sum(seen) * sum(honest) / honest[pair.kind]
    circumstances = weights["gap"] * weights.get("fleets", 1.0)
    clues, of_clues = weigh_clues(pair.suspect, calibration, count_clues(own))
    if pair.is_in_doubt:
        weights, of_clues = {"called_before" if pair.called_before else "housemates": 0.0}, {}
    return Weighed(sum(honest), circumstances, clues, weights | of_clues)


def weigh_clues(
    suspect: Suspect, calibration: Calibration, own: Mapping[str, Count] = {}
) -> tuple[list[Factor], dict[str, float]]:
    """How much likelier a returner is than an honest line to show or lack each, and its weight."""
    odds, weights, strong = [], {}, suspect.tail <= STRONG
    for clue, present in checked(suspect).items():
        # A cut line cannot call, so that two lines did not call each other says nothing.
        if clue == "called_each_other" and not present:
            continue
        ours, prior = calibration.clues.returners(clue, own), prior_of(clue)
        theirs = calibration.clues.honest(clue, strong=strong)
        # What is learnt may mute a clue, but not turn it round. A strong match's address has no
        # prior side, as housemates may share one more often than returners keep theirs.
        turned = (ours - theirs) * (prior.returners - (prior.strong if strong else prior.weak)) < 0
        if turned or (clue in ("name", "address") and suspect.traces.get(NAME_AND_ADDRESS)):
            ours = theirs
        shown, lacking = ours / theirs, (1 - ours) / (1 - theirs)
        odds.append(Factor(clue, present, shown if present else lacking))
        weight = min(shown, _MOST)
        weights[clue.removeprefix(TRACE)] = (
            weight if present else (1 - theirs * weight) / (1 - theirs)
        )
    return odds, weights
