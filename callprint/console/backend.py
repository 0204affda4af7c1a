"""What the pages and the API both work on."""

from threading import Event

from flask import abort, current_app

from callprint.cases.results import Results
from callprint.console.entry.logins import Logins
from callprint.console.topics.feed import FeedWatch
from callprint.settings import Settings
from callprint_cypher.cases.casebook import Casebook
from callprint_cypher.cases.history import CaseHistory
from callprint_cypher.console.audit import AuditLog
from callprint_cypher.console.claims import Claims
from callprint_cypher.console.sessions import Sessions
from callprint_cypher.store.state import Store


class Backend:
    """The store and the feed, shared by all of one console's threads."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings, self.store, self.connection = settings, store, store.connection
        self.reading = settings.reading
        self.casebook, self.claims = Casebook(self.connection), Claims(self.connection)
        self.logins = Logins(Sessions(self.connection), settings.console.console_users)
        self.audit_log = AuditLog(self.connection)
        self.feed = FeedWatch(settings)
        # Set when the outbox has something new to publish.
        self.queued = Event()

    def results(self) -> Results:
        """As the store is now."""
        return Results.of_store(self.store)

    def case(self, case_id: str) -> CaseHistory:
        """Answers 404 if there is none."""
        return self.casebook.history(case_id) or abort(404, "There is no such case.")


def backend() -> Backend:
    """Of the application that is serving the request."""
    found: Backend = current_app.extensions["backend"]
    return found
