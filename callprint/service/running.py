"""Starting the service's roles, and ending them together."""

import logging
import sys
from collections.abc import Collection, Mapping
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from datetime import date
from threading import Thread
from time import time

from callprint.files.stored_spelling import require_stored_spelling
from callprint.health import warn_of_textbook_null
from callprint.progress import Track, untracked
from callprint.service import housekeeping, privacy_log, webhooks
from callprint.service.detecting import Detect
from callprint.service.endpoints import serving
from callprint.service.ingesting import Ingest
from callprint.service.publishing import send_unsent
from callprint.service.role import Context, Role
from callprint.settings import Settings
from callprint_cypher.cases.kinds import Kind
from callprint_cypher.connection import Connection
from callprint_cypher.console.audit import record_command
from callprint_cypher.store.accepted import changes
from callprint_cypher.store.state import Store
from callprint_detector.errors import CallprintError, InputError
from callprint_detector.method import Method
from callprint_detector.records.traffic import SHORT_SILENCE, require_reached
from callprint_detector.ticks import TICK, day_of, tick_of
from callprint_ingest.kafka import Cluster, Producer
from callprint_ingest.stream.positions import Barrier, Gap, by_partition, survey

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
    accept_jump: bool = False,
    track: Track = untracked,
) -> None:
    """Run until interrupted, or until the topics are read and `through` is closed.

    A server that does not answer at the start is an error. A later outage is waited out. A date
    far past the calls raises `InputError` and closes nothing, unless `accept_jump` is given.
    """
    service, goal, bars = settings.service, None, {}
    dates = {"--through": through, "--alert-from": service.alert_from}
    checked = {flag: tick_of(day) for flag, day in dates.items() if day}
    if accept_jump or "detect" not in roles:
        checked = {}
    _refuse_the_future(checked)
    with Connection(settings.neo4j) as connection, Cluster(settings.kafka) as cluster:
        if down := connection.shards_down():
            raise down[min(down)]
        store = Store(connection, tick_of(service.start) if service.start else None)
        if "ingest" in roles:
            require_stored_spelling(connection, settings.reading)
        cluster.create_missing()
        privacy_log.catch_up(connection, cluster)
        resume, gaps, lag = survey(cluster, by_partition(store.positions()))
        _require_accepted(store, gaps, roles, accept_gap)
        # With records unread, or none yet, the detector judges the dates once it has the calls.
        knows_the_calls = bool(checked and not any(lag.values()) and store.counts().numbers)
        if knows_the_calls:
            for flag, tick in checked.items():
                require_reached(flag, tick, store.reached())
        if "detect" in roles:
            stored_method = None if accept_settings else store.state().method
            settings.retention.periods.check(stored_method or settings.method)
            warn_of_textbook_null(_use_method(store, settings.method, accept=accept_settings))
            if service.alert_from and (accept_jump or knows_the_calls):
                store.skip_to(tick_of(service.alert_from), accept_jump=True)
        for risk in cluster.risks():
            log.warning("%s", risk)
        if gaps:
            log.warning("reading on past gaps in %d partitions", len(gaps))
            store.reset_positions([position._asdict() for position in resume.values()])
        if accept_gap:
            store.connection.run("store/set_state", state={_gap_mark(roles): True})
        if through:
            # What verdicts have told the detector must be in the topic before its end is noted.
            if store.unsent(1, Kind.LINES):
                with Producer(settings.kafka) as producer:
                    send_unsent(store, producer, Kind.LINES)
            goal = Barrier(cluster, tick_of(through))
            amounts = {
                "records": goal.remaining(by_partition(store.positions()))
                if "ingest" in roles
                else 0,
                "ticks": goal.through - store.state().closed if "detect" in roles else 0,
            }
            bars = {what: track(what, n) for what, n in amounts.items() if n > 0}

    context = Context(settings, goal=goal, accept_jump=accept_jump, bars=bars)
    if "ingest" in roles:
        context.metrics.last_call.set_to_current_time()
    started = [ROLES[name](context) for name in roles]
    with (
        serving(service, context.metrics, started),
        webhooks.sending(settings, context.metrics),
        housekeeping.doing(_chores(context, roles)),
    ):
        _run_together(started, context)


def _chores(context: Context, roles: Collection[str]) -> list[housekeeping.Chore]:
    settings = context.settings
    chores = [
        housekeeping.CopyPrivacyLog(settings),
        housekeeping.FinishErasures(settings),
        housekeeping.EndSignals(settings, context.metrics),
    ]
    if "ingest" in roles and settings.kafka.trim_after:
        chores.append(housekeeping.Trim(settings))
    return chores


def _use_method(store: Store, wanted: Method, *, accept: bool) -> Method:
    """Return the method to close with. Each setting that changes is logged and audited."""
    before, method = store.state().method, store.use_method(wanted, accept=accept)
    if before and (changed := changes(before, method)):
        for name, change in changed.items():
            why = "" if name in wanted.model_fields_set else ", its default, as it was left out"
            log.warning("accepted: %s%s", change, why)
        log.warning("the settings are now %s, and were %s", method.id, before.id)
        record_command(store.connection, "accepted settings", detail="; ".join(changed.values()))
    return method


def _gap_mark(roles: Collection[str]) -> str:
    """Name the store's note that the last start of these roles had --accept-gap."""
    return f"accepted_gap_{'_'.join(sorted(roles))}"


def _require_accepted(store: Store, gaps: list[Gap], roles: Collection[str], accept: bool) -> None:
    """Raise a gap unless --accept-gap was given for this start, and not left in from the last."""
    left_in = _gap_mark(roles) in store.connection.value("store/state")
    if left_in and not accept:
        store.connection.run("store/set_state", state={_gap_mark(roles): None})
    if gaps and not accept:
        raise gaps[0]
    if gaps and left_in:
        raise CallprintError(
            f"{gaps[0]}. The last start had that flag too, so it was not given for this gap: "
            "start without it first"
        )


def _refuse_the_future(dates: Mapping[str, int]) -> None:
    for flag, tick in dates.items():
        if tick > time() // TICK + SHORT_SILENCE:
            raise InputError(
                f"{flag} {day_of(tick)} is in the future, and a closed day cannot be opened again. "
                "Nothing was changed. Correct the date, or add --accept-jump if you mean it"
            )


def _run_together(roles: list[Role], context: Context) -> None:
    def attempt(role: Role, outcome: Future[None]) -> None:
        try:
            role.run()
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    # A thread that waits on a server must not then wait long for one that is decoding.
    sys.setswitchinterval(0.0005)
    outcomes: list[Future[None]] = [Future() for _ in roles]
    try:
        for role, outcome in zip(roles, outcomes, strict=True):
            Thread(target=attempt, args=(role, outcome), name=role.name, daemon=True).start()
        running = set(outcomes)
        while running:
            # A signal that lands on another thread does not wake this one, which must handle it.
            done, running = wait(running, 0.5, FIRST_EXCEPTION)
            for outcome in done:
                outcome.result()
    finally:
        context.stop.set()
        wait(outcomes, _STOP_SECONDS)
