"""Cases as a graph of numbers, for NetworkX and for tools that read GraphML, such as Gephi."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from callprint_detector.cases.alerts import Alert

if TYPE_CHECKING:
    import networkx as nx


def graph_of(alerts: Alert | Iterable[Alert]) -> "nx.Graph[str]":
    """Build a graph of the lines of one case or several, and of the contacts that they share.

    A node is a number, and its `role` is `new`, `old` or `contact`. An edge's `kind` is `match`,
    with the case's `tier` and `chance`, or `contact`, with its `days`. Each case is shown as its
    latest revision has it.
    """
    # It takes a fifth of a second to load, and few commands need it.
    import networkx as nx

    revisions = [alerts] if isinstance(alerts, Alert) else sorted(alerts, key=lambda a: a.revision)
    cases = {alert.id: alert for alert in revisions}.values()
    graph: nx.Graph[str] = nx.Graph()
    for alert in cases:
        for shared in alert.evidence:
            earlier = shared.old_contact or shared.contact
            graph.add_nodes_from((shared.contact, earlier), role="contact")
            graph.add_edge(
                alert.new_number, shared.contact, kind="contact", days=len(shared.new_days)
            )
            graph.add_edge(alert.old_number, earlier, kind="contact", days=len(shared.old_days))
    graph.add_nodes_from((alert.old_number for alert in cases), role="old")
    for alert in cases:
        graph.add_node(alert.new_number, role="new")
        chance = {} if alert.chance is None else {"chance": alert.chance}
        graph.add_edge(alert.new_number, alert.old_number, kind="match", tier=alert.tier, **chance)
    return graph


def graphml(alerts: Iterable[Alert]) -> str:
    """Write the graph that `graph_of` builds as a GraphML document."""
    import networkx as nx

    return "\n".join(nx.generate_graphml(graph_of(alerts)))
