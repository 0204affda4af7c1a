"""What the pages and the API both work on."""

from threading import Event

from flask import abort, current_app

from callprint.cases.debts import DebtLedger, read_debts
from callprint.cases.results import Results
from callprint.console.entry.logins import Logins
from callprint.console.figures.kept import Figure, Kept
from callprint.console.topics.feed import FeedWatch
from callprint.settings import Settings
from callprint_cypher.cases.casebook import Casebook
from callprint_cypher.cases.history import CaseHistory
from callprint_cypher.cases.rows import debt_places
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
        self.kept = Kept(self.connection)
        self.feed = FeedWatch(settings)
        # Set when the outbox has something new to publish.
        self.queued = Event()

    def results(self) -> Results:
        """Return the graph and the cases as the store has them now."""
        return Results.of_store(self.store)

    def ledger(self) -> Figure[DebtLedger]:
        """Give the whole store's debt ledger. The queue's orders by debt are set from it."""

        def work_out() -> DebtLedger:
            ledger, places = read_debts(self.results()), {}
            for case in ledger.cases.values():
                totals = ledger.of_row(case.id)
                places[case.id] = debt_places(case.chance, totals.outstanding if totals else None)
            self.casebook.place_by_debts(places)
            return ledger

        return self.kept.get("ledger", work_out, money=True)

    def case(self, case_id: str) -> CaseHistory:
        """Read a case by any id that it has had. Answers 404 if there is none."""
        return self.casebook.history(case_id) or abort(404, "There is no such case.")


def backend() -> Backend:
    """Return the backend of the application that is serving this request."""
    found: Backend = current_app.extensions["backend"]
    return found
