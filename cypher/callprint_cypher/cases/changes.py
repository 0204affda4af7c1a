"""Revisions, signals and verdicts, in the one order in which they were stored."""

from collections.abc import Collection
from typing import Any, NamedTuple

from callprint_cypher.cases.kinds import MATCHES, Kind
from callprint_cypher.connection import Connection
from callprint_detector.cases.verdicts import Verdict


class Change(NamedTuple):
    """A stored message or verdict. `place` is its order of storing, and `kind` names its topic."""

    place: int
    id: str
    kind: str
    case_id: str
    body: str

    @property
    def event(self) -> dict[str, Any]:
        """The change as webhooks and polls give it, with its `type`, `timestamp` and `data`."""
        # The body goes through its model, so that one stored by an older release gets every field.
        model = MATCHES.get(self.kind, Verdict)
        data = model.model_validate_json(self.body).model_dump(mode="json", by_alias=True)
        when = data["time" if self.kind == Kind.VERDICTS else "raised"]
        return {"type": self.kind.removesuffix("s"), "timestamp": when, "data": data}


def between(
    connection: Connection, after: int, last: int, kinds: Collection[str], count: int
) -> list[Change]:
    """Read up to `count` verdicts and messages of these kinds, from past `after` up to `last`.

    Read `last` from the store first. Then no commit can slip in between the query's two parts.
    """
    found = connection.read("changes/between", after=after, last=last, kinds=[*kinds], count=count)
    return [
        Change(place=place, id=change_id, kind=kind, case_id=case_id, body=body)
        for place, change_id, kind, case_id, body in found
    ]
