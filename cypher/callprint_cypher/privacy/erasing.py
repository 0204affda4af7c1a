"""Taking one number out of the store."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from callprint_cypher.cases.kinds import MATCHES
from callprint_cypher.cases.rows import refresh_cases
from callprint_cypher.connection import Connection, Transaction
from callprint_cypher.graph.neo4j_graph import Neo4jGraph
from callprint_cypher.graph.writer import ROWS_AT_ONCE, chunks
from callprint_cypher.privacy.clearings import erase_cases
from callprint_cypher.privacy.holds import holds
from callprint_cypher.privacy.mentions import (
    Mention,
    erased_numbers,
    find_mentions,
    mention_in,
)
from callprint_cypher.privacy.near_misses import drop_near_misses
from callprint_cypher.spellings import Spellings
from callprint_cypher.tombstones import Tombstone, Tombstones, mark_of, stored_numbers
from callprint_detector.cases.alerts import case_id
from callprint_detector.cases.erasure import ERASED
from callprint_detector.errors import InputError
from callprint_detector.records.lines import NEVER
from callprint_detector.scoring.shards import homes

_BODIES_AT_ONCE = 500


@dataclass(frozen=True)
class Erased:
    """The counts of what one erasure took out of the store."""

    pairs: int
    handsets: int
    events: int
    # Cases that were deleted, and others that named the number.
    deleted_cases: list[str]
    changed_cases: list[str]
    audit_entries: int


def erase(connection: Connection, number: str, through: int) -> Erased | None:
    """Erase a number from every shard, and turn away its records up to the tick `through`.

    It is safe to run again after a crash, and beside the service. If nothing names the number, it
    returns None. If a held case names it, it raises `InputError`. Either way nothing is changed.
    """
    mentions = list(find_mentions(connection, number))
    if not mentions and not stored_numbers(connection, [number]):
        return None
    own = map(case_id, Neo4jGraph(connection).lines.of([number]))
    naming = {*own, *(one.case_id for one in mentions)}
    in_force = holds(connection).items()
    if held := sorted(case for case, hold in in_force if case in naming or hold.protects(number)):
        raise InputError(
            f"nothing was erased, as a held case names this number: {', '.join(held)}. "
            "Lift the hold with `callprint hold --lift CASE`"
        )
    salt = connection.value("store/state")["salt"]
    mark = mark_of(number, salt)
    add_tombstones(connection, [Tombstone(id=mark, salt=salt, through=through)])
    erased = _take_out(connection, number, mentions)
    connection.run("erasure/finish", rows=[[mark, salt, through]])
    return erased


def add_tombstones(connection: Connection, tombstones: Sequence[Tombstone]) -> None:
    """Turn these numbers away from now on. `finish_erasures` takes out what is stored of them."""
    # The first shard is the one that is asked whether the store has a tombstone.
    for shard in reversed(connection.shards) if tombstones else ():
        with shard.write() as transaction:
            transaction.run("erasure/add_forgotten", rows=list(map(dict, tombstones)))


def finish_erasures(connection: Connection) -> int:
    """Carry out the erasures that a crash cut short, or that a restored store has not had.

    Only their hashes are known, so this reads the whole store. Returns how many numbers it found.
    """
    if not (pending := connection.read("erasure/pending")):
        return 0
    numbers = erased_numbers(connection, Tombstones(pending))
    for number in sorted(numbers):
        _take_out(connection, number, list(find_mentions(connection, number)))
    connection.run("erasure/finish", rows=pending)
    return len(numbers)


def _take_out(connection: Connection, number: str, mentions: Sequence[Mention]) -> Erased:
    """Delete a number's events, contacts and cases, and take it out of every other record."""
    lines = Neo4jGraph(connection).lines.of([number])
    case_ids = _own_cases(mentions) | set(map(case_id, lines))
    entries = _erase_case_ids_from_audit(connection, case_ids)
    with connection.write() as transaction:
        _interrupt_detector(transaction)
        [[events, own]] = transaction.run("erasure/forget_events", number=number, erased=ERASED)
        _erase_cases(transaction, {*own, *case_ids})
        remove_unrelated(connection, transaction, [number], before=None)
    # The number's home shard has all its pairs and handsets.
    home = connection.shards[homes([number], len(connection.shards))[0]]
    [[pairs, handsets]] = home.read("erasure/count_links", number=number)
    for shard in connection.shards:
        _erase_from_graph(shard, number)

    deleted, changed = set[str](own), set[str]()
    # A detector may have copied the number meanwhile, so only a search that finds nothing ends it.
    while True:
        with connection.write() as transaction:
            _interrupt_detector(transaction)
        if not (mentions := list(find_mentions(connection, number))):
            break
        for some in chunks(mentions, _BODIES_AT_ONCE):
            with connection.write() as transaction:
                gone, kept = _rewrite(transaction, some, number)
            deleted, changed = deleted | gone, changed | kept
        entries |= {mention.element_id for mention in mentions if mention.kind == "Audit"}
    drop_near_misses(connection, NEVER, case_ids)
    return Erased(
        pairs=pairs,
        handsets=handsets,
        events=events,
        deleted_cases=sorted(deleted),
        changed_cases=sorted(changed - deleted),
        audit_entries=len(entries),
    )


def remove_unrelated(
    connection: Connection, first: Transaction, numbers: Sequence[str], before: int | None
) -> None:
    """Delete other lines' `unrelated` events that name these numbers, if older than a time."""
    pairs = first.run("lines/delete_unrelated", numbers=numbers, before=before)
    if pairs:
        for shard in connection.shards[1:]:
            with shard.write() as copy:
                copy.run("lines/drop_unrelated", pairs=pairs)
        first.run("lines/drop_unrelated", pairs=pairs)


def _interrupt_detector(transaction: Transaction) -> None:
    """Count an erasure, so that a closing or a backup that may have read the number is dropped."""
    transaction.run("store/set_state", state={"erasures": transaction.state["erasures"] + 1})


def _own_cases(mentions: Iterable[Mention]) -> set[str]:
    """Give the ids of the cases in which the number is the new line."""
    return {m.node["key"] for m in mentions if m.erased is None and m.kind in MATCHES}


def _erase_case_ids_from_audit(connection: Connection, case_ids: Collection[str]) -> set[str]:
    """Take these ids out of the audit log, as each is a hash of its case's new number.

    Returns the entries that had one.
    """
    ids = list(case_ids)
    entries = {entry for entry, _ in connection.stream("erasure/audit_of_cases", ids=ids)}
    for some in chunks(entries):
        with connection.write() as transaction:
            transaction.run("erasure/forget_audit_cases", entries=some, ids=ids, erased=ERASED)
    return entries


def _erase_from_graph(shard: Connection, number: str) -> None:
    dropped = ROWS_AT_ONCE
    while dropped == ROWS_AT_ONCE:
        with shard.write() as transaction:
            [[dropped]] = transaction.run("erasure/forget_links", number=number, count=ROWS_AT_ONCE)
            if dropped < ROWS_AT_ONCE:
                transaction.run("erasure/forget_number", number=number)


def _rewrite(
    transaction: Transaction, found: Collection[Mention], number: str
) -> tuple[set[str], set[str]]:
    """Read the nodes again under the lock, and erase. Returns the deleted and changed cases."""
    spellings = Spellings(number)
    now = transaction.run("erasure/nodes", ids=[mention.element_id for mention in found])
    mentions = [mention for row in now if (mention := mention_in(row, number, spellings))]
    deleted = _own_cases(mentions)
    _erase_cases(transaction, deleted)
    transaction.run("erasure/rewrite_nodes", rows=[(m.element_id, m.erased) for m in mentions])
    changed = {mention.case_id for mention in mentions if mention.case_id} - deleted
    refresh_cases(transaction, changed)
    return deleted, changed


def _erase_cases(transaction: Transaction, ids: Collection[str]) -> None:
    """Erase these cases, and tell consumers unless a restore is only repeating the erasure.

    A restore learns from the topics what it still has to clear.
    """
    erase_cases(transaction, ids, tell="restoring" not in transaction.state)
