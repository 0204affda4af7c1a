"""Signals as the store keeps them: messages in the outbox, `open` until confirmed or cleared."""

from collections.abc import Collection, Sequence

from callprint_cypher.cases.kinds import OF_CLOSINGS, Kind
from callprint_cypher.cases.rows import alert_row
from callprint_cypher.connection import Connection
from callprint_detector.cases.signals import Signal
from callprint_detector.ticks import TICK, tick_of

_TAKING = (*OF_CLOSINGS, Kind.SIGNALS)


def connected(connection: Connection, ticks: range) -> frozenset[str]:
    """Give the numbers connected on these ticks, as soon as the connection is stored."""
    return frozenset(connection.value("signals/young", lo=ticks.start * TICK, hi=ticks.stop * TICK))


def taken(connection: Connection, case_ids: Collection[str]) -> set[str]:
    """Give the ids, of these, whose lines have a signal or a case already."""
    return set(connection.value("signals/taken", ids=list(case_ids), kinds=_TAKING))


def add(connection: Connection, signals: Sequence[Signal], erasures: int) -> int:
    """Queue the signals that are timely and whose lines have none yet, and return their count.

    `erasures` is the store's count of erasures when the signals' records were read. If it has
    changed since, none is queued, as one may name an erased number.
    """
    with connection.write() as transaction:
        if transaction.state["erasures"] != erasures:
            return 0
        ids = [signal.id for signal in signals]
        [[known]] = transaction.run("signals/taken", ids=ids, kinds=_TAKING)
        closed = transaction.state["closed"]
        # The closing that must confirm a signal sees no record of a later day.
        timely = (one for one in signals if one.last_tick >= max(closed + 1, tick_of(one.raised)))
        rows = [alert_row(one, Kind.SIGNALS) for one in timely if one.id not in known]
        transaction.run("outbox/add_messages", messages=rows)
    return len(rows)


def waiting(connection: Connection) -> list[Signal]:
    """Give the standing signals that no closing or analyst has taken up, oldest line first."""
    found = connection.read("signals/open")
    return [Signal.model_validate_json(body) for body, has_case, _ in found if not has_case]


def standing(connection: Connection) -> list[Signal]:
    """Give the signals that consumers have not been told the end of."""
    return [Signal.model_validate_json(body) for body, *_ in connection.read("signals/open")]


def end(connection: Connection, unfounded: Collection[str] = ()) -> int:
    """End the signals that a closing has confirmed. Clear and count those that none will.

    `unfounded` are the ids of those that their lines no longer support.
    """
    with connection.write() as transaction:
        ended, cleared = [], []
        for body, _, confirmed in transaction.run("signals/open"):
            signal, closed = Signal.model_validate_json(body), transaction.state["closed"]
            if confirmed or signal.id in unfounded or signal.last_tick <= closed:
                ended.append(alert_row(signal, Kind.SIGNALS)["id"])
                if not confirmed:
                    cleared.append(alert_row(signal.cleared(closed), Kind.SIGNALS))
        transaction.run("signals/end", ids=ended)
        transaction.run("outbox/add_messages", messages=cleared)
    return len(cleared)
