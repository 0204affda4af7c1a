"""Export, erasure, holds and retention, on a real store that holds some of everything."""

import gzip
import json
import re
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from time import time

import pytest
from click.testing import CliRunner

from callprint.cli import callprint
from callprint.lab.simulation import FullScenario, Operator
from callprint.service import backups
from callprint_cypher import connection as connections
from callprint_cypher.cases.judging import record_verdict
from callprint_cypher.console.audit import AuditEntry, AuditLog
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.privacy.erasing import erase
from callprint_cypher.privacy.exporting import export
from callprint_cypher.privacy.holds import holds, place_hold
from callprint_cypher.privacy.mentions import find_mentions
from callprint_cypher.privacy.periods import Periods
from callprint_cypher.privacy.retention import expire
from callprint_cypher.store.state import Store
from callprint_detector.cases.erasure import ERASED
from callprint_detector.cases.verdicts import Verdict
from callprint_detector.closing import close_tick
from callprint_detector.errors import InputError
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK, tick_of
from harness.deployment import Deployment

METHOD = Method(looks=(2, 4), window=5, lookback=7, grace=2, history=8)
SHORTEST = Periods(METHOD.retention, METHOD.retention, 30)
SCENARIO = FullScenario(
    subscribers=300,
    calls_per_day=4,
    history_days=8,
    churn_days=2,
    tail_days=11,
    joiners=0.05,
    leavers=0.04,
    returner_share=0.6,
    keep=0.95,
    min_gap_days=0,
    max_gap_days=1,
    barred_share=0,
    serial_share=0.4,
    second_line_days=7,
)
START = tick_of(SCENARIO.start)
CHURN, END = START + SCENARIO.history_days, START + SCENARIO.total_days


class World:
    """A store in which every closed day's messages were published."""

    def __init__(self, deployment):
        self.deployment, self.connection = deployment, deployment.connection
        self.store, self.graph = Store(self.connection, START), Neo4jGraph(self.connection)

    def close(self, method=METHOD):
        closing = close_tick(self.graph, method, START, self.store.state().closed + 1)
        self.publish()
        return closing

    def publish(self):
        self.connection.run_text("MATCH (m:CallprintMessage) REMOVE m.unsent")

    def jump(self, days):
        """Close a much later day, and prune as the service would."""
        self.store.skip_to(self.store.state().closed + days, accept_jump=True)
        self.graph.prune(self.close().report.tick - METHOD.retention)

    def judge(self, alert, verdict, note="", when=None):
        when = when or alert.raised
        given = Verdict(case_id=alert.id, verdict=verdict, note=note, analyst="a", time=when)
        record_verdict(self.connection, given)

    def backup(self):
        path = self.deployment.folder / "fresh.gz"
        backups.back_up(self.connection, path)
        return gzip.decompress(path.read_bytes()).decode()

    def everything(self):
        """A fresh backup, and every shard's nodes, since a backup leaves out derived ones."""
        query = "MATCH (n) RETURN properties(n)"
        return self.backup() + str([shard.run_text(query) for shard in self.connection.shards])

    def cli(self, *words):
        runner = CliRunner(env=self.deployment.variables)
        return runner.invoke(callprint, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="module")
def operator():
    return Operator(SCENARIO)


@pytest.fixture(scope="module")
def saved(servers, operator, tmp_path_factory):
    """A backup of the closed store, and each case's last revision."""
    with Deployment(servers, tmp_path_factory.mktemp("saved")) as deployment:
        world = World(deployment)
        world.store.use_method(METHOD)
        for calls in operator.days():
            world.graph.add(calls)
        world.graph.add(events=operator.events())
        world.store.skip_to(CHURN)
        cases = {one.id: one for _ in range(CHURN, END) for one in world.close().revisions}
        backups.back_up(world.connection, deployment.folder / "saved.gz")
    return deployment.folder / "saved.gz", [one for one in cases.values() if one.tier == "alert"]


@pytest.fixture
def world(deployment, saved):
    backups.restore(deployment.connection, saved[0])
    return World(deployment)


@pytest.fixture(scope="module")
def third(saved):
    """A case whose new line is a person's third, and whose old line is their second."""
    return next(a for a in saved[1] if len(a.chain) == 2 and a.old_number == a.chain[1].number)


@pytest.fixture(scope="module")
def plain(saved):
    """Cases whose two lines are in no other case."""
    named = [n for a in saved[1] for n in (a.new_number, *(line.number for line in a.chain))]
    return [a for a in saved[1] if named.count(a.new_number) == named.count(a.old_number) == 1]


def spaced(number):
    return f"00{number[1:4]} {number[4:8]} {number[8:]}"


def traces(text, number):
    """The number's last ten digits, wherever they stand together or a space apart."""
    return re.findall(" ?".join(number[-10:]), text)


def declare_unrelated(world, alert):
    """A verdict, with its queued line event, and that event as it comes back from Kafka."""
    world.judge(alert, "different_person")
    tick = world.store.state().closed + 1
    event = LineEvent(alert.new_number, "unrelated", tick * TICK, other=alert.old_number)
    world.graph.add(events=[event])
    return event


def forget_one_of_each(world, operator, third, plain):
    one, other, noted, *_ = plain
    event = declare_unrelated(world, one)
    world.close()
    first, contact = third.chain[0].number, noted.evidence[0].contact
    numbers = [first, one.old_number, other.new_number, contact]
    world.judge(noted, "unsure", "Rang " + " and ".join(map(spaced, numbers)))
    world.judge(other, "fraud", "a private matter")
    log = AuditLog(world.connection)
    log.add(AuditEntry(time(), "a", "view", None, [other.id], [first], spaced(contact)))
    before = world.everything()
    own = [event for event in operator.events() if event.number == other.new_number]
    assert all(traces(before, number) for number in numbers) and own[0].account in before

    for number in numbers:
        erase(world.connection, number, END + 1)
    for calls in list(operator.days())[-3:]:
        world.graph.add(calls)
    world.graph.add(events=[*own, event])
    world.close()
    # The case's id stays in the message that clears it, until that is a week old.
    clearing = "MATCH (m:CallprintMessage {key: $id}) RETURN m.body"
    [[body]] = world.connection.run_text(clearing, id=other.id)
    assert '"cleared_because":"erased"' in body and other.id not in world.backup()
    assert not [number for number in numbers if traces(body, number)]
    world.connection.run("erasure/drop_clearings", now=time() + 8 * TICK)
    after = world.everything()
    assert not [number for number in numbers if traces(after, number)]
    assert not [text for text in (other.id, own[0].account, "private") if text in after]
    assert f"Rang {ERASED} and {ERASED}" in after and traces(after, one.new_number)
    kept = world.graph.decisions.alerts([third.id])[third.id]
    assert (kept.tier, kept.chain[0].number) == ("alert", ERASED)
    assert kept.old_debt == third.chain[1].debt


def test_a_forgotten_number_is_in_no_backup(world, operator, third, plain):
    forget_one_of_each(world, operator, third, plain)


def test_a_forgotten_lines_handset_goes_with_it(world, operator, saved):
    named = {number for pair in operator.truth for number in pair}
    devices = [event.device for event in operator.events()]
    event = next(
        e for e in operator.events() if devices.count(e.device) == 1 and e.number not in named
    )
    assert world.everything().count(event.device) > 2
    assert erase(world.connection, event.number, END).handsets
    assert event.device not in world.everything()


def test_no_body_is_searched_under_the_lock(world, plain, monkeypatch):
    locked, asked = [], []
    write, query = connections.Connection.write, connections.query

    @contextmanager
    def watched(self, *arguments, **options):
        with write(self, *arguments, **options) as transaction:
            locked.append(self)
            yield transaction
            locked.pop()

    monkeypatch.setattr(connections.Connection, "write", watched)
    monkeypatch.setattr(connections, "query", lambda n: asked.append((n, bool(locked))) or query(n))
    assert erase(world.connection, plain[0].old_number, END).changed_cases
    assert {is_locked for name, is_locked in asked if "CONTAINS" in query(name)} == {False}


def test_an_export_has_every_part_of_a_number_and_nobody_elses(world, operator, third, plain):
    first, case = third.chain[0].number, plain[0]
    contact = case.evidence[0].contact
    world.judge(case, "fraud", f"{spaced(contact)} knows {spaced(case.old_number)}")
    AuditLog(world.connection).add(AuditEntry(time(), "a", "view", None, [case.id]))
    people = {event.number: event for event in operator.events()}
    for number in (first, third.new_number, contact, case.new_number):
        text = json.dumps(export(world.connection, number))
        # Fractions, ids, handsets and the hashes of identifiers have long runs of digits too.
        rest = re.sub(r"\d\.\d+|\"id\": \"\w+|[0-9a-f]{32}|99\d{12}\b", "", text)
        assert set(re.findall(r"\d{10}(?!\d)", rest)) == {number[-10:]}
        assert set(re.findall(r"A\d{8}", text)) <= {getattr(people.get(number), "account", None)}

    def parts(number):
        record = json.loads(world.cli("export", number).stdout)
        return record, {one["id"]: one for one in record["cases"]}

    record, cases = parts(first)
    assert "earlier_line" in cases[third.id]["roles"]
    assert record["lines"][0]["name"] == people[first].name and record["lines"][0]["debt"]
    assert len(record["contacts"]) == len(world.graph.contacts.circle(first, range(END)))
    assert record["handsets"][0]["id"] == people[first].device
    _, cases = parts(contact)
    assert cases[case.id]["roles"] == ["contact", "named_in_a_note"]
    assert cases[case.id]["days_of_calls_in_evidence"] and not cases[case.id]["revisions"]
    [note] = cases[case.id]["verdicts"]
    assert note["note"] == f"{contact} knows (another number)" and "verdict" not in note
    record, cases = parts(case.new_number)
    assert cases[case.id]["revisions"][-1]["tier"] == "alert"
    assert [entry["action"] for entry in record["console_access"]] == ["view"]
    assert "has no record" in world.cli("export", "+9990000000001").stderr


def test_a_hold_stops_forget_until_it_is_lifted(world, plain):
    case = plain[0]
    world.cli("hold", case.id, "--reason", "dispute 7", "--by", "legal")
    assert "dispute 7" in world.cli("hold").stdout
    before = world.backup()
    for number in (case.new_number, case.old_number, case.evidence[0].contact):
        with pytest.raises(InputError, match=case.id):
            erase(world.connection, number, END)
    assert world.backup() == before
    world.cli("hold", case.id, "--lift")
    assert erase(world.connection, case.new_number, END).deleted_cases == [case.id]
    with pytest.raises(InputError, match="no case"):
        world.cli("hold", case.id, "--reason", "too late")


def expire_all_but_the_held_and_the_recent(world, operator, plain):
    gone, held, recent, unsent, *_ = plain
    declare_unrelated(world, gone)
    world.close()
    place_hold(world.connection, held.id, "dispute", "legal")
    world.judge(recent, "fraud", when=datetime.now(UTC))
    log = AuditLog(world.connection)
    log.add(AuditEntry(time() - 31 * TICK, "a", "view", None, [gone.id], [gone.old_number]))
    log.add(AuditEntry(time(), "a", "a recent entry", None))
    world.jump(2 * METHOD.retention)
    world.judge(unsent, "unsure")

    before = world.backup()
    would = expire(world.store, SHORTEST, dry_run=True)
    assert expire(world.store, Periods()) == (0, 0, 0, 0) and world.backup() == before
    assert expire(world.store, SHORTEST) == would and all(would)
    assert expire(world.store, SHORTEST) == (0, 0, 0, 0)

    after, kept = world.everything(), (held, recent, unsent)
    spared = "".join(re.findall(rf".{{0,300}}(?:{'|'.join(a.id for a in kept)}).{{0,9000}}", after))
    left = {event.number: event for event in operator.events()}
    left = {n: e for n, e in left.items() if e.event == "disconnected" and not traces(spared, n)}
    assert len(left) > 10
    assert not [n for n, event in left.items() if traces(after, n) or event.account in after]
    assert not traces(after, gone.old_number) and gone.id not in after
    assert world.graph.decisions.alerts([a.id for a in plain]).keys() == {a.id for a in kept}
    assert len(world.graph.lines.of([a.old_number for a in kept])) == len(kept)
    assert world.graph.lines.of([gone.new_number]) and "a recent entry" in after
    assert list(holds(world.connection)) == [held.id]


def test_what_has_expired_is_in_no_backup(world, operator, plain):
    expire_all_but_the_held_and_the_recent(world, operator, plain)


def test_an_export_does_not_depend_on_the_order_of_the_stores_nodes(world, plain, monkeypatch):
    def exports():
        return [export(world.connection, alert.old_number) for alert in plain]

    def backwards(*given):
        return list(find_mentions(*given))[::-1]

    expected = exports()
    assert any(len({look["day"] for look in one["examinations"]}) > 1 for one in expected)
    monkeypatch.setattr("callprint_cypher.privacy.exporting.find_mentions", backwards)
    assert exports() == expected


@pytest.mark.slow
def test_every_shard_is_audited_exported_erased_and_expired(
    stack, saved, operator, third, plain, tmp_path
):
    def answers(world):
        audit = world.cli("exposure", "--cascades", 20, "--individuals", "all", "--format", "json")
        return audit.stdout, [export(world.connection, alert.old_number) for alert in plain]

    def restored(variables, resources):
        deployment = resources.enter_context(Deployment(variables, tmp_path))
        backups.restore(deployment.connection, saved[0])
        return World(deployment)

    with ExitStack() as resources:
        expected = answers(restored(stack.up(shards=1), resources))
        resources.callback(stack.up, shards=1)
        variables = stack.up(shards=2)
        world = restored(variables, resources)
        assert answers(world) == expected
        forget_one_of_each(world, operator, third, plain)
        expire_all_but_the_held_and_the_recent(restored(variables, resources), operator, plain)


def test_a_recycled_number_loses_only_its_earlier_holder(world):
    def event(kind, day, **details):
        return LineEvent("+9990000000001", kind, (END + day) * TICK, **details)

    orphan = LineEvent("+9990000000002", "settled", END * TICK, name="Orphan")
    first = [event("connected", -90, name="Earlier"), event("disconnected", 0), orphan]
    world.graph.add(events=[*first, event("connected", 0, name="Later"), event("suspended", 1)])
    world.jump(METHOD.retention + 2)
    _, later = sorted(world.graph.lines.of(["+9990000000001"]).values(), key=lambda one: one.since)
    expire(world.store, SHORTEST)
    assert not re.search("Earlier|Orphan", world.everything())
    world.graph.add(events=[event("suspended", 2)])
    world.close()
    assert list(world.graph.lines.of(["+9990000000001"]).values()) == [later]


def test_a_period_that_is_too_short_deletes_nothing(world):
    world.jump(3 * METHOD.retention)
    before = world.backup()
    with pytest.raises(InputError, match=f"retain_lines is 7 days.*back {METHOD.retention}"):
        world.cli("expire", "--retain-cases", 365, "--retain-lines", 7)
    with pytest.raises(InputError, match="no period"):
        world.cli("expire")
    assert "Would delete" in world.cli("expire", "--retain-cases", 20, "--dry-run").stdout
    assert world.backup() == before


@pytest.mark.slow
def test_retention_changes_no_decision_but_for_the_watchlist(deployment):
    changes = {"churn_days": 45, "tail_days": 0, "joiners": 0.008, "leavers": 0.01}
    scenario = SCENARIO.model_copy(update=changes | {"recycled_share": 0.5, "barred_share": 0.3})
    operator, world, memory = Operator(scenario), World(deployment), MemoryGraph(START)
    method = METHOD.model_copy(update={"watchlist_days": METHOD.lookback})
    world.store.use_method(method)
    for graph in (world.graph, memory):
        graph.add(events=operator.events())
    cases = lines = 0
    for tick, calls in enumerate(operator.days(), START):
        world.graph.add(calls), memory.add(calls)
        assert world.close(method) == close_tick(memory, method, START, tick)
        expired = expire(world.store, SHORTEST)
        cases, lines = cases + expired.cases, lines + expired.lines
    assert cases > 3 and lines > 10
