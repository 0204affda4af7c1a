"""One history with restores, erasures, verdicts and late records between its days.

These change what the detector decides, so there is no clean run to compare with. What must hold
after any of them is that consumers and the store agree, and that nothing decided is undone.
"""

from collections import Counter
from datetime import UTC, datetime
from random import Random
from time import time

from callprint.service import backups, privacy_log, running
from callprint.service.publishing import send_unsent
from callprint.service.verdicts import VerdictReader
from callprint_cypher.cases.casebook import Casebook, Selection
from callprint_cypher.cases.judging import record_verdict
from callprint_cypher.privacy.erasing import add_tombstones, erase
from callprint_cypher.privacy.holds import holds, lift_hold, place_hold
from callprint_cypher.tombstones import Tombstone, mark_of
from callprint_detector.cases.erasure import ERASED
from callprint_detector.cases.verdicts import Verdict
from callprint_detector.errors import InputError
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK, day_of, tick_of
from harness.consumer import require_agreement
from harness.feed import Feed

STEPS = (
    *("backup", "restore", "lose_store", "late_calls", "late_payment", "accept_settings"),
    *("forget_old_line", "forget_new_line", "killed_forget", "verdict", "hold", "lift"),
)


class Sequence:
    """Each step is the method of its name. The service runs only within `close`."""

    def __init__(self, deployment, history, seed):
        self._deployment, self._history, self._random = deployment, history, Random(seed)
        self._connection, self._casebook = deployment.connection, Casebook(deployment.connection)
        self._feed = Feed(deployment, history)
        self._backups, self._erased = [], set()
        # Each held case's old number, and each verdict's case and old number, by their ids.
        self._held, self._verdicts = {}, {}
        self._accepting = False

    def run(self, steps_a_day=3):
        """Take random steps after each day, from the first that has a case. Gives their counts."""
        taken = Counter()
        self.close(days=6)
        self.backup()
        while self._feed.day < len(self._history.ticks):
            for step in self._random.choices(STEPS, k=steps_a_day):
                getattr(self, step)()
                taken[step] += 1
            self.close()
        return taken

    def close(self, days=1):
        """Send more days, run the service through them, and check all that must hold."""
        deployment, feed = self._deployment, self._feed
        feed.through(feed.day + days - 1)
        through = day_of(self._history.start + feed.day - 1)
        running.run(deployment.settings, through=through, accept_settings=self._accepting)
        self._accepting = False
        # As a console does.
        VerdictReader(self._connection).take_in(deployment.records("verdicts"))
        self._require_what_was_decided()
        for verdict_id, (case_id, old_number) in self._verdicts.items():
            if case := self._casebook.history(case_id):
                [stored] = (one for one in case.verdicts if one.id == verdict_id)
                assert case.revision(stored.revision).old_number in (old_number, ERASED)
        return require_agreement(deployment)

    def backup(self):
        path = self._deployment.folder / f"backup-{len(self._backups)}.gz"
        backups.back_up(self._connection, path)
        self._backups.append(path)

    def restore(self):
        backup, cluster = self._random.choice(self._backups), self._deployment.cluster
        backups.restore(self._connection, backup, cluster=cluster, replace=True)
        self._require_what_was_decided()
        for old_number in self._held.values():
            assert not self._forget(old_number)

    def lose_store(self):
        """Whatever had not left the store would go with it, so that is sent first."""
        deployment = self._deployment
        privacy_log.exchange(self._connection, deployment.cluster)
        while send_unsent(deployment.store, deployment.producer):
            pass
        deployment.empty_neo4j()
        self.restore()

    def late_calls(self):
        """A case's new line turns out to have called its old line's contacts, or strangers."""
        if alert := self._a_case():
            known = {
                c for call in self._history.calls if alert.old_number in call for c in call[:2]
            }
            others = self._random.choice((sorted(known), [f"+44207946{n:04}" for n in range(9)]))
            time = tick_of(alert.new_connected) * TICK + TICK - 1
            self._feed.send([(alert.new_number, other, time, "north") for other in others])

    def late_payment(self):
        if alert := self._a_case():
            paid = LineEvent(alert.old_number, "settled", int(alert.old_cut.timestamp()) + 1)
            self._feed.send(events=[paid])

    def accept_settings(self):
        self._deployment.configure({"CALLPRINT_Q": str(self._random.choice((0.02, 0.1, 0.2)))})
        self._accepting = True
        self.close(days=0)

    def forget_old_line(self):
        if alert := self._a_case():
            self._forget(alert.old_number)

    def forget_new_line(self):
        if alert := self._a_case():
            self._forget(alert.new_number)

    def killed_forget(self):
        """It got as far as its tombstone, which it writes only once no hold is in its way."""
        if not self._held and (alert := self._a_case()):
            salt = self._connection.value("store/state")["salt"]
            mark = mark_of(alert.new_number, salt)
            add_tombstones(self._connection, [Tombstone(id=mark, salt=salt, through=_today())])
            self._erased.add(alert.new_number)

    def verdict(self):
        if alert := self._a_case():
            said = self._random.choice(("fraud", "fraud", "same_person", "different_person"))
            verdict = Verdict(
                case_id=alert.id,
                verdict=said,
                analyst=f"analyst-{len(self._verdicts)}",
                time=datetime.now(UTC),
                action="barred" if said == "fraud" else None,
            )
            [stored] = record_verdict(self._connection, verdict)
            self._verdicts[stored.id] = alert.id, alert.old_number

    def hold(self):
        if (alert := self._a_case()) and alert.id not in self._held:
            place_hold(self._connection, alert.id, "dispute", "legal")
            self._held[alert.id] = alert.old_number

    def lift(self):
        if self._held:
            lift_hold(self._connection, case_id := min(self._held))
            del self._held[case_id]

    def _a_case(self):
        """Choose one of the latest standing cases that name no erased line."""
        found = [entry.alert for entry in self._casebook.entries(Selection(cleared=False))]
        whole = [a for a in found if not {a.new_number, a.old_number} & {ERASED, *self._erased}]
        return self._random.choice(sorted(whole, key=lambda a: a.raised)[-4:]) if whole else None

    def _forget(self, number):
        """Gives False if a hold is in the way."""
        try:
            erase(self._connection, number, _today())
        except InputError:
            return False
        self._erased.add(number)
        return True

    def _require_what_was_decided(self):
        shards, deployment = self._connection.shards, self._deployment
        nodes = str([shard.run_text("MATCH (n) RETURN properties(n)") for shard in shards])
        assert not [number for number in self._erased if number in nodes]
        assert holds(self._connection).keys() == self._held.keys()
        assert deployment.store.state().method.id == deployment.settings.method.id


def _today():
    return int(time()) // TICK
