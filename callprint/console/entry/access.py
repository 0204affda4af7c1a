"""Who is asking, and whether they may. Every request passes here, so a new route starts closed."""

import hmac
import secrets
from contextlib import suppress
from datetime import timedelta
from hashlib import sha256
from ipaddress import ip_address
from time import time

from flask import Flask, abort, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_limiter import Limiter
from limits import parse
from werkzeug.datastructures import Authorization
from werkzeug.exceptions import TooManyRequests
from werkzeug.security import generate_password_hash

from callprint.console import audit
from callprint.console.backend import backend
from callprint.console.casework.drafts import posted_draft
from callprint.console.entry.users import User, current_users, read_users
from callprint.console.roles import ROLES, Visitor, may, needs, role_needed
from callprint.settings.console import ConsoleSettings
from callprint_cypher.console.audit import login_name
from callprint_cypher.console.sessions import Session
from callprint_detector.errors import CallprintError, InputError

LOGIN_LASTS = timedelta(hours=12)
_WRONG_PASSWORDS = "10 per 5 minutes"
# The most failed logins that the audit log takes from one address. Without a limit, a stranger
# could fill the store.
_FAILURES_STORED = parse("100 per 5 minutes")
_ASSETS = ("static", "stylesheet")


class Access:
    """Admits visitors by the console's token, as named users, or on the word of a proxy."""

    def __init__(self, settings: ConsoleSettings) -> None:
        self._settings = settings
        if settings.console_users and not read_users(settings.console_users):
            raise InputError(
                f"{settings.console_users} names no user: see `callprint console-user`"
            )
        fixed = settings.console_token.get_secret_value() if settings.console_token else None
        local = not (fixed or settings.console_users or settings.console_proxy_header)
        # To be printed, if nothing else lets anyone in.
        self.made_token = secrets.token_urlsafe(24) if local else None
        self._token = fixed or self.made_token
        self._nobody = generate_password_hash(secrets.token_hex())
        # A name's count leaves only when it expires, whatever else has failed since.
        self._limiter = Limiter(
            _claimed_name,
            application_limits=[_WRONG_PASSWORDS],
            application_limits_exempt_when=lambda: not _claimed_name(),
            application_limits_deduct_when=lambda _: g.get("wrong_secret", False),
            storage_uri="memory://",
            strategy="moving-window",
        )

    def install(self, app: Flask) -> None:
        """Guard every route of the application, and add those that log in and out."""
        self._limiter.init_app(app)
        app.before_request(self._admit)
        app.add_url_rule("/login", "login", self._login, methods=["GET", "POST"])
        app.add_url_rule("/logout", "logout", _logout, methods=["POST"])
        app.extensions["access"] = self

    def login_page(self, wanted: str | None, problem: str | None = None) -> str:
        """Render the login form, which goes on to the page `wanted` with any unsaved draft."""
        return render_template(
            "login.html",
            wanted=wanted,
            problem=problem,
            draft=posted_draft(),
            by_name=bool(self._settings.console_users),
            by_token=bool(self._token),
        )

    def _admit(self) -> ResponseReturnValue | None:
        """Set `g.visitor`, and refuse or redirect a request that they may not make."""
        g.visitor, api = None, request.path.startswith("/api/")
        if request.endpoint in _ASSETS:
            return None
        try:
            g.visitor = self._from_proxy() or self._from_session() or self._from_header()
        except CallprintError:
            # Logging out needs no store.
            if request.endpoint == "logout":
                return None
            raise
        if request.endpoint == "login":
            return None
        if g.visitor is None:
            if api or _credentials():
                abort(401, "Log in, or send a bearer token or a user's name and password.")
            if draft := posted_draft():
                return self.login_page(draft.case_url, "Your login has ended."), 401
            wanted = request.full_path.rstrip("?") if request.method == "GET" else "/"
            return redirect(url_for("login", next=None if wanted == "/" else wanted))
        if g.visitor.role == "screener" and request.path == "/":
            return redirect(url_for("screening.screen"), 303)
        if not may(role_needed()):
            audit.record("was refused", detail=str(request.url_rule or ""))
            if g.visitor.role is None:
                abort(403, "None of your groups has a role in this console.")
            abort(403, f"This needs the role {role_needed()}, and yours is {g.visitor.role}.")
        # Another site's page can send JSON only after a preflight, which is never granted.
        if api and request.method not in ("GET", "HEAD", "OPTIONS") and not request.is_json:
            abort(415, "Send application/json.")
        return None

    def count_screening(self) -> None:
        """Count one screening, and answer 429 if a screener has had their share of this minute."""
        most = self._settings.console_screenings
        limited, limit = g.visitor.role == "screener", parse(f"{most} per minute")
        if limited and not self._limiter.limiter.hit(limit, "screen", g.visitor.name):
            raise TooManyRequests(f"You may screen {most} applicants a minute.", retry_after=60)

    def _users(self) -> dict[str, User]:
        path = self._settings.console_users
        return current_users(path) if path else {}

    def _from_proxy(self) -> Visitor | None:
        settings, address = self._settings, ip_address(request.remote_addr or "::")
        if not settings.is_proxy(address):
            return None
        name = _header(settings.console_proxy_header)[:200]
        if not name:
            return None
        if not settings.console_groups_header:
            return Visitor(name, "analyst")
        groups = map(str.strip, _header(settings.console_groups_header).split(","))
        roles = [settings.console_roles[one] for one in groups if one in settings.console_roles]
        return Visitor(name, max(roles, key=ROLES.index) if roles else None)

    def _from_session(self) -> Visitor | None:
        """Find the visitor by their cookie.

        The role is read afresh each time, and a login ends when its password or token changes.
        """
        key = session.get("key")
        found = backend().logins.find(_digest(key)) if key else None
        if not key or not found:
            return None
        user = self._user(found.user, found.by_token)
        if user is None or not hmac.compare_digest(found.proof, _proof(key, user)):
            return None
        return Visitor(found.user, user.role, found.id, found.by_token)

    def _from_header(self) -> Visitor | None:
        """Find the visitor by the request's bearer token, or by its name and password."""
        if (given := _credentials()) is None:
            return None
        secret = given.password or given.token or ""
        name = _claimed_name() or self._token_owner(secret)
        user = self._verify(name, secret)
        return Visitor(name or login_name(), user.role, by_token=not name) if user else None

    def _token_owner(self, secret: str) -> str:
        """Name the user whose own token this is, or return "" if it is nobody's."""
        return next((name for name, user in self._users().items() if user.has_token(secret)), "")

    def _user(self, name: str, by_token: bool) -> User | None:
        if by_token:
            return User("admin", self._token) if self._token else None
        return self._users().get(name)

    def _verify(self, name: str, secret: str) -> User | None:
        """Return the user if the secret is right. With no name, it must be the console's token."""
        user = self._user(name, by_token=not name)
        if name:
            # An unknown name takes as long as a known one.
            right = (user or User("screener", self._nobody)).has_secret(secret)
        else:
            right = hmac.compare_digest(_digest(secret), _digest(self._token or self._nobody))
        if user and right:
            return user
        g.wrong_secret = True
        if self._limiter.limiter.hit(_FAILURES_STORED, "failures", audit.address()):
            audit.record("failed to log in", user=name if name and user else None)
        return None

    def _login(self) -> ResponseReturnValue:
        name, wanted = _claimed_name(), request.args.get("next", "")
        secret = request.form.get("secret") or request.args.get("token")
        name = name or self._token_owner(secret or "")
        if secret and (user := self._verify(name, secret)):
            if g.visitor and g.visitor.session_id:
                backend().logins.end(g.visitor.session_id)
            key = secrets.token_urlsafe(32)
            expires = time() + LOGIN_LASTS.total_seconds()
            stored = Session(
                _digest(key), name or login_name(), not name, _proof(key, user), expires
            )
            backend().logins.add(stored)
            g.visitor = Visitor(stored.user, user.role, stored.id, stored.by_token)
            audit.record("logged in")
            session.clear()
            session.permanent, session["key"] = True, key
        elif secret:
            return self.login_page(wanted, "That was not right."), 401
        elif not g.visitor:
            return self.login_page(wanted)
        # Only a path on this site is followed. "//host" would leave it.
        ours = wanted[:1] == "/" and (wanted[1:2].isalpha() or wanted[1:2] == "?")
        if not (ours and wanted.isprintable()):
            return redirect("/", 303)
        # 307 has the browser send the form again, so the case's page gets the unsaved verdict.
        return redirect(wanted, 307 if posted_draft() and wanted.startswith("/cases/") else 303)


@needs("screener")
def _logout() -> ResponseReturnValue:
    if key := session.pop("key", None):
        with suppress(CallprintError):
            backend().logins.end(_digest(key))
            if g.visitor:
                backend().claims.release(g.visitor.claimant)
                audit.record("logged out")
    session.clear()
    return redirect(url_for("login"), 303)


def _credentials() -> Authorization | None:
    """Return the Authorization header, but only on the API and the exports, which programs use."""
    path = request.path
    fetched = path.startswith("/api/") or path in ("/cases.csv", "/money.csv", "/pack.xlsx")
    return request.authorization if fetched else None


def _claimed_name() -> str:
    """Name the user whose password the request offers, or return "" if it offers none."""
    if request.endpoint == "login":
        return request.form.get("name", "").strip()[:201]
    given = _credentials()
    return (given.username or "")[:201] if given else ""


def _header(name: str | None) -> str:
    """Read a header as the UTF-8 that proxies send, although WSGI hands it over as Latin-1."""
    value = request.headers.get(name or "", "")
    return value.encode("latin-1", "replace").decode(errors="backslashreplace").strip()


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _proof(key: str, user: User) -> str:
    """Tie a login's key to the user's password, so that the login ends when that changes."""
    return hmac.new(key.encode(), user.password_hash.encode(), sha256).hexdigest()
