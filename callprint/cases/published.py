"""Reading the alert topic."""

import logging
from collections.abc import Iterator

from pydantic import ValidationError

from detector.cases.alerts import Alert
from ingest.kafka import Cluster, read_topic

log = logging.getLogger(__name__)


def read_alerts(cluster: Cluster, *, follow: bool = False) -> Iterator[list[Alert]]:
    """Each revision once, although a crash may have published it twice."""
    seen: set[tuple[str, int]] = set()
    for records in read_topic(cluster, "alerts", follow=follow):
        fresh = []
        for record in records:
            try:
                alert = Alert.model_validate_json(record.value or b"")
            except ValidationError:
                log.warning("%s has no alert of schema 1 at offset %d", record.topic, record.offset)
                continue
            if (alert.id, alert.revision) not in seen:
                seen.add((alert.id, alert.revision))
                fresh.append(alert)
        yield fresh
