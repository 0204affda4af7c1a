"""Starting the service's roles, and ending them together."""

import logging
from collections.abc import Collection
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from datetime import date
from threading import Thread

from callprint.progress import Track, untracked
from callprint.service.detecting import Detect
from callprint.service.endpoints import serving
from callprint.service.health import warn_of_textbook_null
from callprint.service.ingesting import Ingest
from callprint.service.role import Context, Role
from callprint.settings import Settings
from cypher.connection import Connection
from cypher.store.state import Store
from detector.ticks import tick_of
from ingest.kafka import Cluster
from ingest.stream.positions import Barrier, survey

log = logging.getLogger(__name__)
ROLES: dict[str, type[Role]] = {"ingest": Ingest, "detect": Detect}
# A role that is still blocked on a dead server by then is abandoned, which loses nothing.
_STOP_SECONDS = 8


def run(
    settings: Settings,
    roles: Collection[str] = tuple(ROLES),
    through: date | None = None,
    *,
    accept_settings: bool = False,
    accept_gap: bool = False,
    track: Track = untracked,
) -> None:
    """Run until interrupted, or until the topics are read and `through` is closed.

    A server that does not answer at the start is an error. A later outage is waited out.
    """
    service, goal, bars = settings.service, None, {}
    with Connection(settings.neo4j) as connection, Cluster(settings.kafka) as cluster:
        store = Store(connection, tick_of(service.start) if service.start else None)
        if "detect" in roles:
            store.use_method(settings.method, accept=accept_settings)
            warn_of_textbook_null(settings.method)
            if service.alert_from:
                store.skip_to(tick_of(service.alert_from))
        cluster.create_missing()
        resume, gaps = survey(cluster, store.positions())
        if gaps and not accept_gap:
            raise gaps[0]
        if gaps:
            log.warning("reading on past gaps in %d partitions", len(gaps))
            store.reset_positions(list(resume.values()))
        if through:
            goal = Barrier(cluster, tick_of(through))
            amounts = {
                "records": goal.remaining(store.positions()) * ("ingest" in roles),
                "ticks": (goal.through - store.state().closed) * ("detect" in roles),
            }
            bars = {what: track(what, n) for what, n in amounts.items() if n > 0}

    context = Context(settings, goal=goal, bars=bars)
    if "ingest" in roles:
        context.metrics.last_call.set_to_current_time()
    started = [ROLES[name](context) for name in roles]
    with serving(service, context.metrics, started):
        _run_together(started, context)


def _run_together(roles: list[Role], context: Context) -> None:
    def attempt(role: Role, outcome: Future[None]) -> None:
        try:
            role.run()
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    outcomes: list[Future[None]] = [Future() for _ in roles]
    try:
        for role, outcome in zip(roles, outcomes, strict=True):
            Thread(target=attempt, args=(role, outcome), name=role.name, daemon=True).start()
        for outcome in wait(outcomes, return_when=FIRST_EXCEPTION).done:
            outcome.result()
    finally:
        context.stop.set()
        wait(outcomes, _STOP_SECONDS)
