"""Ending logins for good, although the store may be down, or their users' lines may come back."""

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
        """None if it has ended or expired."""
        self._catch_up()
        return self._sessions.find(session_id)

    def end(self, session_id: str) -> None:
        """If the store is down, it is told before this console admits anybody again."""
        with self._lock:
            self._ended.add(session_id)
        self._catch_up()

    def keep_up(self, stop: Event) -> None:
        """Until told to stop, so that a login ends while no request comes."""
        while not stop.wait(_LOOK_SECONDS):
            with suppress(CallprintError):
                self._catch_up()

    def _catch_up(self) -> None:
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
        """A user may stay if their line is still there, with the same password."""
        if self._file is None or (users := current_users(self._file)) == self._users:
            return
        before, self._users = users if self._users is None else self._users, users
        same = {
            n
            for n, user in users.items()
            if before.get(n, user).password_hash == user.password_hash
        }
        self._staying = same if self._staying is None else same & self._staying
