"""A verdict or a hold as it was typed. Whatever keeps it from being saved, it is shown again."""

from typing import NamedTuple

from flask import request, url_for

from callprint.console.casework.filters import FILTER_NAMES

_MOST_BYTES = 64 << 10
_TYPED = ("verdict", "note", "recovered", "action", "ticket")


class Draft(NamedTuple):
    """The fields of the case page's two forms, not yet checked."""

    case: str
    verdict: str = ""
    note: str = ""
    recovered: str = ""
    action: str = ""
    ticket: str = ""
    # Not empty if the verdict is for this case alone, and not for its group.
    alone: str = ""
    revision: str = ""
    seen: str = ""
    # The reason for a hold, or the time of the hold that is to be lifted.
    reason: str = ""
    lift: str = ""

    @property
    def has_verdict(self) -> bool:
        """Whether any part of a verdict was given."""
        return any(getattr(self, name) for name in _TYPED)

    @property
    def case_url(self) -> str:
        """The address of the case's page, with the queue's filters."""
        return self._url("cases.case")

    @property
    def save_url(self) -> str:
        """The address to which the form was sent, for sending it again."""
        return self._url("holds.hold" if self.reason or self.lift else "cases.judge")

    def _url(self, endpoint: str) -> str:
        filters = {name: request.args[name] for name in FILTER_NAMES if name in request.args}
        return url_for(endpoint, case_id=self.case, **filters)  # type: ignore[arg-type]


def posted_draft() -> Draft | None:
    """Read the verdict or the hold in this request's form, or return None if it has neither."""
    if (request.content_length or 0) > _MOST_BYTES:
        return None
    if not any(map(request.form.get, (*_TYPED, "reason", "lift"))):
        return None
    given = {name: request.form.get(name, "") for name in Draft._fields}
    given["case"] = (request.view_args or {}).get("case_id") or given["case"]
    given["note"] = given["note"].replace("\r\n", "\n")
    return Draft(**given) if given["case"] else None
