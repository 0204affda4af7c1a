"""Learning the day's model from the window, with no label."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from callprint_detector.controls.family import At, Family
from callprint_detector.controls.ranks import Ranks
from callprint_detector.evidence.clues import PRIOR_NEW_LINES
from callprint_detector.evidence.decoys import Decoys
from callprint_detector.evidence.lesson import ROUNDS, Lesson
from callprint_detector.evidence.model import Evidence, Model, Relatives
from callprint_detector.evidence.pairs import Pair, best_matches, other_matches
from callprint_detector.evidence.watched import Watched
from callprint_detector.evidence.watchlist import Watchlist
from callprint_detector.records.calls import Floats
from callprint_detector.records.lines import LineKey
from callprint_detector.scoring.graph import RecordGraph


class Weighed(NamedTuple):
    """The day's model, and the window's pairs with their evidence."""

    model: Model
    # The best matches by contacts, which the rule tests, and the other pairs.
    tested: Sequence[tuple[Pair, Evidence]]
    others: Sequence[tuple[Pair, Evidence]]
    # How many returners the window holds, those that its looks miss included. One match is left
    # out, so that no line counts towards the reach that it is tested with.
    returners: float


def learn(
    graph: RecordGraph,
    family: Family,
    before: Model,
    ranks: Mapping[int, Ranks],
    cases: Collection[LineKey],
) -> Weighed:
    """Learn the day's model from the window, and weigh the window's pairs by it.

    `before` is yesterday's model, `ranks` today's controls, and `cases` the lines with one.

    Honest rates come from today's window. What returners are like comes from earlier days, and
    today's lesson serves only lines that are yet to be connected.
    """
    pairs = best_matches(graph, family)
    model = _of_honest_lines(family, before, ranks, pairs, cases)
    evidence = [model.weigh(pair) for pair in pairs]

    tested = np.array(list(family.tested.values()))
    by_kind = np.array([family.fits[at].found for at in family.tested])
    mixes = np.array([model.lesson_for(since).mix for since, _ in family.tested])
    found = float(tested @ (by_kind * mixes).sum(axis=1) / tested.sum()) if len(tested) else 1.0
    share, chances = fit_share(np.array([one.ratio for one in evidence]), found * family.size)

    lessons = {day: one for day, one in model.lessons.items() if day > family.window.start}
    if family.tested:
        lessons[family.tick + 1] = Lesson.learn(
            pairs,
            chances,
            found=tested @ by_kind / tested.sum(),
            honest_gaps=model.watched.gaps,
            first_gap=model.watched.first_gap,
            earlier=model.lesson_for(family.window.start),
        )
    lessons[family.window.start] = model.lesson_for(family.window.start)

    shown = {at: shown_by(model, at[0], family.fits[at].found) for at in family.tested}
    listed = other_matches(family)
    watchlist = Watchlist.learn(graph, family, listed, lambda at: shown.get(at, 0.0))
    model = replace(model, lessons=dict(sorted(lessons.items())), share=share, watchlist=watchlist)
    others = [
        (pair, model.weigh(pair, shown[_cohort(pair)] if pair.look.hypotheses else 0.0))
        for pair in listed
    ]
    returners = float(chances.sum() - 1) / found
    return Weighed(model, list(zip(pairs, evidence, strict=True)), others, returners)


def shown_by(model: Model, since: int, found: Floats) -> float:
    """The share of returners whom a look finds, given the share `found` of each kind.

    The last kind is left out, as it is found only by luck.
    """
    return float(found[:-1] @ model.lesson_for(since).mix[:-1])


def fit_share(ratios: Floats, findable: float) -> tuple[float, Floats]:
    """The share of returners that best explains some likelihood ratios, and each one's chance.

    `findable` is how many the looks would find if every line were a returner.
    """
    share = 1 / PRIOR_NEW_LINES
    for _ in range(ROUNDS):
        chances = share * ratios / (1 - share + share * ratios)
        returners = float(chances.sum())
        share = (1 + returners) / (PRIOR_NEW_LINES + max(findable, returners))
    return share, chances


def _of_honest_lines(
    family: Family,
    before: Model,
    ranks: Mapping[int, Ranks],
    pairs: Sequence[Pair],
    cases: Collection[LineKey],
) -> Model:
    """Begin the day's model with all that the window shows of honest lines."""
    strong = [pair for pair in pairs if pair.is_strong]
    return Model(
        method=family.method.id,
        ranks={**before.ranks, **ranks},
        latest={days: since for since, days in sorted(family.fits) if family.tested},
        last_look=family.method.looks[-1],
        lessons=before.lessons,
        watched=Watched.learn(family),
        decoys=Decoys.learn(family, cases),
        relatives=Relatives(
            called_before=sum(pair.called_before for pair in strong),
            housemates=sum(pair.has_housemates for pair in strong),
            among=family.size,
        ),
    )


def _cohort(pair: Pair) -> At:
    return pair.new.since, pair.look.days
