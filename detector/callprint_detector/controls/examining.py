"""A day's looks: each due line's best matches, and where they rank under the null."""

from collections.abc import Callable, Mapping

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
        *,
        uses_clues: bool,
    ) -> None:
        """`family` is yesterday's, and `ranks` each look's last controls.

        `examine` and `uses_clues` are those of the method's null.
        """
        self._examine, self._uses_clues, self._due = examine, uses_clues, family.due()
        self._lines = {line.key: line for lines in self._due.values() for line in lines}
        ids = line_ids(self._lines)
        self._size = len(family.looks) + int(np.count_nonzero(~among(ids, family.looks.id)))
        self._graph, self._family, self._start, self._ranks = graph, family, start, ranks
        self._hubs: dict[int, frozenset[str]] = {}
        self._checked: dict[LineKey, Look] = {}
        self._examined: dict[At, Examined] = {}
        self._agreed: set[tuple[int, int]] = set()
        self._scorer = Scorer(graph.contacts)
        self._established = Established(graph.lines, family.method, start, family.tick)

    def examine(self, people: People) -> list[Examined]:
        """Examine each cohort that is due today, in order, given who is known to be who."""
        spans = {at: self.span(*at, people) for at in self._due}
        changed = {
            at: self._cohort(self._due[at], span)
            for at, span in spans.items()
            if not self._scorer.answers_stand(span)
        }
        for at, found in (self._with_clues(changed) if self._uses_clues else changed).items():
            span = spans[at]
            hubs = [line for line in self._due[at] if line.number in span.hubs]
            untested = [Look(line.key, span.days, span.method.null) for line in hubs]
            self._examined[at] = found._replace(looks=found.looks + untested)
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

    def _with_clues(self, cohorts: Mapping[At, Examined]) -> dict[At, Examined]:
        """Add clues to some cohorts' looks. A second pass checks only the pairs that are new."""

        def is_checked(look: Look) -> bool:
            return look.line in self._checked and self._checked[look.line].has_suspects_of(look)

        looks = [look for cohort in cohorts.values() for look in cohort.looks]
        fresh = [look for look in looks if not is_checked(look)]
        checked = with_clues(self._graph, self._family.method, self._lines, fresh)
        self._checked |= checked

        def with_its_clues(look: Look) -> Look:
            return checked.get(look.line) or look.with_clues_of(self._checked[look.line])

        return {
            at: cohort._replace(looks=list(map(with_its_clues, cohort.looks)))
            for at, cohort in cohorts.items()
        }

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
            last=last,
            kept=self._kept(span),
        )
        found = self._examine(cohort)
        if found.ranks is last:
            self._agreed.add((span.since, span.days))
        return found
