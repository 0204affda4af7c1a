"""Real layouts and the life of a line, on real calls: python -m benchmarks.real_input DATA

DATA holds logs/vast2008-*.csv.gz, scenarios/friends and scenarios/friends-rolling, and perhaps
inputs/, exports/ and records/, as `misreads` and `exports` describe them. Exits 1 if a check fails.
The figures for inferred lines are reported, and promise nothing.
"""

import csv
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import fastavro
import pandas as pd
import polars as pl

from benchmarks import exports, misreads
from callprint import Alert, Method, Reading, check, scan
from callprint.files.holding import graph_of, read_here
from callprint.files.intake import Intake
from callprint.files.scanning import close_all, read_graph
from callprint.lab.outcomes import judge
from callprint.progress import untracked
from callprint.settings.inference import Inference
from callprint_detector.memory import MemoryGraph
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK

METHOD = Method()
Pair = tuple[str, str]


def main(data: Path) -> int:
    # These read callprint's warnings, which would only clutter the rest of the report.
    failed = _report(
        misreads.claims(data / "inputs"),
        exports.claims(data / "exports"),
        exports.claims(data / "records"),
    )
    logging.disable()
    friends = data / "scenarios" / "friends"
    failed |= _report(
        _layouts(data / "logs"), _other_forms(friends), _respelt(friends), _line_life(friends)
    )
    _inferred(data / "scenarios" / "friends-rolling")
    return int(failed)


def _report(*claims: Iterable[tuple[str, bool]]) -> bool:
    """Print each claim, and say whether any failed."""
    failed = False
    for claim, holds in chain(*claims):
        print(f"{'ok' if holds else 'FAILED':<7}{claim}", flush=True)
        failed |= not holds
    return failed


def _layouts(logs: Path) -> Iterator[tuple[str, bool]]:
    graphs, refused = [], 0
    # Ten days of June cannot show whether the day or the month comes first.
    for name, reading in (("cdr", Reading()), ("spreadsheet", Reading(date_order="mdy"))):
        intake = Intake([logs / f"vast2008-{name}.csv.gz"], (), reading)
        graphs.append(sorted(read_here(intake, untracked).pairs()))
        refused += intake.refused.total()
    same = bool(graphs[0]) and graphs[0] == graphs[1] and not refused
    yield f"both VAST layouts give one graph of {len(graphs[0]):,} pairs", same


def _tables(folder: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    calls, lines = (
        pl.read_csv(folder / n, infer_schema=False) for n in ("calls.csv.gz", "lines.csv")
    )
    when = pl.col("^(start|time)$").str.to_datetime(time_zone="UTC")
    return calls.with_columns(when), lines.with_columns(when)


def _other_forms(folder: Path) -> Iterator[tuple[str, bool]]:
    calls, lines = _tables(folder)
    wanted = scan(folder / "calls.csv.gz", folder / "lines.csv")

    def same(form: str, found: Sequence[Alert]) -> tuple[str, bool]:
        return f"as {form}: the same {len(wanted)} revisions", bool(wanted) and found == wanted

    yield same("Polars tables", scan(calls, lines))
    frames = (pd.read_csv(folder / name, dtype=str) for name in ("calls.csv.gz", "lines.csv"))
    yield same("pandas tables", scan(*frames))
    with TemporaryDirectory() as scratch:
        files = [_avro(table, Path(scratch) / n) for n, table in (("c", calls), ("l", lines))]
        yield same("Avro files", scan(*files))
    days = pl.datetime_range(calls["start"].min(), calls["start"].max(), "1d", eager=True)
    snapshots = [_snapshot(lines.filter(pl.col("time") < day + timedelta(1))) for day in days]
    snapshots.insert(len(days) // 2, snapshots[len(days) // 2].head(100))
    reading = Reading(statuses={"A": "active", "T": "disconnected"})
    yield same(
        f"{len(snapshots)} daily snapshots, one cut short",
        scan(calls, snapshot=snapshots, reading=reading),
    )


def _avro(table: pl.DataFrame, path: Path) -> Path:
    instant = {"type": "long", "logicalType": "timestamp-millis"}
    fields = [
        {"name": name, "type": ["null", "string"] if kind == pl.String else instant}
        for name, kind in table.schema.items()
    ]
    with path.open("wb") as file:
        schema = {"type": "record", "name": "Row", "fields": fields}
        fastavro.writer(file, schema, table.iter_rows(named=True), "deflate")
    return path


def _snapshot(events: pl.DataFrame) -> pl.DataFrame:
    """The billing table after these connections and disconnections."""
    connected = pl.col("event") == "connected"
    return (
        events.sort("time", ~connected)
        .group_by("number", maintain_order=True)
        .agg(
            activated=pl.col("time").filter(connected).last(),
            status=pl.when(connected.last()).then(pl.lit("A")).otherwise(pl.lit("T")),
            status_time=pl.col("time").last(),
            reason=pl.col("reason").last(),
        )
    )


def _respelt(folder: Path) -> Iterator[tuple[str, bool]]:
    calls, lines = _tables(folder)

    def tenth(column: str, prefix: str, dropped: int) -> pl.Expr:
        number = pl.col(column)
        respelt = pl.lit(prefix) + number.str.slice(dropped)
        return pl.when(number.hash(0) % 10 == 0).then(respelt).otherwise(number).alias(column)

    yield "as it is, check says ready", check(calls, lines).verdict.status == "ready"
    for prefix, dropped in (("", 1), ("00", 1), ("0", 1), ("0", 4), ("9", 1), ("+9991", 4)):
        caller, callee, number = (tenth(c, prefix, dropped) for c in ("caller", "callee", "number"))
        statuses = {
            check(calls.with_columns(callee), lines).verdict.status,
            check(calls.with_columns(caller, callee), lines).verdict.status,
            check(calls, lines.with_columns(number)).verdict.status,
        }
        form = f"{prefix!r} for {'+999'[:dropped]!r}"
        yield (
            f"a tenth of callees, parties or lines with {form}: {', '.join(sorted(statuses))}",
            statuses == {"not ready"},
        )


def _line_life(folder: Path) -> Iterator[tuple[str, bool]]:
    intake = Intake([folder / "calls.csv.gz"], [folder / "lines.csv"])
    events = [event for batch in intake.events() for event in batch]
    held = read_here(intake, untracked)
    ticks, truth = intake.ticks(), _truth(folder)

    def cases(events: Iterable[LineEvent]) -> list[Alert]:
        return _alerts(graph_of(held, events, ticks.start, ticks.start), ticks)

    cuts = [event for event in events if event.event == "disconnected"]
    others = [event for event in events if event.event != "disconnected"]
    bars = [cut._replace(event="suspended") for cut in cuts]
    plain, barred = _pairs(cases(events)), _pairs(cases(others + bars))
    yield (
        f"suspending in place of disconnecting: {len(barred)} alerts, the same {len(plain)}",
        bool(plain) and barred == plain,
    )
    lifted = [LineEvent(bar.number, "restored", bar.time + TICK) for bar in bars]
    voids = [cut._replace(void=True) for cut in cuts]
    for change, changed in (
        ("restoring next day", others + bars + lifted),
        ("voiding", events + voids),
    ):
        # A first look may come before the restoration, which then clears its case.
        tiers = list({alert.id: alert.tier for alert in cases(changed)}.values())
        cleared = tiers.count("cleared")
        yield (
            f"{change}: {cleared} cases cleared, {len(tiers) - cleared} left",
            cleared == len(tiers),
        )
    old_of = dict(truth)
    left = cases(e._replace(account=old_of.get(e.number, e.number)) for e in events)
    yield f"giving returners their old accounts: {len(_pairs(left))} alerts", not _pairs(left)


def _inferred(folder: Path) -> None:
    # No prefix marks this scenario's subscribers, so each one's number is given whole.
    real = [event for batch in Intake([], [folder / "lines.csv"]).events() for event in batch]
    inference = Inference(infer_lines=True, on_net=tuple(event.number for event in real))
    intake = Intake([folder / "calls.csv.gz"], inference=inference)
    cut = {e.number for batch in intake.events() for e in batch if e.event == "suspended"}
    really = cut & {event.number for event in real if event.event == "disconnected"}
    print(f"\n{len(cut):,} lines were taken for cut at some time; {len(really):,} really were")
    alerts = _alerts(*read_graph(intake, METHOD))
    truth = _truth(folder)
    print("\n| inferred lines | planted | alerts | false share | recall |\n|---|---|---|---|---|")
    for name, outcome in (
        ("alerts", judge(alerts, truth)),
        ("with review", judge(alerts, truth, ("alert", "review"))),
    ):
        print(
            f"| {name} | {outcome.planted} | {outcome.alerts} | {outcome.false_share:.2f} "
            f"| {outcome.recall:.2f} |"
        )


def _alerts(graph: MemoryGraph, ticks: range) -> list[Alert]:
    return [alert for closing in close_all(graph, METHOD, ticks) for alert in closing.alerts]


def _pairs(alerts: Sequence[Alert]) -> set[Pair]:
    return {(alert.new_number, alert.old_number) for alert in alerts if alert.tier == "alert"}


def _truth(folder: Path) -> list[Pair]:
    with (folder / "truth.csv").open(newline="") as file:
        return [(row["new_number"], row["old_number"]) for row in csv.DictReader(file)]


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
