"""What a null is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from detector.deciding.looks import Fit, Look
from detector.graph import Graph
from detector.records.lines import Line
from detector.scoring.matches import Span
from detector.scoring.rings import Scorer


@dataclass(frozen=True)
class Cohort:
    """New lines that were connected on one tick and are due the same look. None is a hub."""

    lines: Sequence[Line]
    span: Span
    graph: Graph
    scorer: Scorer
    # The store's first tick: lines connected by then are settled.
    start: int
    # New lines in the window that have been, or are being, examined.
    family_size: int


# One look for each line of the cohort, and the fit if the null has controls.
Null = Callable[[Cohort], tuple[list[Look], Fit | None]]
