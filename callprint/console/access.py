"""Who is asking. Every request passes here first, so a new route starts out closed."""

import logging
import secrets
from collections import deque
from getpass import getuser
from hashlib import sha256
from ipaddress import ip_address
from time import monotonic

from flask import Flask, abort, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug.security import check_password_hash, generate_password_hash

from callprint.console.users import read_users
from callprint.settings.console import ConsoleSettings
from detector.errors import InputError

audit = logging.getLogger("callprint.audit")
# Neither gives any data.
_OPEN = ("login", "static", "stylesheet")
_MOST_FAILURES, _FAILURE_SECONDS = 10, 300


def note(action: str, *arguments: object) -> None:
    """Log what the user did. Names are quoted, so that none can forge a line."""
    audit.info(f"user %r {action}", g.user, *arguments)


class Access:
    def __init__(self, settings: ConsoleSettings) -> None:
        self._settings = settings
        self._users = read_users(settings.console_users) if settings.console_users else {}
        if settings.console_users and not self._users:
            raise InputError(
                f"{settings.console_users} names no user: see `callprint console-user`"
            )
        fixed = settings.console_token.get_secret_value() if settings.console_token else None
        local = not (fixed or self._users or settings.console_proxy_header)
        # To be printed, if nothing else lets anyone in.
        self.made_token = secrets.token_urlsafe(24) if local else None
        self._token = fixed or self.made_token
        self._nobody = generate_password_hash(secrets.token_hex())
        self._failures: deque[tuple[float, str]] = deque(maxlen=10_000)

    def install(self, app: Flask) -> None:
        app.before_request(self._admit)
        app.add_url_rule("/login", "login", self._login, methods=["GET", "POST"])
        app.add_url_rule("/logout", "logout", _logout, methods=["POST"])
        app.jinja_env.globals["csrf_token"] = _csrf_token

    def _admit(self) -> ResponseReturnValue | None:
        api = request.path.startswith("/api/")
        g.user = (
            self._from_proxy() or self._from_session() or (self._from_header() if api else None)
        )
        if g.user is None and request.endpoint not in _OPEN:
            if api:
                abort(401, "Log in, or send a bearer token or a user's name and password.")
            wanted = request.full_path.rstrip("?") if request.method == "GET" else "/"
            return redirect(url_for("login", next=None if wanted == "/" else wanted))
        if request.method not in ("GET", "HEAD", "OPTIONS"):
            # Another site's page can send JSON only after a preflight, which is never granted.
            if api and not request.is_json:
                abort(415, "Send application/json.")
            if not api and not _equal(request.form.get("csrf", ""), session.get("csrf")):
                abort(400, "The form has expired. Go back, reload the page, and send it again.")
        return None

    def _from_proxy(self) -> str | None:
        header, proxies = self._settings.console_proxy_header, self._settings.console_proxies
        if header and any(ip_address(request.remote_addr or "::") in net for net in proxies):
            return request.headers.get(header, "").strip()[:200] or None
        return None

    def _from_session(self) -> str | None:
        """A login ends when its password or token changes."""
        name = session.get("user")
        secret = self._token if session.get("by_token") else self._users.get(name or "")
        return name if secret and _equal(session.get("proof", ""), _proof(secret)) else None

    def _from_header(self) -> str | None:
        given = request.authorization
        if given is None:
            return None
        return self._verify(given.username or "", given.password or given.token or "")

    def _verify(self, name: str, secret: str) -> str | None:
        """With no name, the secret is the token."""
        if not name:
            user = getuser() if _equal(secret, self._token) else None
        else:
            recent = monotonic() - _FAILURE_SECONDS
            failed = sum(at > recent and who == name[:200] for at, who in list(self._failures))
            if failed >= _MOST_FAILURES:
                abort(429, "Too many wrong passwords for this user. Try again in five minutes.")
            # An unknown name takes as long as a known one.
            right = check_password_hash(self._users.get(name, self._nobody), secret)
            user = name if right else None
        if user is None:
            self._failures.append((monotonic(), name[:200]))
            audit.warning("a login from %s failed", request.remote_addr)
        return user

    def _login(self) -> ResponseReturnValue:
        name = request.form.get("name", "").strip()
        secret = request.form.get("secret") or request.args.get("token")
        if secret and (user := self._verify(name, secret)):
            session.clear()
            session.permanent = True
            proof = _proof(self._users[name] if name else secret)
            session.update(user=user, by_token=not name, proof=proof)
            g.user = user
            note("logged in")
        elif secret or not g.user:
            ways = {"by_name": bool(self._users), "by_token": bool(self._token)}
            return render_template(
                "login.html", failed=bool(secret), **ways
            ), 401 if secret else 200
        wanted = request.args.get("next", "")
        ours = wanted[:1] == "/" and wanted[1:2].isalpha() and wanted.isprintable()
        return redirect(wanted if ours else "/", 303)


def _logout() -> ResponseReturnValue:
    session.clear()
    return redirect(url_for("login"), 303)


def _csrf_token() -> str:
    return str(session.setdefault("csrf", secrets.token_urlsafe(24)))


def _proof(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()[:16]


def _equal(given: str, right: str | None) -> bool:
    return bool(right) and secrets.compare_digest(given.encode(), (right or "").encode())
