"""The graph's earlier, flat interface, until its callers have moved to the three parts."""

from typing import Any

from detector.deciding.decisions import Decision, decide
from detector.deciding.family import Family


def decision_at(graph: Any, method: Any, start: int, tick: int) -> Decision:
    return decide(Family.read(graph, method, start, tick), graph.lines)


class Flat:
    contacts: Any
    lines: Any
    decisions: Any

    def hubs(self, *arguments: Any) -> Any:
        return self.contacts.hubs(*arguments)

    def circle(self, *arguments: Any) -> Any:
        return self.contacts.circle(*arguments)

    def connected(self, *arguments: Any) -> Any:
        return self.lines.connected(*arguments)

    def family(self, ticks: range) -> Any:
        return self.decisions.looks(ticks), self.decisions.fits(ticks)

    def cases(self, *arguments: Any) -> Any:
        return self.decisions.cases(*arguments)

    def alert(self, case_id: str) -> Any:
        return self.decisions.alerts([case_id]).get(case_id)
