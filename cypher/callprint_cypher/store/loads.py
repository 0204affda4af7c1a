"""Loads that have not finished, and how far they came. No day closes while there is one."""

from collections.abc import Callable, Sequence

from callprint_cypher.connection import Connection

# Two hashes that name one file of a load: by its path, and by its name and size.
Mark = tuple[str, str]


def begin(connection: Connection, marks: Sequence[Mark]) -> list[str] | None:
    """Mark these files as being loaded. Returns the marks that were there before."""
    ours = [":".join(mark) for mark in marks]
    return _change(connection, lambda marked: sorted({*(marked or ()), *ours}))


def cancel(connection: Connection, marks: Sequence[Mark], before: list[str] | None) -> None:
    """Undo `begin`, for a load that has written nothing."""
    added = {":".join(mark) for mark in marks} - set(before or ())
    _change(connection, lambda marked: [m for m in marked or () if m not in added] or None)


def finish(connection: Connection, marks: Sequence[Mark], *, others: bool) -> bool:
    """Take off these files' marks, or with `others` every mark. Returns whether any is left."""
    names = {name for mark in marks for name in mark}

    def left(marked: list[str] | None) -> list[str] | None:
        kept = [mark for mark in marked or () if names.isdisjoint(mark.split(":"))]
        return kept if kept and not others else None

    return bool(left(_change(connection, left)))


def stored_calls(connection: Connection, load_id: str) -> int:
    """Give how many of a load's calls are stored already, counted from its first."""
    return connection.value("store/loaded", id=load_id) or 0


def note_calls(connection: Connection, load_id: str, calls: int) -> None:
    """Record that a load's first `calls` calls are stored, so that it can resume after them."""
    with connection.write() as transaction:
        transaction.run("store/set_loaded", id=load_id, calls=calls)


def _change(
    connection: Connection, change: Callable[[list[str] | None], list[str] | None]
) -> list[str] | None:
    """Change the list of marks under the lock, and return what it was before."""
    with connection.write() as transaction:
        marked: list[str] | None = transaction.state.get("loading")
        transaction.run("store/set_state", state={"loading": change(marked)})
    return marked
