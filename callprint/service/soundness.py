"""These checks of the input hold a day open, since closing it cannot be undone.

They read the store alone, so every process finds the same, before and after a restart.
"""

from collections.abc import Collection

from callprint.files.checking.tally import Tally
from callprint.files.checking.warnings import InputWarning, none_called, of_lines, stop_for
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.store.state import State, Store
from callprint_detector.method import Method
from callprint_detector.records.lines import LineEvent, rank
from callprint_detector.ticks import TICK
from callprint_ingest.parsing.masking import masked
from callprint_ingest.parsing.reading import Reading

_SAMPLED = 2000
# Fewer lines might all be silent by chance.
_FEWEST_TO_FIND, _MOST_TO_FIND = 100, 300


def fault_in(store: Store, state: State, through: int, accepted: Collection[str]) -> str | None:
    """Say why closing the days up to `through` would lose many alerts, naming nobody."""
    method, tally = state.method or Method(), Tally()
    first = state.closed + 1 - method.lookback
    rows = store.connection.value(
        "lines/sample_to_check", first=first, through=through, count=_SAMPLED
    )
    events = [
        LineEvent(number=number, event=event, time=time, reason=reason, account=account)
        for number, event, time, reason, account in rows
    ]
    tally.add_events(events)
    found = list(of_lines(tally, Reading(), method))
    lines = {e.number for e in events if e.event == "connected" and e.time // TICK < through}
    if len(some := sorted(lines, key=rank)[:_MOST_TO_FIND]) >= _FEWEST_TO_FIND:
        contacts, ticks = Neo4jGraph(store.connection).contacts, range(first, through + 1)
        if store.activity(first) and not any(contacts.days(some, ticks).values()):
            found.append(InputWarning("unseen", none_called(some[0]), serious=True))
    message = stop_for(one for one in found if one.check not in accepted)
    return message and f"no day closes, as many alerts would be lost: {masked(message)}"
