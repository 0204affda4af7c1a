"""A day's looks: each due line's best matches, and where they rank under the null."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from callprint_detector.controls.cohort import Cohort, Established, Examined, Kept
from callprint_detector.controls.family import At, Family
from callprint_detector.controls.keeping import is_steady, sample_size
from callprint_detector.controls.ranks import Ranks
from callprint_detector.records.lines import Line, LineKey
from callprint_detector.scoring.clues import with_clues
from callprint_detector.scoring.graph import RecordGraph
from callprint_detector.scoring.looks import Look
from callprint_detector.scoring.matches import Span
from callprint_detector.scoring.people import People
from callprint_detector.scoring.rings import Scorer
from callprint_detector.scoring.tables import among, line_ids


class Examiner:
    """Examines the lines that are due on one tick.

    It keeps what it has read, so a second pass on the same tick costs little.
    """

    def __init__(
        self,
        graph: RecordGraph,
        family: Family,
        start: int,
        ranks: Mapping[int, Ranks],
        examine: Callable[[Cohort], Examined],
    ) -> None:
        """`family` is yesterday's, `ranks` each look's last controls, and `examine` the null's."""
        self._examine, self._due = examine, family.due()
        self._lines = {line.key: line for lines in self._due.values() for line in lines}
        ids = line_ids(self._lines)
        self._size = len(family.looks) + int(np.count_nonzero(~among(ids, family.looks.id)))
        self._graph, self._family, self._start, self._ranks = graph, family, start, ranks
        self._hubs: dict[int, frozenset[str]] = {}
        self._checked: dict[tuple[LineKey, ...], Look] = {}
        self._examined: dict[At, Examined] = {}
        self._agreed: set[tuple[int, int]] = set()
        self._scorer = Scorer(graph.contacts)
        self._established = Established(graph.lines, family.method, start, family.tick)

    def examine(self, people: People) -> list[Examined]:
        """Examine each cohort that is due today, in order, given who is known to be who."""
        for at, lines in self._due.items():
            span = self.span(*at, people)
            if not self._scorer.answers_stand(span):
                self._examined[at] = self._cohort(lines, span)
        return list(self._examined.values())

    def span(self, since: int, days: int, people: People) -> Span:
        """A look's ticks, with the hubs of the history that ends with them."""
        stop, method = since + days, self._family.method
        if stop not in self._hubs:
            self._hubs[stop] = self._graph.contacts.hubs(range(stop - method.history, stop), method)
        return Span(since, days, method, self._hubs[stop], people)

    def is_hub(self, look: Look) -> bool:
        """Whether one of today's looks was at a hub."""
        return look.line.number in self._hubs[look.line.since + look.days]

    def _kept(self, span: Span) -> Kept | None:
        ranks = self._ranks.get(span.days)
        if ranks is None or not is_steady(self._ranks.values()):
            return None
        if (sample := sample_size(ranks, span, self._start)) is None:
            return None
        fit = self._family.fits.get((ranks.since, span.days))
        # A sample that agreed in the first pass is not scored again.
        agreed = (span.since, span.days) in self._agreed
        return Kept(fit, ranks, 0 if agreed else sample) if fit else None

    def _with_clues(self, looks: Sequence[Look], span: Span) -> list[Look]:
        """Add clues to some looks. A second pass checks only the pairs that are new to it."""

        def pair(look: Look) -> tuple[LineKey, ...]:
            return look.line, *(suspect.line for suspect in look.suspects)

        pairs = list(map(pair, looks))
        fresh = {at: look for at, look in zip(pairs, looks, strict=True) if at not in self._checked}
        if fresh:
            checked = with_clues(self._graph, self._lines, list(fresh.values()), span)
            self._checked.update(zip(fresh, checked, strict=True))
        return [
            self._checked[at] if at in fresh else look.with_clues_of(self._checked[at])
            for at, look in zip(pairs, looks, strict=True)
        ]

    def _cohort(self, lines: list[Line], span: Span) -> Examined:
        last = self._ranks.get(span.days)
        cohort = Cohort(
            lines=[line for line in lines if line.number not in span.hubs],
            span=span,
            graph=self._graph,
            scorer=self._scorer,
            established=self._established,
            cuts=self._family.cuts,
            family_size=self._size,
            with_clues=partial(self._with_clues, span=span),
            last=last,
            kept=self._kept(span),
        )
        found = self._examine(cohort)
        if found.ranks is last:
            self._agreed.add((span.since, span.days))
        hubs = [line for line in lines if line.number in span.hubs]
        untested = [Look(line.key, span.days, span.method.null) for line in hubs]
        return found._replace(looks=found.looks + untested)
