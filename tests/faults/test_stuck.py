"""Faults that could leave the service stuck: it gets past each, or says why it cannot."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import neo4j
import pytest
from kafka import KafkaAdminClient
from neo4j.exceptions import Neo4jError

from callprint.service.detecting import Detect
from callprint.service.ingesting import Ingest
from callprint.stack import Stack
from callprint_cypher import deadlines, failures
from callprint_cypher.connection import Connection
from callprint_cypher.graph.writer import Writer
from callprint_cypher.store.state import Store
from callprint_detector.errors import CallprintError, InputError, Outage
from callprint_detector.ticks import TICK
from callprint_ingest.kafka import Cluster, GroupConsumer, Producer, read_topic
from callprint_ingest.stream import dead_letters
from harness.deployment import Deployment, eventually
from harness.feed import Feed, call, create_store, drained
from harness.freezing import frozen, frozen_holding_the_lock
from harness.histories import START, History
from tests.faults.test_outbox import queue
from tests.faults.workers import PATIENCE, Worker, in_background

NOON = START * TICK + TICK // 2


def admin_of(deployment):
    options = deployment.settings.kafka.client_options()
    return deployment.enter_context(closing(KafkaAdminClient(**options)))


def create_topic(deployment, kind, **configs):
    name, admin = deployment.settings.kafka.topic(kind), admin_of(deployment)
    configs = {key.replace("_", "."): str(value) for key, value in configs.items()}
    admin.create_topics({name: {"num_partitions": 1, "configs": configs}})
    admin.wait_for_topics([name])


def send_calls(deployment, count):
    values = [call(f"a{n}", f"b{n}", NOON) for n in range(count)]
    deployment.producer.send_all("calls", values, 0)
    deployment.producer.confirm()


@pytest.mark.slow
def test_a_frozen_holder_of_the_lock_is_rolled_back_and_carries_on_later(deployment, caplog):
    create_store(deployment, START, neo4j_timeout=3)
    service = deployment.spawn("run", "--role", "ingest")
    # Starting takes the lock too, and any failure then ends the command.
    eventually(lambda: "/metrics" in service.log.read_text())
    # A worker's first write reads the tombstones under the lock. Later ones cannot be frozen in it.
    with frozen_holding_the_lock(deployment, lambda: send_calls(deployment, 5)):
        with Connection(deployment.settings.neo4j) as standby, standby.write():
            pass
        assert f"process {service.pid} on " in caplog.text
    eventually(lambda: len(deployment.contacts()) == 5)
    assert "Traceback" not in service.log.read_text()


def test_a_busy_holder_of_the_lock_and_a_long_query_outlast_the_timeout(deployment):
    create_store(deployment, START, neo4j_timeout=2)
    connection = deployment.enter_context(Connection(deployment.settings.neo4j))

    def read_the_mark():
        with connection.write() as transaction:
            return transaction.state["closed"]

    with connection.write() as transaction:
        waiter = in_background(read_the_mark)
        # This one has no watch of its own on the lock, and looks like any slow query.
        slow = in_background(connection.run, "store/lock")
        waited = (
            "SHOW TRANSACTIONS YIELD status, waitTime WHERE waitTime.seconds >= 5 RETURN status"
        )
        eventually(lambda: len(connection.run_text(waited)) == 2)
        transaction.run("store/set_state", state={"closed": 7})
    assert waiter.result(PATIENCE) == 7
    assert slow.result(PATIENCE)[0][0]["closed"] == 7


def test_somebody_elses_idle_transaction_is_named_and_left_alone(deployment):
    create_store(deployment, START, neo4j_timeout=2)
    settings = deployment.settings.neo4j
    login = settings.neo4j_user, settings.neo4j_password.get_secret_value()
    with (
        neo4j.GraphDatabase.driver(settings.neo4j_uri, auth=login) as driver,
        driver.session() as session,
        session.begin_transaction() as theirs,
        Connection(settings) as connection,
    ):
        theirs.run("MATCH (s:Store) SET s.note = 'mine'").consume()
        named = r"lock is held by neo4j-transaction-\d+, which is not"
        with pytest.raises(Outage, match=named), connection.write():
            pass
        theirs.commit()


@pytest.mark.slow
def test_every_call_to_a_frozen_server_ends_in_an_outage(stack, tmp_path):
    with Deployment(stack.variables(), tmp_path) as deployment:
        create_store(deployment, START, neo4j_timeout=3)
        send_calls(deployment, 1)
        kafka, pids = deployment.settings.kafka, stack.pids()
        connection = deployment.enter_context(Connection(deployment.settings.neo4j))
        clusters = [deployment.enter_context(Cluster(kafka)) for _ in range(4)]
        partitions = clusters[0].input_partitions()
        workers = Worker(deployment, Ingest), Worker(deployment, Detect)
        eventually(lambda: not any(worker.role.waiting for worker in workers))

        def write():
            with connection.write():
                pass

        calls = [
            write,
            lambda: connection.run("store/state"),
            lambda: list(connection.stream("store/state")),
            lambda: Cluster(kafka),
            lambda: Producer(kafka),
            clusters[0].create_missing,
            clusters[1].risks,
            lambda: clusters[2].end_offsets(partitions),
            lambda: list(read_topic(clusters[3], "calls")),
            lambda: send_calls(deployment, 1),
        ]
        with frozen(pids["neo4j"]), frozen(pids["kafka"]):
            # Far under the 120 s after which the driver gives up by itself.
            errors = [outcome.exception(70) for outcome in list(map(in_background, calls))]
            assert all(isinstance(error, Outage) for error in errors), errors
            assert "no answer for 3 s" in str(errors[0])
            eventually(lambda: all(worker.role.waiting for worker in workers))
        send_calls(deployment, 3)
        eventually(lambda: len(deployment.contacts()) == 3)
        eventually(lambda: not any(worker.role.waiting for worker in workers))


@pytest.mark.parametrize(
    ("status", "looks"), [("Running", 4), ("Blocked by: [x-transaction-2]", 16)]
)
def test_transactions_are_listed_seldom_unless_the_lock_is_awaited(monkeypatch, status, looks):
    clock, asked = [0], []
    monkeypatch.setattr(deadlines, "monotonic", lambda: clock[0])

    def run(name):
        asked.append(clock[0])
        return [["x-transaction-1", status, {"id": "ours"}]]

    watch = deadlines.LockWatch(run, "ours", seconds=20)
    for clock[0] in range(1, 21):
        if watch.is_due():
            watch.look()
    assert (asked[0], len(asked)) == (5, looks)


@pytest.mark.slow
def test_neo4js_limits_shrink_the_batch_or_stop_the_service_with_the_cause(
    servers, tmp_path, caplog
):
    limited = Stack(tmp_path / "stack", neo4j_settings={"db.memory.transaction.max": "4m"})
    try:
        variables = servers | {k: v for k, v in limited.up().items() if "NEO4J" in k}
        limited.kill("kafka")
        with Deployment(variables, tmp_path) as deployment:
            create_store(deployment, START)
            send_calls(deployment, 6000)
            worker = Worker(deployment, Ingest)
            eventually(lambda: drained(deployment))
            assert deployment.store.counts().pairs == 6000
            assert worker.metric("batch_size") < 6000
            assert caplog.text.count("ingest is waiting") == 1

            class Greedy(Detect):
                def work(self, servers):
                    text = "UNWIND range(1, 1000000) AS n RETURN size(collect(toString(n)))"
                    servers.store.connection.run_text(text)

            with pytest.raises(CallprintError, match=r"3 attempts.*db\.memory\.transaction\.max"):
                Worker(deployment, Greedy).wait()
    finally:
        for name in limited.pids():
            limited.kill(name)


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("Neo.ClientError.Security.AuthorizationExpired", Outage),
        ("Neo.ClientError.Cluster.NotALeader", Outage),
        ("Neo.ClientError.Security.Unauthorized", InputError),
        ("Neo.ClientError.Transaction.TransactionTimedOut", failures.Overload),
        ("Neo.ClientError.Transaction.TransactionTimedOutClientConfiguration", failures.Overload),
        ("Neo.TransientError.Transaction.DeadlockDetected", failures.Clash),
        ("Neo.ClientError.Statement.SyntaxError", CallprintError),
    ],
)
def test_what_a_neo4j_error_means(code, kind):
    error = Neo4jError._hydrate_neo4j(code=code, message="why")
    assert type(failures.explain(failures.Neo4jSettings(), "Neo4j", error)) is kind


def test_an_old_neo4j_is_refused(deployment, monkeypatch):
    monkeypatch.setattr("callprint_cypher.connection.OLDEST_SERVER", (2099, 1))
    with pytest.raises(InputError, match=r"is version 5\.26: callprint needs 2099\.1"):
        deployment.connection.shards_down()


@pytest.mark.parametrize(("limit", "kept"), [(None, 1_000_000), (20_000, 500)])
def test_a_dead_letter_is_cut_to_fit_and_keeps_its_origin(deployment, limit, kept):
    if limit:
        create_topic(deployment, "dead-letters", max_message_bytes=limit)
    feed = Feed(deployment, History(0, days=15, lines=30), kafka_compression="none")
    feed.send_oversize(40_000_000)
    feed.send_bad()
    send_calls(deployment, 2)
    Worker(deployment, Ingest)
    eventually(lambda: drained(deployment))

    assert len(deployment.contacts()) == 2
    small, big = sorted(dead_letters.waiting(deployment.cluster), key=lambda one: one.size)
    assert small.value in feed.bad
    assert (big.cause, len(big.value), big.origin[:2]) == ("too_long", kept, (1, 0))
    assert big.size > 40_000_000


def test_a_compacted_topic_is_warned_of_and_one_that_refuses_letters_is_named(deployment):
    for kind in ("lines", "dead-letters"):
        create_topic(deployment, kind, cleanup_policy="compact")
    Feed(deployment, History(0, days=15, lines=30)).send_bad()
    [risk] = deployment.cluster.risks()
    assert ".lines is compacted" in risk
    with pytest.raises(CallprintError, match=r"InvalidRecordError.*compacted"):
        Worker(deployment, Ingest).wait()


def test_a_partition_that_the_client_has_lost_is_read_after_joining_again(
    deployment, monkeypatch, caplog
):
    create_store(deployment, START)
    send_calls(deployment, 3)
    poll = GroupConsumer.poll

    def deaf_at_first(self, *arguments):
        if "joins its group again" not in caplog.text:
            self._consumer.pause(*self._consumer.assignment())
        return poll(self, *arguments)

    monkeypatch.setattr(GroupConsumer, "poll", deaf_at_first)
    monkeypatch.setattr("callprint_ingest.stream.consumer.STUCK_SECONDS", 1)
    Worker(deployment, Ingest)
    eventually(lambda: len(deployment.contacts()) == 3)
    assert "(partition 0) has given none of its waiting records" in caplog.text


def test_more_replicas_than_brokers_are_refused(deployment):
    deployment.configure({"CALLPRINT_REPLICAS": "3"})
    with pytest.raises(CallprintError, match="check --replicas"):
        deployment.cluster.create_missing()


def test_a_deleted_alert_topic_is_named_and_nothing_is_lost(deployment):
    create_store(deployment, START)
    topic = deployment.settings.kafka.topic("alerts")
    admin_of(deployment).delete_topics([topic])
    eventually(lambda: not deployment.cluster.partitions([topic]))
    queue(deployment, "alerts", ["kept"])
    detector = Worker(deployment, Detect)
    eventually(lambda: f"no topic {topic}" in (detector.role.waiting or ""))
    assert f"no topic {topic}" in deployment.cli("alerts", status=1).stderr
    deployment.cluster.create_missing()
    eventually(lambda: [record.value for record in deployment.records("alerts")] == [b"kept"])


def test_four_services_create_one_store_on_a_database_with_no_schema(deployment):
    connection = deployment.connection
    for what in ("CONSTRAINT", "INDEX"):
        listing = f"SHOW {what} YIELD name, type WHERE type <> 'LOOKUP' RETURN name"
        for (name,) in connection.run_text(listing):
            connection.run_text(f"DROP {what} `{name}`")
    with ThreadPoolExecutor(4) as threads:
        stores = list(threads.map(lambda _: Store(connection, START), range(4)))
    assert {store.state().start for store in stores} == {START}
    assert connection.run_text("MATCH (s:Store) RETURN count(s)") == [[1]]


def test_a_batch_that_waits_behind_a_failed_one_is_not_stored(deployment, monkeypatch):
    create_store(deployment, START, batch_size=5)
    send_calls(deployment, 20)
    prepared, failed, prepare, store = [], [], Writer.prepare, Writer.store

    def noted(self, calls, *rest):
        prepared.extend([calls] if calls else [])
        return prepare(self, calls, *rest)

    def failing_once(self, parts):
        if prepared and not failed:
            failed.append(eventually(lambda: prepared[1:]))
            raise Outage("the first write fails")
        return store(self, parts)

    monkeypatch.setattr(Writer, "prepare", noted)
    monkeypatch.setattr(Writer, "store", failing_once)
    Worker(deployment, Ingest)
    eventually(lambda: len(deployment.contacts()) == 20)
    assert failed
