"""The rotations in files of records."""

from typing import NamedTuple

from callprint.cases import turnover
from callprint.files.scanning import close_all
from callprint.progress import Track, untracked
from callprint_detector.deciding.tallies import Tally, so_far
from callprint_detector.errors import InputError
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method


class Rotations(NamedTuple):
    """The pairs, and the counts that the service would have kept of them."""

    pairs: list[turnover.Rotation]
    tallies: list[Tally]


def find_rotations(
    graph: MemoryGraph, method: Method, ticks: range, track: Track = untracked
) -> Rotations:
    """Close every day. Each new line is judged as it stood on its last day in the window."""
    if method.null != "controls":
        raise InputError("rotations need a chance, which only --null controls gives")
    found, days = [], []
    for closing in close_all(graph, method, ticks, track, tallied=True):
        tick = closing.report.tick
        leaving = tick + 1 - method.window
        found += [one for one in closing.rotations if one.new.since == leaving or tick == ticks[-1]]
        days.append(closing.report.tallies)
    return Rotations(turnover.listed(graph, method, found), so_far(days))
