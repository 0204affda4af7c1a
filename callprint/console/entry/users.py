"""The file of named users: one `name:role:hash` a line. A line with no role is an analyst's."""

import hmac
import logging
import re
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, cast, get_args

from werkzeug.security import check_password_hash, generate_password_hash

from callprint.settings.console import Role
from callprint.stack.folders import write_private
from callprint_detector.errors import InputError

log = logging.getLogger(__name__)
SHORTEST_PASSWORD = 10
_LINE = re.compile(
    rf"([^:]+?)\s*:\s*(?:({'|'.join(get_args(Role))})\s*:\s*)?((?:scrypt|pbkdf2|token):[^$]+\$[^$]+\$\w+)"
)


class User(NamedTuple):
    """A named user's role, and the hash of their password or token."""

    role: Role
    password_hash: str

    def has_token(self, secret: str) -> bool:
        """Tell whether the user has a token in place of a password, and this is it."""
        return hmac.compare_digest(self.password_hash.encode(), _token_hash(secret).encode())

    def has_secret(self, secret: str) -> bool:
        """Tell whether this is the user's password or token."""
        if self.password_hash.startswith("token:"):
            return self.has_token(secret)
        return check_password_hash(self.password_hash, secret)


def _token_hash(token: str) -> str:
    """Hash a token. It is random and long, so a quick hash with no salt is safe."""
    return f"token:sha256$-${sha256(token.encode()).hexdigest()}"


def read_users(path: Path) -> dict[str, User]:
    """Read the users by name. Raises `InputError` if any line of the file is damaged."""
    users, bad = _parse(_text(path))
    if bad:
        raise InputError(f"{path}, line {bad[0]}: not a user that `callprint console-user` wrote")
    return users


def current_users(path: Path) -> dict[str, User]:
    """Read the users for a running console, in which a damaged line shuts nobody else out."""
    try:
        return _parse_and_warn(path, _text(path))
    except (InputError, OSError) as error:
        _warn_once(f"no named user can log in: {error}")
        return {}


def set_user(
    path: Path, name: str, password: str | None, role: Role | None = None, *, token: bool = False
) -> Role:
    """Add or change a user, and return their role.

    A `password` or a `role` of None leaves it as it was. With `token`, the password is a token.
    """
    if not name.isprintable() or ":" in name or name != name.strip() or name[:1] in ("", "#"):
        raise InputError("a user's name may not contain a colon, or start with # or a space")
    if len(name) > 200:
        raise InputError("a user's name may have 200 characters at most")
    before = read_users(path).get(name) if path.exists() else None
    if password is not None:
        if len(password) < SHORTEST_PASSWORD:
            raise InputError(f"a password needs {SHORTEST_PASSWORD} characters or more")
        password_hash = _token_hash(password) if token else generate_password_hash(password)
    elif before:
        password_hash = before.password_hash
    else:
        raise InputError(f"{path} has no user {name!r}")
    role = role or (before.role if before else "analyst")
    _rewrite(path, name, [f"{name}:{role}:{password_hash}"])
    return role


def remove_user(path: Path, name: str) -> None:
    """Take a user out of the file. Raises `InputError` if it has no such user."""
    if name not in _parse(_text(path))[0]:
        raise InputError(f"{path} has no user {name!r}")
    _rewrite(path, name, [])


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text") from None
    except FileNotFoundError:
        raise InputError(f"there is no file {path}") from None


def _parse(text: str) -> tuple[dict[str, User], list[int]]:
    """Return the users by name, and the numbers of the lines that are not users."""
    users, bad = {}, []
    for at, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line and not line.startswith("#"):
            if found := _LINE.fullmatch(line):
                users[found[1]] = User(cast(Role, found[2] or "analyst"), found[3])
            else:
                bad.append(at)
    return users, bad


@lru_cache(maxsize=1)
def _warn_once(message: str) -> None:
    log.warning("%s", message)


@lru_cache(maxsize=1)
def _parse_and_warn(path: Path, text: str) -> dict[str, User]:
    users, bad = _parse(text)
    for at in bad:
        log.warning("%s, line %d is not a user, and is passed over", path, at)
    return users


def _rewrite(path: Path, name: str, added: list[str]) -> None:
    lines = _text(path).splitlines() if path.exists() else []
    kept = [line for line in lines if line.partition(":")[0].strip() != name]
    write_private(path, "".join(f"{line}\n" for line in kept + added))
