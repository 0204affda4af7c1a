"""Logins. One that has ended here has ended for every console."""

from collections.abc import Collection
from time import time
from typing import NamedTuple

from callprint_cypher.connection import Connection


class Session(NamedTuple):
    """One login, as it is stored. Nothing in it is enough to forge a cookie."""

    # A digest of the key in the browser's cookie.
    id: str
    user: str
    by_token: bool
    # Matches only while the password or token is the one that was used to log in.
    proof: str
    # Seconds since 1970.
    expires: float


class Sessions:
    """The stored logins. It takes no lock, and any method may raise `Outage`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def add(self, session: Session) -> None:
        """Store a login, and drop those that have expired."""
        self._connection.read("console/add_session", session=session._asdict(), now=time())

    def find(self, session_id: str) -> Session | None:
        """Return a login, or None if it has ended or expired."""
        found = self._connection.read("console/session", id=session_id, now=time())
        if not found:
            return None
        _, user, by_token, proof, expires = found[0]
        return Session(id=session_id, user=user, by_token=by_token, proof=proof, expires=expires)

    def end(self, session_id: str) -> None:
        """End a login. Ending one twice does no harm."""
        self._connection.read("console/end_session", id=session_id)

    def keep_only(self, users: Collection[str]) -> None:
        """End the logins of every named user who is not among `users`."""
        self._connection.read("console/end_other_sessions", users=list(users))
