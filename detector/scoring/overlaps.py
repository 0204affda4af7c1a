"""What the textbook nulls ask of a graph: pairs' plain overlaps, and the degrees to fit to."""

from collections.abc import Mapping
from typing import NamedTuple

from detector.records.lines import LineKey


class Overlap(NamedTuple):
    """A probe, by its row, and one of its candidates."""

    probe: int
    line: LineKey
    shared: int
    score: float


class Overlaps(NamedTuple):
    # Of each probe, hubs included.
    contacts: list[int]
    # In order of probe and line. Only candidates that were cut by the end of the grace are listed.
    pairs: list[Overlap]


class Degrees(NamedTuple):
    """The past circles of the lines that may be candidates, without hubs and ignored numbers."""

    # How many lines have a circle of each size. Empty circles are not counted.
    circles: Mapping[int, int]
    # How many contacts are in each number of circles.
    contacts: Mapping[int, int]
    # The size of the circle, empty or not, of each line that was cut by the end of the grace.
    cut: Mapping[LineKey, int]
