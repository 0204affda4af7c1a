"""What Kafka and its client may do: rejoin, expire, give no ids, or have many brokers."""

from contextlib import closing
from time import monotonic, time

import pytest
from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition

from callprint.service.housekeeping import Trim
from callprint.service.ingesting import Ingest
from callprint.service.publishing import send_unsent
from callprint_cypher.cases.casebook import Casebook
from callprint_detector.cases.verdicts import Verdict
from callprint_detector.errors import CallprintError, InputError
from callprint_detector.ticks import TICK, day_of
from callprint_ingest.kafka import Cluster, GroupConsumer, KafkaSettings, Producer
from harness.deployment import eventually
from harness.feed import call, create_store, drained
from harness.histories import START
from tests.callprint.console.cases import add, alert, on
from tests.faults.test_outbox import queue
from tests.faults.test_stuck import admin_of
from tests.faults.workers import Worker, in_background
from tests.test_examples import revision


def test_a_join_that_new_partitions_began_is_finished_although_its_poll_timed_out(deployment):
    deployment.cluster.create_missing()
    kafka, admin = deployment.settings.kafka, admin_of(deployment)
    topic, group = kafka.topic("calls"), kafka.topic("ingest")
    members = [deployment.enter_context(GroupConsumer(kafka, group, [topic], 60)) for _ in range(3)]
    read = set()

    def poll_until(condition, pollers):
        """Each in a thread, as a join waits for every member."""

        def poll(member):
            deadline = monotonic() + 30
            while not condition():
                assert monotonic() < deadline
                read.update(member.poll(0.2, 10))

        for outcome in [in_background(poll, member) for member in pollers]:
            outcome.result()

    def settled():
        joining = any(one._consumer._coordinator.need_rejoin() for one in members)
        return not joining and [len(one.assigned()) for one in members] == [1, 1, 1]

    poll_until(settled, members)
    *followers, leader = sorted(members, key=lambda one: one._consumer._coordinator._is_leader)
    coordinator, before = leader._consumer._coordinator, leader.rebalances
    admin.create_partitions({topic: 6})
    eventually(lambda: leader._consumer.topics() and coordinator.need_rejoin())
    # The leader begins the join, and is busy elsewhere while it ends.
    eventually(lambda: leader.poll(0.01, 1) or leader.rebalances > before)
    poll_until(lambda: not coordinator._join_task or coordinator._join_task.is_done, followers)

    for partition in range(6):
        deployment.producer.send_all("calls", [b"x"], partition)
    deployment.producer.confirm()
    poll_until(lambda: len(read) == 6, members)
    assert [len(member.assigned()) for member in members] == [2, 2, 2]


def test_trimming_takes_only_what_is_old_and_read_and_alerts_still_prints_it(deployment):
    create_store(deployment, START, partitions=1)
    producer, cluster, kafka = deployment.producer, deployment.cluster, deployment.settings.kafka
    old = round((time() - 31 * 86_400) * 1000)

    def send(*stamps):
        for stamp in stamps:
            producer.send("calls", call("a", "b", START * TICK), timestamp=stamp)
        producer.confirm()

    def kept_after_a_start(kind):
        Trim(deployment.settings).do(deployment.store)
        worker = Worker(deployment, Ingest)
        eventually(lambda: worker.has_written() and drained(deployment))
        worker.stop()
        return [record.offset for record in deployment.records(kind)]

    alerts = [revision("a", number, "alert") for number in (1, 2, 3)]
    queue(deployment, "alerts", [alert.decode() for alert in alerts[:2]])
    send_unsent(deployment.store, producer)
    admin_of(deployment).delete_records({TopicPartition(kafka.topic("alerts"), 0): 2})
    for _ in range(3):
        producer.send("alerts", alerts[2], timestamp=old)
    with closing(KafkaConsumer(**kafka.client_options(), group_id=kafka.topic("crm"))) as theirs:
        theirs.commit({TopicPartition(kafka.topic("alerts"), 0): OffsetAndMetadata(4, "", -1)})

    deployment.configure({"CALLPRINT_TRIM_AFTER": "30"})
    send(old, old)
    assert kept_after_a_start("calls") == [0, 1]
    send(old, None, old)
    assert kept_after_a_start("calls") == [2, 3, 4]
    assert kept_after_a_start("calls") == [3, 4]
    assert [record.offset for record in deployment.records("alerts")] == [4]
    with Cluster(deployment.settings.kafka) as trimmed:
        assert trimmed.retention_days()[kafka.topic("calls")] == 30
    assert cluster.retention_days()[kafka.topic("calls")] is None

    assert deployment.cli("alerts", "--format=jsonl").stdout.encode().splitlines() == alerts
    alone = deployment.cli("alerts", "--format=jsonl", env={"CALLPRINT_NEO4J_URI": ""})
    assert alone.stdout.encode().splitlines() == alerts[2:] and "first 4 messages" in alone.stderr


def test_a_topic_that_cannot_be_trimmed_stops_neither_ingest_nor_the_others_trimming(deployment):
    kafka, old = deployment.settings.kafka, round((time() - 31 * 86_400) * 1000)
    compacted = {
        "num_partitions": 1,
        "replication_factor": 1,
        "configs": {"cleanup.policy": "compact"},
    }
    admin_of(deployment).create_topics({kafka.topic("alerts"): compacted})
    create_store(deployment, START, trim_after=30)
    [case], producer = add(deployment.store, alert(0)), deployment.producer
    verdict = Verdict(case_id=case, verdict="unsure", analyst="case manager", time=on(14))
    for kind, value in {
        "alerts": alert(0).to_bytes(),
        "verdicts": verdict.model_dump_json().encode(),
        "dead-letters": b"a letter",
        "calls": call("a", "b", START * TICK),
    }.items():
        producer.send(kind, value, b"key", timestamp=old)
    producer.confirm()
    said = deployment.cli("run", "--role", "ingest", "--through", day_of(START)).stderr
    assert f"Kafka is not trimmed: Kafka would not delete from {kafka.topic('alerts')}" in said
    assert len(deployment.contacts()) == len(deployment.records("alerts")) == 1
    assert deployment.records("verdicts") == deployment.records("dead-letters") == []
    assert Casebook(deployment.connection).history(case).current.analyst == "case manager"
    with Cluster(deployment.settings.kafka) as cluster:
        days = cluster.retention_days()
    assert (days[kafka.topic("alerts")], days[kafka.topic("verdicts")]) == (None, 30)


def test_a_user_may_set_any_client_option_on_which_no_record_depends(deployment):
    def producer(**options):
        return Producer(deployment.settings.kafka.model_copy(update={"kafka_options": options}))

    with producer(**{"request.timeout.ms": "20000", "session_timeout_ms": "30000"}) as made:
        assert made._client.config["request_timeout_ms"] == 20_000
    for name, words in {"acks": "is fixed", "request_timeout": "no option"}.items():
        with pytest.raises(InputError, match=words):
            producer(**{name: "0"})


def test_brokers_may_give_no_topic_ids_and_begin_to(deployment, monkeypatch):
    create_store(deployment, START)
    options = KafkaSettings.client_options

    def ids_after(callee):
        deployment.producer.send_all("calls", [call("a", callee, START * TICK)], 0)
        deployment.producer.confirm()
        worker = Worker(deployment, Ingest)
        eventually(lambda: (callee, [START]) in [pair[1:] for pair in deployment.contacts()], 60)
        worker.stop()
        return {one["topic_id"] for one in deployment.store.positions() if one["offset"]}

    with monkeypatch.context() as old:
        old.setattr(KafkaSettings, "client_options", lambda s: options(s) | {"api_version": (2, 6)})
        assert ids_after("b") == {"None"}
    calls = deployment.cluster.partitions([deployment.settings.kafka.topic("calls")])
    assert ids_after("c") == set(calls.values()) != {"None"}


@pytest.mark.parametrize(("brokers", "replicas"), [(2, 2), (5, 3)])
def test_a_new_topic_gets_a_copy_on_up_to_three_brokers(deployment, monkeypatch, brokers, replicas):
    monkeypatch.setattr(Cluster, "_brokers", lambda _: brokers)
    with pytest.raises(CallprintError, match=f"replication factor of {replicas} cannot"):
        deployment.cluster.create_missing()
