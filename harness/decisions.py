"""What people decide during a round of random faults, and which no restore may undo."""

from contextlib import suppress
from datetime import UTC, datetime

from callprint.service import backups
from callprint_cypher.cases.casebook import Casebook, Selection
from callprint_cypher.cases.judging import record_verdict
from callprint_cypher.privacy.holds import holds
from callprint_detector.cases.verdicts import Verdict
from callprint_detector.errors import CallprintError
from callprint_detector.ticks import TICK
from harness.consumer import require_agreement
from harness.deployment import eventually
from harness.feed import drained


class Decisions:
    def __init__(self, deployment, feed, random):
        self._deployment, self._feed, self._random = deployment, feed, random
        self._backups, self._held, self._verdicts = [], set(), {}

    def back_up(self):
        path = self._deployment.folder / f"backup-{len(self._backups)}.gz"
        # A pruning may overtake it.
        with suppress(CallprintError):
            backups.back_up(self._deployment.connection, path)
            self._backups.append(path)

    def restore(self, *, lost):
        if lost:
            self._deployment.empty_neo4j()
        self._deployment.cli("restore", self._random.choice(self._backups), "--replace")
        self._require_erasures_and_holds()

    def add_a_bystander(self):
        """Store a number that no line calls, so that erasing it leaves a clean run's alerts."""
        feed = self._feed
        number, today = f"+4420794601{len(feed.erased):02}", feed.history.start + feed.day - 1
        feed.send_wild([(number, "+442079460999", today * TICK, "north")])
        eventually(lambda: drained(self._deployment))
        self.judge(f"Rang 0{number[3:]}")
        return number

    def forget(self, number):
        self._deployment.cli("forget", number)
        self._feed.erased.add(number)

    def forget_a_case(self):
        for case in list(self._held):
            self._lift(case)
        if alert := self._a_case():
            self.forget(alert.new_number)
            self._verdicts = {v: case for v, case in self._verdicts.items() if case != alert.id}

    def hold_or_lift(self):
        if self._held and self._random.random() < 0.3:
            self._lift(min(self._held))
        elif (alert := self._a_case()) and alert.id not in self._verdicts.values():
            self._deployment.cli("hold", alert.id, "--reason", "dispute")
            self._held.add(alert.id)

    def judge(self, note=""):
        """A held case gets none, as a number in its note could not be erased.

        It is "unsure", since any other verdict tells the detector something that a clean run lacks.
        """
        if (alert := self._a_case()) and alert.id not in self._held:
            self._verdicts[self._record(alert.id, note)] = alert.id

    def check(self):
        """Once the store has caught up, a console brings back each verdict that has its case."""
        casebook = Casebook(self._deployment.connection)
        self._deployment.spawn("console", "--port", 0)
        expected = {one for one, case in self._verdicts.items() if casebook.history(case)}
        eventually(lambda: casebook.verdict_ids() >= expected)
        self._require_erasures_and_holds()
        eventually(lambda: not self._deployment.store.unsent(1))
        require_agreement(self._deployment)

    def _record(self, case_id, note):
        verdict = Verdict(
            case_id=case_id,
            time=datetime.now(UTC),
            verdict="unsure",
            note=note,
            analyst=f"analyst-{self._random.random()}",
        )
        [stored] = record_verdict(self._deployment.connection, verdict)
        return stored.id

    def _a_case(self):
        entries = list(Casebook(self._deployment.connection).entries(Selection()))
        return self._random.choice(entries).alert if entries else None

    def _lift(self, case):
        self._deployment.cli("hold", case, "--lift")
        self._held.remove(case)

    def _require_erasures_and_holds(self):
        connection = self._deployment.connection
        nodes = str([one.run_text("MATCH (n) RETURN properties(n)") for one in connection.shards])
        assert not [number for number in self._feed.erased if number[-10:] in nodes]
        assert holds(connection).keys() == self._held
