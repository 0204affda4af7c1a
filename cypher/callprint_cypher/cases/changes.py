"""Revisions, signals and verdicts, in the one order in which they were stored."""

from collections.abc import Collection
from typing import Any, NamedTuple

from callprint_cypher.cases.kinds import MATCHES, Kind
from callprint_cypher.connection import Connection
from callprint_detector.cases.verdicts import Verdict


class Change(NamedTuple):
    """`kind` is the topic that such a body goes to."""

    place: int
    id: str
    kind: str
    case_id: str
    body: str

    @property
    def event(self) -> dict[str, Any]:
        """As programs are given it. `type` is `alert`, `lead`, `signal` or `verdict`."""
        # Through its model, so that a body that an older release stored has every field.
        model = MATCHES.get(self.kind, Verdict)
        data = model.model_validate_json(self.body).model_dump(mode="json", by_alias=True)
        when = data["time" if self.kind == Kind.VERDICTS else "raised"]
        return {"type": self.kind.removesuffix("s"), "timestamp": when, "data": data}


def between(
    connection: Connection, after: int, last: int, kinds: Collection[str], count: int
) -> list[Change]:
    """The first verdicts and messages of these kinds past one place, and up to another.

    Read `last` from the store first. Then no commit can slip in between the query's two parts.
    """
    found = connection.read("changes/between", after=after, last=last, kinds=[*kinds], count=count)
    return [Change(*row) for row in found]
