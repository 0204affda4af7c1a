"""The one place that decides: from the window's evidence to tiers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from callprint_detector import fdr
from callprint_detector.controls.family import Family
from callprint_detector.deciding.findings import Finding, Standing
from callprint_detector.deciding.prospects import Prospects
from callprint_detector.evidence.learning import Weighed
from callprint_detector.evidence.model import Evidence, Model
from callprint_detector.evidence.pairs import Pair
from callprint_detector.method import Method
from callprint_detector.records.calls import Floats
from callprint_detector.records.lines import LineKey

# The rule's reach, for each returner that the window holds. An alert then has a chance of about
# 95% or more. With a longer one, a line's several looks take the false share of all alerts past q.
_REACH = 1.1
# The review tier is what would alert at so many times q: a chance of about three in four.
_REVIEW = 5.0


class Outcome(NamedTuple):
    """What the rule says of one hypothesis."""

    q_value: float
    tier: Standing | None


@dataclass(frozen=True)
class Decision:
    """The findings of one day over the whole window, and the rule that gave them."""

    # One for each line that has a watched match.
    findings: Sequence[Finding]
    # Every watched match by contacts, with its tier, strongest first.
    tested: Sequence[Finding]
    rule: fdr.Rule
    # A textbook null learns nothing.
    model: Model = field(default_factory=Model)
    prospects: Prospects | None = None

    def count(self, tier: Standing) -> int:
        """Count the hypotheses that pass in just this tier today, old cases included."""
        return sum(finding.tier == tier for finding in self.tested)

    def needed(self, q: float) -> float:
        """The evidence with which one more line would alert."""
        return float(self.rule.needed(self.count("alert") + 1, q))


def decide(family: Family, weighed: Weighed) -> Decision:
    """Test the best matches, and make leads of the likely pairs that are left."""
    method, model, prospects = family.method, weighed.model, Prospects.of(family, weighed)
    learnt = _learnt_rule(family, weighed, prospects)
    ratios = np.array([evidence.ratio for _, evidence in weighed.tested])
    if method.rule == "by":
        rule = fdr.Rule.benjamini_yekutieli(family.size)
        strength = fdr.inverse([model.p_value(pair) for pair, _ in weighed.tested])
        outcomes = by_p_values(strength, family.size, method)
    else:
        rule, strength = learnt, ratios
        outcomes = _outcomes(learnt.step_up(ratios), method.q, _REVIEW)
        outcomes = [one._replace(q_value=_under_one(one.q_value)) for one in outcomes]
    passing = sum(outcome.tier == "alert" for outcome in outcomes)
    model = replace(model, rule=learnt, passing=passing)

    others = defaultdict(list)
    for pair, evidence in weighed.others:
        others[pair.new.key].append((pair, evidence))
    tested, found = [], dict[LineKey, Finding]()
    for at in np.argsort(-strength, kind="stable").tolist():
        (pair, evidence), (q_value, tier) = weighed.tested[at], outcomes[at]
        rivals = others.pop(pair.new.key, [])
        finding = Finding.of(model, pair, evidence, [e.ratio for _, e in rivals], q_value, tier)
        tested.append(finding)
        is_best = tier or all(rival.ratio <= evidence.ratio for _, rival in rivals)
        found[pair.new.key] = finding if is_best else likeliest(model, [(pair, evidence), *rivals])
    found |= {key: likeliest(model, some) for key, some in others.items()}

    findings = [
        structs.replace(one, tier="lead")
        if not one.tier and (one.chance or 0) >= method.lead_chance
        else one
        for one in found.values()
    ]
    return Decision(findings, tested, rule, model, prospects)


def likeliest(model: Model, options: Sequence[tuple[Pair, Evidence]]) -> Finding:
    """The likeliest of one new line's pairs, where it is not tested in the day's family.

    Its q-value is the one that so much evidence would get as one more hypothesis. Since no promise
    stands behind that, it is never under the pair's own chance of being wrong.
    """
    (pair, evidence), *rivals = sorted(options, key=lambda option: -option[1].ratio)
    level = float(model.rule.needed(model.passing + 1)) / evidence.ratio
    q_value = max(_under_one(level), 1 - model.chance(evidence.ratio))
    return Finding.of(model, pair, evidence, [rival.ratio for _, rival in rivals], q_value)


def by_p_values(inverses: Floats, size: int, method: Method) -> list[Outcome]:
    """Test hypotheses, given 1 over each p-value.

    Alerts must pass the rule of Benjamini and Yekutieli, and reviews that of Benjamini and
    Hochberg.
    """
    rule = fdr.Rule.benjamini_yekutieli(size)
    outcomes = _outcomes(rule.step_up(inverses), method.q, 1 / rule.boost)
    return [one._replace(q_value=min(1.0, one.q_value)) for one in outcomes]


def _outcomes(levels: Floats, q: float, review: float) -> list[Outcome]:
    return [
        Outcome(level, "alert" if level <= q else "review" if level <= review * q else None)
        for level in levels.tolist()
    ]


def _learnt_rule(family: Family, weighed: Weighed, prospects: Prospects) -> fdr.Rule:
    size, q = max(1, family.size), family.method.q
    # Among a few lines, the promise alone would allow an alert that is more likely false than not.
    reach = min(_REACH * max(1.0, weighed.returners), size * weighed.model.odds / q)
    boost = fdr.largest_boost(prospects.evidence.ravel(), prospects.shares.ravel(), size, reach, q)
    return fdr.Rule(size, boost, reach)


def _under_one(level: float) -> float:
    """Turn a level of the rule into a q-value under 1.

    A promise of over one half is no promise. So past that, a q-value only keeps the order.
    """
    return level if level <= 1 / 2 else 1 - 1 / (4 * level)
