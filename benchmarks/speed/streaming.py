"""Kafka to graph, `load` and scoring, each against the baseline on the same servers."""

from collections.abc import Iterator
from unittest.mock import patch

import polars as pl

from benchmarks.scenarios import intake_of
from benchmarks.speed.baseline import Baseline
from benchmarks.speed.bench import (
    LIVE_BATCH,
    Bench,
    Row,
    best_rate,
    ingest_rate,
    probes_of,
    seconds,
    send,
)
from callprint.files import loading
from callprint.files.intake import Intake
from callprint.lab import simulation
from callprint_cypher.connection import Connection
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.store.state import Store
from callprint_detector.scoring.ranking import match
from callprint_detector.ticks import TICK, day_of
from harness.deployment import Deployment

_LIVE_CALLS = _BASELINE_CALLS = 150_000
_WARM_UP = 60_000
# Signals are judged for no more than four days past the last closing.
_DAYS_A_TURN = 4


def measure(bench: Bench) -> Iterator[Row]:
    small = simulation.Scenario(subscribers=10_000, history_days=30, churn_days=40, tail_days=0)
    intake = intake_of(bench.scenario or bench.simulated("streamed", small, "csv"))
    calls = pl.concat(batch.frame for batch in intake.calls()).sort("start")
    live = calls["start"][-_LIVE_CALLS] // TICK
    past = calls["start"].search_sorted(live * TICK)
    with bench.servers() as deployment:
        Store(deployment.connection, intake.ticks().start)
        send(deployment, calls[:_WARM_UP])
        ingest_rate(deployment, LIVE_BATCH)
        send(deployment, calls[_WARM_UP:past])
        baseline = Baseline(deployment)
        baseline.ingest_rate(_WARM_UP)
        usual = baseline.ingest_rate(_BASELINE_CALLS)
        yield _row("Catching up, Kafka to graph", ingest_rate(deployment), usual, 3)

        events = [event for batch in intake.events() for event in batch]
        baseline.fill(past, sorted({event.number for event in events}))
        Neo4jGraph(deployment.connection).add(events=events)
        deployment.store.skip_to(live - 1, accept_jump=True)
        yield _live(deployment, baseline, calls[past:])
        yield _scoring(deployment, baseline, live)

        deployment.connection.run_text(
            "MATCH (n:!Party) CALL (n) { DETACH DELETE n } IN TRANSACTIONS"
        )
        history = Intake([bench.standard / "calls.csv.gz"])
        took = seconds(lambda: loading.load(deployment.settings, history))
        yield _row("`load` of 20,000 lines", history.calls_by_tick.total() / took, usual, 15)


def _live(deployment: Deployment, baseline: Baseline, calls: pl.DataFrame) -> Row:
    """Both take the same calls by turns, onto the same history. Days close between turns."""
    ours = theirs = 0.0
    turn = (pl.col("start") // TICK - calls["start"][0] // TICK) // _DAYS_A_TURN
    for _, some in calls.group_by(turn, maintain_order=True):
        deployment.cli("run", "--role", "detect", "--through", day_of(some["start"][0] // TICK - 1))
        send(deployment, some)
        theirs += len(some) / baseline.ingest_rate(len(some))
        # A backlog would count as catching up, when no signal is looked for.
        with patch("callprint.service.ingesting.MOST_WAITING", len(some)):
            ours += len(some) / ingest_rate(deployment, LIVE_BATCH)
    raised = len(deployment.records("signals"))
    measure = f"Live batches of {LIVE_BATCH:,}, with signals on ({raised} were sent)"
    return _row(measure, len(calls) / ours, len(calls) / theirs, 2)


def _row(measure: str, rate: float, usual: float, target: float) -> Row:
    return Row(measure, f"{rate:,.0f} and {usual:,.0f} calls/s", rate / usual, target)


def _scoring(deployment: Deployment, baseline: Baseline, stop: int) -> Row:
    """One query at a time, for both."""
    alone = deployment.settings.neo4j.model_copy(update={"scoring_threads": 1})
    with Connection(alone) as connection:
        graph = Neo4jGraph(connection)
        probes, span = probes_of(graph, stop, 1000)
        ours = best_rate(len(probes), lambda: match(graph.contacts, probes, span), 10)
    tuned = best_rate(len(probes), lambda: baseline.score(probes, span, tuned=True), 3)
    usual = best_rate(len(probes), lambda: baseline.score(probes, span), 2)
    costs = f"{ours:,.0f} and {usual:,.0f} probes/s; {tuned:,.0f} with the baseline tuned"
    return Row("Cypher scoring", costs, ours / usual, 3)
