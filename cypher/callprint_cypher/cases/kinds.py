"""The kinds of message that the store keeps.

docs/contributing.md has the steps for adding one.
"""

from enum import StrEnum

from callprint_cypher.cases.by_hand import HandCase
from callprint_detector.cases.alerts import Alert
from callprint_detector.cases.signals import Signal


class Kind(StrEnum):
    """A kind of message, whose value is its topic's name. Only `BY_HAND` has no topic."""

    ALERTS = "alerts"
    LEADS = "leads"
    SIGNALS = "signals"
    BY_HAND = "by_hand"
    VERDICTS = "verdicts"
    LINES = "lines"


# The messages that match a new line with an old one, each with its model.
MATCHES: dict[str, type[Alert]] = {
    Kind.ALERTS: Alert,
    Kind.LEADS: Alert,
    Kind.SIGNALS: Signal,
    Kind.BY_HAND: HandCase,
}
# The revisions that closings publish. A case has one run of them over both topics.
OF_CLOSINGS = (Kind.ALERTS, Kind.LEADS)
# What webhooks give out beside verdicts, and what a restored store reads back from the topics.
FOR_PROGRAMS = (*OF_CLOSINGS, Kind.SIGNALS)


def read_match(kind: str, body: str | bytes) -> Alert:
    """Parse a message of one of the kinds in `MATCHES`."""
    return MATCHES[kind].model_validate_json(body)
