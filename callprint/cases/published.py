"""Reading the topics of alerts, leads and signals."""

import logging
from collections.abc import Iterator, Sequence

from pydantic import ValidationError

from callprint_cypher.cases.kinds import Kind, read_match
from callprint_detector.cases.alerts import Alert
from callprint_ingest.kafka import Cluster, read_topic

log = logging.getLogger(__name__)


def read_alerts(
    cluster: Cluster, *more: str, follow: bool = False, earlier: Sequence[Alert] = ()
) -> Iterator[list[Alert]]:
    """Read alerts in batches, each revision once, although a crash may have published it twice.

    `more` names other topics to read too. Without `follow`, they then all come as one batch, in
    order of the time raised, so that a case's revisions keep their order. `earlier` are alerts that
    the topics may have lost, and they come first.
    """
    batches = _revisions(cluster, (Kind.ALERTS, *more), follow, earlier)
    if more and not follow:
        found = (alert for batch in batches for alert in batch)
        yield sorted(found, key=_order)
    else:
        yield from batches


def read_matches(
    cluster: Cluster, kinds: Sequence[str], *, follow: bool = False
) -> Iterator[list[tuple[Kind, Alert]]]:
    """Read these topics in batches, with each message's kind. Repeats are left in."""
    for records in read_topic(cluster, *kinds, follow=follow):
        batch = []
        for record in records:
            kind = Kind(record.topic.rpartition(".")[2])
            try:
                batch.append((kind, read_match(kind, record.value or b"")))
            except ValidationError:
                log.warning("%s has no alert of schema 1 at offset %d", record.topic, record.offset)
        yield batch


def _order(alert: Alert) -> tuple[object, ...]:
    return alert.raised, alert.id, alert.revision


def _revisions(
    cluster: Cluster, kinds: tuple[str, ...], follow: bool, earlier: Sequence[Alert]
) -> Iterator[list[Alert]]:
    seen = {(type(alert), alert.id, alert.revision) for alert in earlier}
    if earlier:
        yield sorted(earlier, key=_order)
    for batch in read_matches(cluster, kinds, follow=follow):
        fresh = []
        for _, alert in batch:
            if (key := (type(alert), alert.id, alert.revision)) not in seen:
                seen.add(key)
                fresh.append(alert)
        yield fresh
