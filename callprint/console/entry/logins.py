"""Logins that stay ended, even if the store was down then or a removed user is added again."""

from contextlib import suppress
from pathlib import Path
from threading import Event, Lock

from callprint.console.entry.users import User, current_users
from callprint_cypher.console.sessions import Session, Sessions
from callprint_detector.errors import CallprintError

_LOOK_SECONDS = 0.5


class Logins:
    """The stored sessions, less those that have ended. Any method may raise `Outage`."""

    def __init__(self, sessions: Sessions, users_file: Path | None) -> None:
        self._sessions, self._file, self._lock = sessions, users_file, Lock()
        # What the store has yet to be told: who logged out, and who alone may stay.
        self._ended = set[str]()
        self._staying: set[str] | None = None
        self._users: dict[str, User] | None = None

    def add(self, session: Session) -> None:
        """Store a login."""
        self._catch_up()
        self._sessions.add(session)

    def find(self, session_id: str) -> Session | None:
        """Return a login, or None if it has ended or expired."""
        self._catch_up()
        return self._sessions.find(session_id)

    def end(self, session_id: str) -> None:
        """End a login.

        If the store is down, it is told before this console admits anybody again.
        """
        with self._lock:
            self._ended.add(session_id)
        self._catch_up()

    def keep_up(self, stop: Event) -> None:
        """Watch the users' file until told to stop, so that logins end between requests too."""
        while not stop.wait(_LOOK_SECONDS):
            with suppress(CallprintError):
                self._catch_up()

    def _catch_up(self) -> None:
        """Tell the store of every login that has ended since it was last told."""
        with self._lock:
            self._note_users()
            ended, staying = set(self._ended), self._staying
        # Outside the lock, or every request would wait its turn at a store that does not answer.
        for session_id in ended:
            self._sessions.end(session_id)
        if staying is not None:
            self._sessions.keep_only(staying)
        with self._lock:
            self._ended -= ended
            if self._staying is staying:
                self._staying = None

    def _note_users(self) -> None:
        """If the users' file has changed, note who is still in it with the same password."""
        if self._file is None:
            return
        users = current_users(self._file)
        if users == self._users:
            return
        before = users if self._users is None else self._users
        self._users = users
        same = {
            name
            for name, user in users.items()
            if before.get(name, user).password_hash == user.password_hash
        }
        self._staying = same if self._staying is None else same & self._staying
