"""Signals and screening on real servers: how soon, and at what cost to ingest."""

import json
from collections.abc import Iterator
from math import ceil
from random import Random
from threading import Thread
from time import perf_counter, sleep, time
from unittest.mock import patch

import numpy as np
import polars as pl
from pydantic import SecretStr

from benchmarks.speed.bench import LIVE_BATCH, Bench, Row, ingest_rate, send
from callprint.lab import simulation
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.graph.writer import chunks
from callprint_cypher.store.state import Store
from callprint_detector.live.screening import screen
from callprint_detector.method import Method
from callprint_detector.records.lines import Line, LineEvent
from callprint_detector.ticks import TICK, day_of, tick_of
from callprint_ingest.parsing.identifiers import hashed
from harness.deployment import Deployment, eventually
from harness.feed import drained

# Returners are common, so that two days give enough signals to time.
SCENARIO = simulation.FullScenario(
    subscribers=100_000,
    history_days=14,
    churn_days=9,
    tail_days=0,
    calls_per_day=1.4,
    leavers=0.002,
    returner_share=0.5,
    min_gap_days=0,
)
_LIVE_DAY, _CALLS_A_SECOND, _WATCHLIST = 20, 1000, 1_000_000
# Ingest is timed over so many days before that one, or the first scoring would be most of the cost.
_TIMED_DAYS = 3
# So many given names, surnames and streets.
_VOCABULARY = (3000, 50_000, 30_000)


def signals(bench: Bench) -> Iterator[Row]:
    operator, folder = simulation.Operator(SCENARIO), bench.scratch / "live"
    simulation.write(operator, folder, form="parquet")
    live = tick_of(SCENARIO.start) + _LIVE_DAY
    past = sorted((folder / "calls").iterdir())[: _LIVE_DAY - _TIMED_DAYS]
    calls = pl.concat(map(operator.call_table, range(_LIVE_DAY - _TIMED_DAYS, _LIVE_DAY + 2)))
    calls = calls.with_columns(source=pl.lit(None, pl.String))
    with bench.servers() as deployment:
        lines = "--lines", folder / "lines.csv"
        loaded = day_of(live - _TIMED_DAYS - 1)
        assert not deployment.spawn("load", *past, *lines, "--alert-from", loaded).wait()
        assert not deployment.spawn("run", "--through", loaded).wait()
        # The streamed calls begin in the evening, and pass the hour at which that day closes.
        first = calls["start"].search_sorted(live * TICK + 17 * 3600)
        yield from _ingest(deployment, calls[:first])
        yield from _delays(deployment, calls[first:][: 100 * _CALLS_A_SECOND], live)


def _ingest(deployment: Deployment, calls: pl.DataFrame) -> Iterator[Row]:
    """By turns, after one stretch to warm the server. No backlog counts as catching up."""
    rates: dict[bool, list[float]] = {True: [], False: []}
    for at, some in enumerate(calls.iter_slices(ceil(len(calls) / 5))):
        deployment.configure({"CALLPRINT_SIGNALS": str(on := at in (0, 1, 4))})
        send(deployment, some)
        with patch("callprint.service.ingesting.MOST_WAITING", len(calls)):
            rate = ingest_rate(deployment, LIVE_BATCH)
        if at:
            rates[on].append(rate)
    on, off = np.mean(rates[True]), np.mean(rates[False])
    yield Row(
        "Ingest with signals, against none", f"{on:,.0f} and {off:,.0f} calls/s", on / off, 0.9
    )


def _delays(deployment: Deployment, calls: pl.DataFrame, live: int) -> Iterator[Row]:
    deployment.configure({"CALLPRINT_SIGNALS": "true"})
    deployment.spawn("run")
    eventually(lambda: drained(deployment))
    _closed_at(deployment, live - 1)
    sleep(5)
    before, sent, closed, began = len(deployment.records("signals")), [], [], time()
    watcher = Thread(target=lambda: closed.append(_closed_at(deployment, live)), daemon=True)
    watcher.start()
    for at, some in enumerate(calls.iter_slices(_CALLS_A_SECOND // 5)):
        sleep(max(0, began + at / 5 - time()))
        sent.append((some["start"][-1], time()))
        send(deployment, some)
    watcher.join()
    last, stamps = np.array(sent).T
    due, delays, closing = stamps[np.searchsorted(last, (live + 1) * TICK + 6 * 3600)], [], []
    for record in deployment.records("signals")[before:]:
        signal = json.loads(record.value)
        raised = np.datetime64(signal["raised"][:-1], "s").astype(int)
        if signal["tier"] == "signal" and raised >= calls["start"][0]:
            arrived = stamps[np.searchsorted(last, raised)]
            delays.append(record.timestamp / 1000 - arrived)
            if due <= arrived <= closed[0]:
                closing.append(delays[-1])
    for what, some in (("From a call to its signal", delays), ("During a closing", closing)):
        if some:
            middle, high = np.quantile(some, (0.5, 0.95))
            costs = f"median {middle:.2f} s and 95% within {high:.2f} s, of {len(some)}"
            yield Row(f"{what}: the 95th percentile, over 5 s", costs, high / 5, at_most=1)


def _closed_at(deployment: Deployment, tick: int) -> float:
    store = deployment.store
    eventually(lambda: store.state().closed >= tick, 900)
    return time()


def _word(rank: int) -> str:
    random = Random(rank)
    return "".join(random.choice("bdfgklmnprstvz") + random.choice("aeiou") for _ in range(3))


def screening(bench: Bench) -> Iterator[Row]:
    key, today = SecretStr("the benchmark's key" * 2), tick_of(SCENARIO.start)

    def papers(at: int) -> str:
        return hashed({"id_document": f"AB{at:08}"}, key) or ""

    def person(at: int) -> dict[str, str]:
        """Names and streets follow Zipf's law, so that many of each are common."""
        random = Random(at)
        given, family, street = (_word(int(most ** random.random())) for most in _VOCABULARY)
        address = f"{random.randint(1, 150)} {street} Street, {random.randint(10_000, 19_999)}"
        return {"name": f"{given} {family}", "address": address}

    with bench.servers() as deployment:
        Store(deployment.connection, today)
        graph = Neo4jGraph(deployment.connection, today)
        for some in chunks(range(_WATCHLIST)):
            cuts = ((at, (today - 1 - at % 1000) * TICK) for at in some)
            graph.add(
                events=[
                    LineEvent(
                        f"+999{n}",
                        "disconnected",
                        t,
                        account=f"A{n}",
                        identifiers=papers(n),
                        **person(n),
                    )
                    for n, t in cuts
                ]
            )
        model, took = graph.decisions.model(), []
        for at in np.random.default_rng(0).integers(2 * _WATCHLIST, size=700).tolist():
            applicant = Line(
                "", today, device=f"35{at:012}", identifiers=(papers(at),), **person(at)
            )
            began = perf_counter()
            found = screen(graph, model, Method(), applicant)
            took.append(1000 * (perf_counter() - began))
            assert any(one.line.number == f"+999{at}" for one in found) == (at < _WATCHLIST)
    # The first ones warm the server.
    middle, high = np.quantile(took[200:], (0.5, 0.95))
    costs = f"median {middle:.0f} ms and 95% within {high:.0f} ms"
    yield Row(
        "Screening on a million lines: the 95th percentile, over 50 ms", costs, high / 50, at_most=1
    )
