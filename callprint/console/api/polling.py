"""What has changed since a program last asked."""

from pydantic import BaseModel, Field

from callprint.console import audit
from callprint.console.backend import backend
from callprint_cypher.cases.changes import between

PAGE = 200


class Polling(BaseModel):
    """With no `after`, from the beginning."""

    after: str = Field("", pattern=r"^([0-9a-f]{8}-[0-9]{1,18})?$")
    leads: bool = False
    signals: bool = False


def read_changes(asked: Polling) -> dict[str, object]:
    """A restore begins a new epoch and may use a place again, so an older `after` starts over."""
    connection = backend().connection
    state = connection.value("store/state")
    epoch, (given, _, place) = state["epoch"][:8], asked.after.partition("-")
    kinds = ["alerts", *["leads"] * asked.leads, *["signals"] * asked.signals]
    found = between(connection, int(place) if given == epoch else 0, state["messages"], kinds, PAGE)
    if found:
        audit.record("listed changes", cases=dict.fromkeys(one.case_id for one in found))
    more = len(found) == PAGE
    after = f"{epoch}-{found[-1].place if more else state['messages']}"
    return {"changes": [one.event for one in found], "after": after, "more": more}
