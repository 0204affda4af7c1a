"""The one seam at which a null plugs in. A null says what an honest newcomer is compared with."""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from typing import NamedTuple

import numpy as np

from callprint_detector import fdr
from callprint_detector.controls import drawing, textbook
from callprint_detector.controls.cohort import Cohort, Examined
from callprint_detector.controls.family import Family
from callprint_detector.controls.ranks import Ranks
from callprint_detector.deciding.decisions import Decision, by_p_values, decide
from callprint_detector.deciding.findings import Finding
from callprint_detector.evidence.learning import learn
from callprint_detector.evidence.model import Model
from callprint_detector.method import NullName
from callprint_detector.records.lines import LineKey
from callprint_detector.scoring.graph import RecordGraph

# Wraps a named stage, so that the caller can time it. The detector itself has no clock.
Stage = Callable[[str], AbstractContextManager[object]]


class Day(NamedTuple):
    """What a null decides a day from."""

    graph: RecordGraph
    family: Family
    # Yesterday's model, today's fresh controls by look, and the lines that have had a case.
    model: Model
    ranks: Mapping[int, Ranks]
    cases: Collection[LineKey]
    stage: Stage


class Null(NamedTuple):
    """How a cohort gets its looks, and how the window's looks become findings."""

    examine: Callable[[Cohort], Examined]
    decide: Callable[[Day], Decision]
    uses_clues: bool


def _by_evidence(day: Day) -> Decision:
    with day.stage("calibrate"):
        weighed = learn(day.graph, day.family, day.model, day.ranks, day.cases)
    with day.stage("decide"):
        return decide(day.family, weighed)


def _by_tails(day: Day) -> Decision:
    """Decide under a textbook null, where a pair's tail is its p-value and its only evidence."""
    family = day.family
    looks = family.whole(family.looks.best != 0)
    older = family.older([suspect.line for _, look in looks for suspect in look.suspects])
    pairs = [
        (new, old, look, suspect)
        for new, look in looks
        for suspect in look.suspects
        if (old := older.get(suspect.line)) and family.can_accuse(new, old)
    ]
    pairs.sort(key=lambda pair: (pair[3].tail, -pair[3].score))
    inverses = fdr.inverse(np.array([suspect.tail for *_, suspect in pairs]))
    outcomes = by_p_values(inverses, family.size, family.method)
    tested = [
        Finding(new, old, look, suspect, suspect.tail, q_value, tier)
        for (new, old, look, suspect), (q_value, tier) in zip(pairs, outcomes, strict=True)
    ]
    strongest = {finding.new.key: finding for finding in reversed(tested)}
    return Decision(
        list(strongest.values())[::-1], tested, fdr.Rule.benjamini_yekutieli(family.size)
    )


NULLS: Mapping[NullName, Null] = {
    "controls": Null(drawing.examine, _by_evidence, uses_clues=True),
    **dict.fromkeys(textbook.FITS, Null(textbook.examine, _by_tails, uses_clues=False)),
}
