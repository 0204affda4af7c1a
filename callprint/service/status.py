"""The state of a deployment, from its store and its topics."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from typing import get_args

from callprint.health import detector_checks, funnel_rows, problems
from callprint.service.timekeeping import Timekeeper
from callprint.service.webhooks import backlog
from callprint.settings import Settings
from callprint_cypher.connection import Connection
from callprint_cypher.store.state import Store
from callprint_detector.cases.alerts import Tier
from callprint_detector.deciding.report import Funnel, Health, Report
from callprint_detector.errors import Outage
from callprint_detector.records.volumes import Volume
from callprint_detector.ticks import day_of, moment
from callprint_ingest.kafka import Cluster
from callprint_ingest.stream import positions

Rows = list[tuple[str, str]]
_CASES = "{alert:,} alerted, {review:,} for review, {cleared:,} cleared, {lead:,} leads"


@dataclass(frozen=True)
class ShardSize:
    """One Neo4j server's share. A pair whose ends have different homes is on both."""

    address: str
    numbers: int
    pairs: int


@dataclass(frozen=True)
class Status:
    """What `callprint status` shows. Its fields are the keys of the JSON form."""

    start: date
    last_closed: date | None
    event_time: datetime | None
    lag: dict[str, int]
    late_share: float
    dead_letters: int
    unsent: int
    numbers: int
    pairs: int
    lines: int
    shards: list[ShardSize]
    cases: dict[str, int]
    settings_id: str | None
    family_size: int
    threshold: float
    passing: int
    reviews: int
    funnel: Funnel
    health: Health | None
    sources: tuple[Volume, ...]
    problems: list[str]
    webhooks_waiting: int = 0


def read_status(settings: Settings) -> Status:
    """Ask Kafka and every shard. Raises `Outage`, which names them, if any is down."""
    kafka = settings.kafka
    with Connection(settings.neo4j) as connection, Cluster(kafka) as cluster:
        if down := connection.shards_down():
            raise Outage("; ".join(map(str, down.values())))
        store = Store(connection)
        state, counts = store.state(), store.counts()
        stored = positions.by_partition(store.positions())
        progress = Timekeeper(store, settings.service, settings.reading.accept_input).progress(
            state
        )
        last, (due, failure) = store.last_report(), backlog(connection)
        # A store that `load` made may have no topics yet.
        streaming = cluster.partitions([kafka.topic("calls")])
        _, gaps, lag = positions.survey(cluster, stored) if streaming else ({}, [], {})
        risks = cluster.risks()
        dead = cluster.partitions([kafka.topic("dead-letters")])
        letters = sum(cluster.end_offsets(dead).values()) - sum(
            cluster.first_offsets(dead).values()
        )
    time, report = progress.time, last or Report(state.closed)
    return Status(
        start=day_of(state.start),
        last_closed=day_of(state.closed) if state.closed >= state.start else None,
        event_time=None if time is None else moment(time),
        lag={
            kind: sum(n for partition, n in lag.items() if partition.topic == kafka.topic(kind))
            for kind in ("calls", "lines")
        },
        late_share=progress.late_share,
        dead_letters=letters,
        unsent=counts.unsent,
        numbers=counts.numbers,
        pairs=counts.pairs,
        lines=counts.lines,
        shards=[
            ShardSize(address=str(shard.settings.neo4j_uri), numbers=numbers, pairs=pairs)
            for shard, (numbers, pairs) in zip(connection.shards, counts.shards, strict=True)
        ],
        cases={tier: counts.cases.get(tier, 0) for tier in get_args(Tier)},
        settings_id=state.method.id if state.method else None,
        family_size=report.family_size,
        threshold=report.threshold,
        passing=report.passing,
        reviews=report.reviews,
        funnel=report.funnel,
        health=report.health,
        sources=report.volumes,
        problems=[
            *map(str, gaps[:1]),
            *progress.problems.values(),
            *problems(report).values(),
            *risks,
            *([f"{due:,} webhooks are waiting: {failure}"] if failure else []),
        ],
        webhooks_waiting=due,
    )


def sections(status: Status) -> Iterator[tuple[str, Rows]]:
    """Lay the status out for people, as titled tables of labels and values."""
    time = status.event_time
    stream = [
        ("Last closed day", str(status.last_closed or "none yet")),
        ("Calls have reached", f"{time:%Y-%m-%d %H:%M} UTC" if time else "none yet"),
        ("Lag", "{calls:,} calls, {lines:,} line events".format(**status.lag)),
        ("Late contacts", f"{status.late_share:.0%} on the last closed days"),
        ("Dead letters", f"{status.dead_letters:,}"),
        ("Unsent messages", f"{status.unsent:,}"),
    ]
    if status.webhooks_waiting:
        stream.append(("Waiting webhooks", f"{status.webhooks_waiting:,}"))
    yield "Stream", stream
    store = [
        ("History from", str(status.start)),
        *_graph_rows(status),
        (
            "Cases",
            _CASES.format(**status.cases),
        ),
        ("Settings id", status.settings_id or "none yet"),
    ]
    yield "Store", store
    report = Report(
        0,
        passing=status.passing,
        reviews=status.reviews,
        health=status.health,
        funnel=status.funnel,
    )
    yield "The last closed day", [(step, f"{lines:,}") for step, lines in funnel_rows(report)]
    checks = [(check.name, check.figure) for check in detector_checks(report)]
    yield "Detector", [("Tested in the window", f"{status.family_size:,}"), *checks]
    if status.sources:
        sources = [
            (
                v.source,
                f"about {v.pairs:,} pairs, usually {v.usual:,}"
                + (": DEGRADED" if v.degraded else ""),
            )
            for v in status.sources
        ]
        yield "Sources on the last closed day", sources


def _graph_rows(status: Status) -> Rows:
    lines = f"{status.lines:,} lines"
    if len(status.shards) == 1:
        return [("Graph", f"{lines}, {status.numbers:,} numbers, {status.pairs:,} pairs")]
    return [
        ("Graph", f"{lines}, about {status.pairs:,} pairs"),
        *(
            (f"Shard {n}", f"{shard.numbers:,} numbers, {shard.pairs:,} pairs, at {shard.address}")
            for n, shard in enumerate(status.shards, 1)
        ),
    ]
