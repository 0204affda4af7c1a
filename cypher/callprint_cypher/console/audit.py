"""The audit log: who did what in any console, or with a command."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from getpass import getuser
from socket import gethostname
from time import time
from typing import Literal

from callprint_cypher.connection import Connection
from callprint_cypher.tombstones import without_erased

Action = Literal[
    "logged in",
    "logged out",
    "failed to log in",
    "was refused",
    "listed cases",
    "listed signals",
    "listed changes",
    "listed rotations",
    "screened an applicant",
    "looked up a reference",
    "searched",
    "viewed case",
    "judged case",
    "read the customer's explanation",
    "looked up a number",
    "asked whom a line calls like",
    "compared lines",
    "listed matches below the threshold",
    "listed actions",
    "exported cases",
    "exported money",
    "exported a month's pack",
    "opened a case by hand",
    "listed holds",
    "placed a hold",
    "lifted a hold",
    "searched the audit log",
    "exported a number",
    "erased a number",
    "deleted what had expired",
    "accepted settings",
    "made a backup",
    "restored a backup",
]


@dataclass(frozen=True)
class AuditEntry:
    """One action. `time` is seconds since 1970."""

    time: float
    # None for a failed login under a name that is no user's: it may be a mistyped password.
    user: str | None
    action: str
    address: str | None
    cases: Sequence[str] = ()
    numbers: Sequence[str] = ()
    detail: str | None = None


@dataclass(frozen=True)
class AuditSearch:
    """A search of the entries from `since` up to `before`, in seconds since 1970.

    With `text`, an entry must have that in its detail, or name one of `cases`, or name a number
    that contains one of `numbers`.
    """

    since: float
    before: float
    user: str | None = None
    action: str | None = None
    text: str | None = None
    numbers: Sequence[str] = ()
    cases: Sequence[str] = ()


class AuditLog:
    """Writes and searches the audit log. It takes no lock, and any method may raise `Outage`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add(self, entry: AuditEntry) -> None:
        """Store an entry, without any erased number that it names. Returns once it is stored."""
        connection = self._connection
        kept = {
            "numbers": [without_erased(connection, number) for number in entry.numbers],
            "detail": entry.detail and without_erased(connection, entry.detail),
        }
        connection.read("console/add_audit", entry=vars(entry) | kept)

    def search(self, search: AuditSearch, count: int) -> list[AuditEntry]:
        """Find up to `count` entries, newest first."""
        found = self._connection.read("console/audit", count=count, **vars(search))
        return [
            AuditEntry(
                time=when,
                user=user,
                action=action,
                address=address,
                cases=cases,
                numbers=numbers,
                detail=detail,
            )
            for when, user, action, address, cases, numbers, detail in found
        ]


def record_command(
    connection: Connection,
    action: Action,
    *,
    cases: Sequence[str] = (),
    numbers: Sequence[str] = (),
    detail: str | None = None,
) -> None:
    """Store an entry for the account that runs this process, with its host as the address."""
    entry = AuditEntry(time(), login_name(), action, gethostname(), cases, numbers, detail)
    AuditLog(connection).add(entry)


def login_name() -> str:
    """Name the account that runs this process. In a container it may have only a number."""
    try:
        return getuser()
    except (KeyError, OSError):
        return f"uid {os.getuid()}"
