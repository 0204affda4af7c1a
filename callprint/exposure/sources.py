"""Building a network from an edge list, from files of calls or from the store."""

import logging
from collections.abc import Sequence, Set

import numpy as np

from callprint.exposure.edges import read_edges
from callprint.exposure.network import Network
from callprint.files.holding import HeldHere
from callprint.files.intake import Intake
from callprint.progress import Track, untracked
from callprint_cypher.graph import subscribers as stored
from callprint_cypher.store.state import Store
from callprint_detector.errors import InputError
from callprint_detector.method import Method
from callprint_detector.records.calls import Ints
from callprint_detector.records.contacts import in_history
from callprint_ingest.files.sources import File

log = logging.getLogger(__name__)
# A network, and notes on what was assumed in building it. The notes name no number or prefix.
Sourced = tuple[Network, list[str]]
_HAS_A_LINE = "that have or had a line"


def from_edges(paths: Sequence[File], encoding: str = "utf-8-sig") -> Sourced:
    """Read these edge lists into one network."""
    note = "Every id in the edge list is a person. Loops, repeats and direction are dropped."
    return Network.of(*read_edges(paths, encoding)), [note]


def from_calls(intake: Intake, method: Method, track: Track = untracked) -> Sourced:
    """Build the network of these files' subscribers, joined where they ever called each other."""
    held, callers = HeldHere(), set[str]()
    for batch in intake.calls(track("bytes", intake.size)):
        calls = in_history(batch.calls(), 0)
        held.add(calls)
        callers.update(calls.numbers[at] for at in np.unique(calls.caller).tolist())
    index: dict[str, int] = {}
    ends = (index.setdefault(end, len(index)) for *pair, _ in held.pairs() for end in pair)
    a, b = np.fromiter(ends, np.int64).reshape(-1, 2).T
    if not index:
        raise InputError(f"no contacts were read from {', '.join(map(str, intake.call_files))}")
    if intake.line_files:
        ours = {event.number for batch in intake.events() for event in batch}
        rule = _HAS_A_LINE
    elif prefixes := intake.inference.on_net:
        ours = {number for number in index if number.startswith(prefixes)}
        rule = "that begin with an --on-net prefix"
    else:
        ours, rule = callers, "that placed a call, as neither --lines nor --on-net was given"
        log.warning("outside callers count as subscribers too: give --lines or --on-net")
    if ours.isdisjoint(index):
        raise InputError(
            f"the calls have no numbers {rule}. Write them as `callprint check` shows them, or "
            "set --region"
        )
    heeded = np.array([not method.ignores(number) for number in index])
    degrees = np.bincount(np.concatenate([a[heeded[b]], b[heeded[a]]]))
    numbers = [*index, *(ours - index.keys())]
    hubs = {numbers[at] for at in np.flatnonzero(degrees > method.hub_limit)}
    return _among_subscribers(numbers, a, b, ours, hubs, method, rule)


def from_store(store: Store, given: Method) -> Sourced:
    """Read the network of subscribers from Neo4j.

    The store's own hub limit and ignored numbers apply, unless others are given.
    """
    state = store.state()
    if state.loading:
        raise InputError("the store's load has not finished: run `callprint load` again")
    wanted = given.model_dump(include={"hub_limit", "ignore"}, exclude_unset=True)
    method = Method.model_validate((state.method or Method()).model_dump() | wanted)
    index: dict[str, int] = {}
    ends: list[int] = []
    for number, others in stored.subscribers(store.connection):
        at = index.setdefault(number, len(index))
        for other in others:
            ends += at, index.setdefault(other, len(index))
    if not index:
        raise InputError("the store has no line: load some, or give CALLS or --edges")
    a, b = np.array(ends, np.int64).reshape(-1, 2).T
    hubs = stored.hubs(store.connection, method)
    return _among_subscribers(list(index), a, b, index.keys(), hubs, method, _HAS_A_LINE)


def _among_subscribers(
    numbers: Sequence[str],
    a: Ints,
    b: Ints,
    ours: Set[str],
    hubs: Set[str],
    method: Method,
    rule: str,
) -> Sourced:
    """Keep the edges between the subscribers, `ours`, who are neither ignored nor hubs."""
    heeded = {number for number in ours if not method.ignores(number)}
    people = heeded - hubs
    kept = Network(numbers, a, b).among(np.array([number in people for number in numbers]))
    notes = [
        f"Subscribers are the {len(ours):,} numbers {rule}. One call between two of them, on any "
        "day, makes an edge. Nothing spreads through other numbers.",
        f"Subscribers left out: {len(ours) - len(heeded):,} by --ignore, and "
        f"{len(heeded) - len(people):,} as hubs with more than {method.hub_limit:,} contacts.",
    ]
    return Network.of(kept.names, kept.a, kept.b), notes
