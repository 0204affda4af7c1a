"""The evidence that a returner can expect today. The rule's boost and the self-check rest on it."""

from typing import NamedTuple, Self

import numpy as np

from callprint_detector.controls.family import Family
from callprint_detector.controls.returners import KEEPS
from callprint_detector.evidence.learning import Weighed
from callprint_detector.records.calls import Floats

# The factors of the gap and the clues are summed up by their deciles.
_QUANTILES = (np.arange(10) + 0.5) / 10


class Prospects(NamedTuple):
    """The evidence that the window's tested lines would get, if each were a returner."""

    # One row for each cohort and bin of rank, and one column for each factor of gap and clues.
    evidence: Floats
    # By row, the share of the returners that falls there: of each of `KEEPS`, and of the real mix.
    by_kind: Floats
    mixed: Floats
    # The most evidence that contacts alone can give a line of any cohort.
    best: float

    @classmethod
    def of(cls, family: Family, weighed: Weighed) -> Self:
        """Work it out from the known returners' curves, and the clues of the likely returners."""
        model, tested = weighed.model, sum(family.tested.values())
        ratios, by_kind, mixed = [np.zeros(0)], [np.zeros((len(KEEPS), 0))], [np.zeros(0)]
        for (since, days), lines in family.tested.items():
            fit, mix = family.fits[since, days], np.array(model.lesson_for(since).mix)
            honest = model.watched.share * model.watched.excess[days]
            ratios.append(mix @ fit.lifts / min(1.0, honest))
            by_kind.append(fit.lifts * fit.widths * lines / tested)
            mixed.append(mix @ by_kind[-1])

        # One returner is taken to have neither gap nor clues, for a window that has shown none.
        factors, weights = [1.0], [1.0]
        for _, evidence in weighed.tested:
            factors.append(evidence.ratio / evidence.contacts)
            weights.append(model.chance(evidence.ratio))
        usual = np.quantile(factors, _QUANTILES, weights=weights, method="inverted_cdf")
        contacts = np.concatenate(ratios)
        best = float(contacts.max(initial=0))
        return cls(np.outer(contacts, usual), np.hstack(by_kind), np.concatenate(mixed), best)

    @property
    def shares(self) -> Floats:
        """The share of the returners that gets each of `evidence`."""
        return np.outer(self.mixed, np.full(len(_QUANTILES), 1 / len(_QUANTILES)))

    def passing(self, needed: float) -> Floats:
        """For each row, the share of its returners that gets this much evidence."""
        return np.asarray((self.evidence >= needed).mean(axis=1))
