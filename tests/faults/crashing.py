"""callprint, killed as it finishes one step: python -m tests.faults.crashing STEP ARGUMENTS..."""

import os
import signal
import sys
from threading import current_thread
from uuid import uuid4

from callprint.cli import main
from callprint.service import ingesting
from callprint_cypher.connection import Transaction
from callprint_cypher.graph.decisions import Neo4jDecisions
from callprint_cypher.graph.writer import Writer
from callprint_cypher.store import outbox
from callprint_detector.scoring.shards import ShardedContacts
from callprint_ingest.kafka import GroupConsumer, Producer
from callprint_ingest.stream.consumer import Consumer


def _query(name):
    return Transaction, "run", lambda result, query, **_: query.endswith(f"/{name}")


def _always(*_, **__):
    return True


def _in_a_role(*_, **__):
    """The start of the service and its chores send messages too."""
    return current_thread().name.startswith(("detect", "ThreadPoolExecutor"))


# A method, and a test of its result and arguments. The process dies when one passes.
INGEST = {
    "read": (Consumer, "read", lambda batch, *_: batch and batch.dead),
    "dead-letter-queued": (Producer, "send", _in_a_role),
    "dead-letter-acknowledged": (Producer, "confirm", _in_a_role),
    "prepared": (Writer, "prepare", lambda _, calls, *rest: calls),
    "stored": (Writer, "store", lambda _, parts: parts[0][1].parameters["rows"]),
}
DETECT = {
    "lines-uncommitted": _query("set_lines"),
    "scored": (ShardedContacts, "candidates", _always),
    "closing-uncommitted": (Transaction, "run", lambda _, query, **given: given.get("messages")),
    "closed": (Neo4jDecisions, "close", lambda _, closing: closing.alerts),
    "alert-queued": (Producer, "send", _in_a_role),
    "alert-acknowledged": (Producer, "confirm", _in_a_role),
    "half-pruned": _query("prune_records"),
}


def die_after(owner, name, is_the_moment):
    method = getattr(owner, name)

    def fatal(self, *arguments, **options):
        result = method(self, *arguments, **options)
        if is_the_moment(result, *arguments, **options):
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    setattr(owner, name, fatal)


def _in_a_new_group(settings, group, *rest):
    """A killed member holds its group up for 10 s. Positions are in the store, so any will do."""
    return GroupConsumer(settings, f"{group}-{uuid4().hex}", *rest)


if __name__ == "__main__":
    die_after(*(INGEST | DETECT)[sys.argv.pop(1)])
    ingesting.GroupConsumer = _in_a_new_group
    outbox.LEASE_SECONDS = 1
    main()
