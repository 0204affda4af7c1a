"""Every metric, in one list. Labels come from closed sets, or are names of sources."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from hashlib import sha256
from typing import get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from callprint.cases.turnover import MonthTurnover, by_month
from callprint.health import has_many_hubs
from callprint.service.timekeeping import Hold, Progress
from callprint_detector.cases.alerts import Tier
from callprint_detector.deciding.report import Report
from callprint_detector.ticks import TICK
from callprint_ingest.kafka import Partition
from callprint_ingest.parsing.batches import Cause
from callprint_ingest.parsing.reading import Check

_MOST_SOURCES = 100
_OUTCOMES = {
    "calls": ("stored", "late", "no_contact", "before_start", "skipped", "empty", "dead_letter"),
    "lines": ("stored", "late", "empty", "dead_letter"),
}
STAGES = ("read", "write", "derive", "score", "calibrate", "decide", "close", "publish", "prune")
_NAN = float("nan")


class Metrics:
    """One process's metrics, in a registry of their own."""

    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        # Name, type, labels and meaning, for the manual.
        self.listed: list[tuple[str, str, Sequence[str], str]] = []
        counter, gauge = self._counter, self._gauge

        self.records = counter(
            "records", "Records read, by what became of them.", "topic", "outcome"
        )
        self.dead_letters = counter("dead_letters", "Records refused, by cause.", "cause")
        self.outages = counter("outages", "Times that a role had to wait for a server.", "role")
        self.tested = counter("lines_tested", "Looks at new lines that had enough contacts.")
        self.untested = counter("lines_untested", "Looks at new lines too quiet or busy to test.")
        self.alerts = counter("alerts", "Case revisions raised, by tier, leads included.", "tier")
        self.published = counter("published", "Stored messages that Kafka has acknowledged.")
        self.stage = Histogram(
            *self._list("stage_seconds", "histogram", f"Time of {', '.join(STAGES)}.", ["stage"]),
            buckets=(0.01, 0.05, 0.25, 1, 5, 25, 120, 600, 3600),
            registry=self.registry,
        )
        self.signals = counter("signals", "Signals raised, and cleared as not confirmed.", "tier")
        self.signal_delay = Histogram(
            *self._list(
                "signal_delay_seconds",
                "histogram",
                "From Kafka's stamp on a record to its signal, if any.",
                [],
            ),
            buckets=(0.25, 0.5, 1, 2, 5, 15, 60, 300),
            registry=self.registry,
        )
        self.webhooks_waiting = gauge("webhooks_waiting", "Webhooks that are not yet delivered.")
        self.webhooks_failing = gauge(
            "webhooks_failing", "1 while a webhook waits after a failure."
        )
        self.waiting = gauge("waiting", "1 while a role starts, or waits for a server.", "role")
        self.lag = gauge("lag_records", "Records in Kafka and not yet in the store.", "topic")
        self.event_time = gauge(
            "event_time_seconds", "How far real traffic has come. It stands still without calls."
        )
        self.held = gauge("held", "1 while days are held open, by cause.", "cause")
        self.source_lagging = gauge(
            "source_lagging", "1 while a usual source is behind and keeps a day open.", "source"
        )
        self.late = gauge(
            "late_ratio", "The share of the last 14 closed days' pairs that came after closing."
        )
        self.shard_up = gauge("shard_up", "1 if a Neo4j shard answers. They count from 1.", "shard")
        self.batch_size = gauge(
            "batch_size", "Most records in a batch. It falls when Neo4j's limits refuse one."
        )
        self.last_call = gauge(
            "last_call_timestamp_seconds", "When this worker last stored a call, or else started."
        )
        self.due = gauge("last_due_tick", "The last day that the calls have moved on from.")
        self.closed = gauge("last_closed_tick", "The last closed day, in days since 1970.")
        self.closed_time = gauge("last_closed_time_seconds", "The end of the last closed day.")
        self.unsent = gauge("unsent_messages", "Stored messages that wait to be published.")
        self.family = gauge("family_size", "Hypotheses in the rolling window.")
        self.funnel = gauge("funnel_lines", "The last closed day's new lines at each step.", "step")
        self.turnover = gauge(
            "window_turnover_lines", "The window's gross adds, rotations and churn.", "figure"
        )
        self.threshold = gauge("p_value_threshold", "1 over the evidence one more alert needs.")
        self.controls = gauge("controls", "The fewest controls behind a p-value in the window.")
        self.lines_needed = gauge(
            "lines_needed",
            "Lines that must beat every control together to alert on contacts alone.",
        )
        self.blind = gauge("too_few_controls", "1 if no outcome at all could raise an alert.")
        self.recall = gauge(
            "estimated_recall_ratio",
            "The share of returners who keep 70% of their circle that would alert.",
        )
        self.too_quiet = gauge("too_quiet_ratio", "The share of new lines too quiet to test.")
        self.held_out_passed = gauge("held_out_passed", "Held-out controls with a small p-value.")
        self.held_out_expected = gauge("held_out_expected", "The most that a sound null expects.")
        self.calibration = gauge("calibration_ratio", "Held-out controls passed, over expected.")
        self.miscalibrated = gauge("miscalibrated", "1 if too many passed for chance.")
        self.decoys_passed = gauge(
            "decoys_passed", "New lines that match a line in use as well as few controls do."
        )
        self.decoys_expected = gauge("decoys_expected", "How many the controls predict.")
        self.decoys_failed = gauge("decoys_failed", "1 if there are too many for chance.")
        self.crowded = gauge("crowded", "1 if so many lines are new that only a crowd could alert.")
        self.only_reviews = gauge(
            "only_reviews", "1 if many pass for review, and none as an alert."
        )
        self.many_hubs = gauge(
            "too_many_hubs", "1 if many new lines went untested as hubs on the last closed day."
        )
        self.idle_events = gauge(
            "idle_line_events", "Line events that changed no line, such as a needless restoration."
        )
        self.in_calls = gauge(
            "lines_in_calls_ratio", "The share of active lines with a call in 30 closed days."
        )
        self.input_warning = gauge(
            "input_warning", "1 while a check of the records finds fault. See the log.", "check"
        )
        self.source_pairs = gauge(
            "source_pairs", "Pairs in contact on the last closed day, by source.", "source"
        )
        self.source_usual = gauge("source_usual_pairs", "Its median over 14 days.", "source")
        self.source_degraded = gauge(
            "source_degraded", "1 if a source fell far below its usual volume.", "source"
        )

        # A series that appears with its first increment hides that increment from `rate`.
        for topic, outcomes in _OUTCOMES.items():
            for outcome in outcomes:
                self.records.labels(topic, outcome)
        for labelled, values in (
            (self.dead_letters, get_args(Cause)),
            (self.alerts, get_args(Tier)),
            (self.signals, ("signal", "cleared")),
            (self.outages, ("ingest", "detect", "signals")),
            (self.stage, STAGES),
        ):
            for value in values:
                labelled.labels(value)

    def show_lag(self, lag: Mapping[Partition, int]) -> None:
        """Set the lag of each input topic from its partitions'."""
        for kind in _OUTCOMES:
            self.lag.labels(kind).set(sum(n for p, n in lag.items() if p.topic.endswith(kind)))

    def show_input(self, failing: Collection[str]) -> None:
        """Set which checks of the records find fault."""
        for check in get_args(Check):
            self.input_warning.labels(check).set(check in failing)

    def show_time(self, progress: Progress) -> None:
        """Set event time, and what delays it."""
        if progress.time is not None:
            self.event_time.set(progress.time)
            self.due.set(progress.due)
        self.late.set(progress.late_share)
        for cause in get_args(Hold):
            self.held.labels(cause).set(cause in progress.holds)
        self.source_lagging.clear()
        for source in progress.lagging[:_MOST_SOURCES]:
            self.source_lagging.labels(source_label(source)).set(1)

    def show_closed(self, tick: int, report: Report | None) -> None:
        """Set the last closed day, and the figures of its report."""
        self.closed.set(tick)
        self.closed_time.set((tick + 1) * TICK)
        if report is None:
            return
        self.family.set(report.family_size)
        self.threshold.set(report.threshold)
        for step, lines in asdict(report.funnel).items():
            self.funnel.labels(step).set(lines)
        months = by_month(report.tallies)
        for figure in MonthTurnover.model_fields.keys() - {"month"}:
            self.turnover.labels(figure).set(sum(getattr(month, figure) for month in months))
        self.only_reviews.set(report.only_reviews)
        self.many_hubs.set(has_many_hubs(report))
        for gauge, name in (
            (self.controls, "controls"),
            (self.lines_needed, "lines_needed"),
            (self.blind, "blind"),
            (self.recall, "recall"),
            (self.held_out_passed, "held_out_passed"),
            (self.held_out_expected, "held_out_expected"),
            (self.calibration, "calibration"),
            (self.miscalibrated, "miscalibrated"),
            (self.too_quiet, "too_quiet"),
            (self.decoys_passed, "decoys_passed"),
            (self.decoys_expected, "decoys_expected"),
            (self.decoys_failed, "decoys_failed"),
            (self.crowded, "crowded"),
        ):
            gauge.set(getattr(report.health, name, _NAN))
        shown = sorted(report.volumes, key=lambda volume: -volume.usual)[:_MOST_SOURCES]
        for gauge, name in (
            (self.source_pairs, "pairs"),
            (self.source_usual, "usual"),
            (self.source_degraded, "degraded"),
        ):
            gauge.clear()
            for volume in shown:
                gauge.labels(source_label(volume.source)).set(getattr(volume, name))

    def _list(
        self, name: str, kind: str, meaning: str, labels: Sequence[str]
    ) -> tuple[str, str, Sequence[str]]:
        self.listed.append((f"callprint_{name}", kind, labels, meaning))
        return f"callprint_{name}", meaning, labels

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(
            *self._list(f"{name}_total", "counter", meaning, labels), registry=self.registry
        )

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        """Make a gauge that is NaN until it is set, as a role that does not know must not say 0."""
        gauge = Gauge(*self._list(name, "gauge", meaning, labels), registry=self.registry)
        if not labels:
            gauge.set(_NAN)
        return gauge


def source_label(source: str) -> str:
    """Make a label of a source's name, which may be a phone number that no label may show."""
    if re.search(r"\d(?:[ ()-]*\d){6}", source):
        return f"source-{sha256(source.encode()).hexdigest()[:6]}"
    return source
