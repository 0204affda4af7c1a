"""The window as a closed tick left it, for those who ask about it afterwards."""

from detector.closing import window_at
from detector.deciding.decisions import Decision, decide
from detector.graph import Graph
from detector.method import Method


def decision_at(graph: Graph, method: Method, start: int, tick: int) -> Decision:
    """Only the last closed tick can be asked about: each line keeps just its latest look."""
    window = window_at(method, start, tick)
    lines = {line.key: line for line in graph.connected(window) if method.tests(line)}
    looks, _ = graph.family(window)
    return decide(graph, method, lines, [look for look in looks if look.line in lines])
