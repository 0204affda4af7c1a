"""What each role may do. A route that names no role is for admins."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar, get_args

from flask import current_app, g, request

from callprint.settings.console import Role
from callprint_cypher.console.claims import Claimant

View = TypeVar("View", bound=Callable[..., object])
ROLES: tuple[Role, ...] = get_args(Role)


class Visitor(NamedTuple):
    """Whoever sent the request, as `g.visitor`. That is None until they have logged in."""

    name: str
    # None for a proxy's user whose groups have no role.
    role: Role | None
    # Their login's id. A proxy's user and a program have none.
    session_id: str | None = None
    by_token: bool = False

    @property
    def claimant(self) -> Claimant:
        """The visitor as a claimant of cases.

        Those who share the console's token differ by login.
        """
        return Claimant((self.by_token and self.session_id) or self.name, self.name)


def needs(role: Role) -> Callable[[View], View]:
    """Open a view to this role and those above it."""

    def mark(view: View) -> View:
        vars(view)["role"] = role
        return view

    return mark


def role_needed() -> Role:
    """Return the role that this request needs. Any role may be told that there is no such page."""
    view = current_app.view_functions.get(request.endpoint or "")
    return getattr(view, "role", "admin") if view else "screener"


def may(role: Role) -> bool:
    """Tell whether the visitor has this role, or one above it."""
    visitor: Visitor | None = g.get("visitor")
    return bool(visitor and visitor.role and ROLES.index(visitor.role) >= ROLES.index(role))
