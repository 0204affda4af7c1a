"""The health of the stream of records, as graded figures for the overview."""

from callprint.cases.sentences import day
from callprint.health import HealthFigure, graded
from callprint.service.status import Status

# Ingest clears a backlog of this size within a minute or so.
_SMALL_LAG = 100_000


def feed_checks(status: Status) -> list[HealthFigure]:
    """Grade the stream as a whole, and each source of calls on the last closed day."""
    time, closed = status.event_time, status.last_closed
    behind = (time.date() - closed).days if time and closed else 0
    return [
        graded(
            "Last closed day",
            day(closed) if closed else "none yet",
            "Days are closing as their calls arrive.",
            (not closed, "watch", "Nothing has been examined yet."),
            (behind > 3, "watch", f"The calls are {behind} days further on."),
        ),
        graded(
            "Lag",
            "{calls:,} calls, {lines:,} line events".format(**status.lag),
            "The store is keeping up with Kafka.",
            (sum(status.lag.values()) > _SMALL_LAG, "watch", "The store is behind Kafka."),
        ),
        graded(
            "Dead letters",
            f"{status.dead_letters:,}",
            "No record has been refused.",
            (status.dead_letters, "watch", "Records were refused, and may hide matches."),
        ),
        graded(
            "Unsent messages",
            f"{status.unsent:,}",
            "Every case and verdict has been published.",
            (status.unsent, "watch", "Other systems have not had these yet."),
        ),
        *(
            graded(
                f"Source {one.source}",
                f"about {one.pairs:,} pairs, usually {one.usual:,}",
                "Its usual volume.",
                (one.degraded, "bad", "Far fewer calls than usual, so matches may be missed."),
            )
            for one in status.sources
        ),
    ]
