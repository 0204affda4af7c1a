"""Probes' circles, made ready to be sent to every shard."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from callprint_detector.records.calls import Ints
from callprint_detector.records.lines import ALWAYS, NEVER
from callprint_detector.scoring.columns import Columns
from callprint_detector.scoring.matches import Probes, Span
from callprint_detector.scoring.tables import among

# Turns numbers into the integers by which a kind of shard knows them.
Encode = Callable[[Sequence[str]], Ints]


@dataclass(frozen=True)
class Links(Columns):
    """One row for each probe, by its row, and a number under which a candidate may share a contact.

    Rows of one probe with the same `person` lie together, and count as one shared contact.
    """

    probe: Ints
    contact: Ints
    # The probe's u for this person.
    weight: Ints
    # Negative for someone who has had several numbers.
    person: Ints
    # Only on the ticks [lo, hi) does the number stand for the person.
    lo: Ints
    hi: Ints


class Circles(NamedTuple):
    """Some probes' circles, as their home read them."""

    probes: Probes
    # Each probe's count of contacts, and U.
    contacts: Ints
    total: Ints
    # In order of probe. A probe with too few contacts has none.
    links: Links
    # The number behind each `contact`, where the integers mean nothing to other shards.
    names: Sequence[str] = ()


def circles_of(
    probes: Probes, probe: Ints, contact: Ints, weight: Ints, span: Span, encode: Encode
) -> Circles:
    """Build circles from a row for each probe and contact.

    The rows must be in order of probe, and hold no ignored number.
    """
    contacts = np.bincount(probe, minlength=len(probes))
    total = np.bincount(probe, weight, len(probes)).astype(np.int64)
    keep = contacts[probe] >= span.method.min_contacts
    if span.hubs:
        keep &= ~among(contact, encode(span.hub_names))
    probe, contact, weight = probe[keep], contact[keep], weight[keep]
    size = len(probe)
    links = Links(
        probe=probe,
        contact=contact,
        weight=weight,
        person=np.arange(size),
        lo=np.full(size, ALWAYS),
        hi=np.full(size, NEVER),
    )
    if span.aliases:
        links = _with_aliases(links, probes, span, encode)
    return Circles(probes, contacts, total, links)


def _with_aliases(links: Links, probes: Probes, span: Span, encode: Encode) -> Links:
    """A contact who has had other numbers is looked for under each, with their weights added."""
    persons, codes = span.persons, encode(span.alias_names)
    known = among(links.contact, codes)
    if not known.any():
        return links
    number_of = dict(zip(codes.tolist(), persons, strict=True))
    found = links.take(known)
    weights: dict[tuple[int, int], int] = defaultdict(int)
    aliases_of = {}
    columns = found.probe.tolist(), found.contact.tolist(), found.weight.tolist()
    for probe, contact, weight in zip(*columns, strict=True):
        number = number_of[contact]
        # Nobody is their own contact.
        if (person := persons[number]) != persons.get(probes.number[probe]):
            weights[probe, person] += weight
            aliases_of[person] = span.aliases[number]
    numbers = [alias.number for aliases in aliases_of.values() for alias in aliases]
    code_of = dict(zip(numbers, encode(numbers).tolist(), strict=True))
    rows = [
        (probe, code_of[alias.number], weight, person, alias.lo, alias.hi)
        for (probe, person), weight in weights.items()
        for alias in aliases_of[person]
        if alias.number not in span.hubs
    ]
    table = np.array(rows, np.int64).reshape(-1, 6)
    by_alias = Links(
        probe=table[:, 0],
        contact=table[:, 1],
        weight=table[:, 2],
        person=table[:, 3],
        lo=table[:, 4],
        hi=table[:, 5],
    )
    links = Links.join([links.take(~known), by_alias])
    return links.take(np.argsort(links.probe, kind="stable"))
