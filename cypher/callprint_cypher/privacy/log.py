"""The store's side of the privacy log, which keeps erasures, holds and settings in Kafka too."""

from collections.abc import Sequence

from callprint_cypher.connection import Connection
from callprint_cypher.privacy.erasing import add_tombstones
from callprint_cypher.privacy.holds import Hold
from callprint_cypher.spellings import without_numbers
from callprint_cypher.store.accepted import Accepted, accepted, take_in_accepted
from callprint_cypher.tombstones import Tombstone

LogEntry = Tombstone | Hold | Accepted


def stored_entries(connection: Connection) -> list[LogEntry]:
    """Read every erasure, hold and accepted setting in the store, as entries of the log.

    Phone numbers are taken out of a hold's reason, as one of them may be erased some day.
    """
    entries: list[LogEntry] = [
        Tombstone(id=mark, salt=salt, through=through)
        for mark, salt, through in connection.read("erasure/forgotten")
    ]
    for (hold,) in connection.read("holds/all"):
        if "reason" in hold:
            hold["reason"] = without_numbers(hold["reason"], "(a number)")
        entries.append(Hold(**hold))
    return [*entries, *accepted(connection)]


def take_in(connection: Connection, entries: Sequence[LogEntry]) -> None:
    """Store the log's entries that the store lacks, or has an older version of.

    An erasure is only marked as pending: `finish_erasures` deletes the data.
    """
    through = {mark: tick for mark, _, tick in connection.read("erasure/forgotten")}
    erasures = (one for one in entries if isinstance(one, Tombstone))
    later = [one for one in erasures if one.id not in through or one.through > through[one.id]]
    add_tombstones(connection, later)
    if holds := [dict(one) for one in entries if isinstance(one, Hold)]:
        with connection.write() as transaction:
            transaction.run("holds/merge", nodes=holds)
    known = accepted(connection)
    if settings := [one for one in entries if isinstance(one, Accepted) and one not in known]:
        take_in_accepted(connection, settings)
