"""Access tokens for SASL/OAUTHBEARER: from a file, or by OAuth's client credentials grant."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from threading import Lock
from time import monotonic
from urllib.parse import quote_plus

from kafka import errors
from kafka.net.sasl.oauth import AbstractTokenProvider

from callprint_detector.errors import CallprintError, InputError, Outage

_TIMEOUT_SECONDS = 10
# For an issuer that does not say how long its tokens last.
_SHORT_LIFE = 60


class TokenFile:
    """A token's file is read again for each connection, since whoever writes it renews it."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __call__(self) -> str:
        try:
            return self._path.read_text("utf-8-sig").strip()
        except (OSError, UnicodeError) as error:
            why = type(error).__name__
            raise InputError(f"cannot read kafka_token_file {self._path} ({why})") from None


class Issuer:
    """An issuer gives a token with half its life or more left. One that is down is an `Outage`."""

    def __init__(self, url: str, client: str, secret: str, scope: str | None) -> None:
        self._url, self._client, self._secret, self._scope = url, client, secret, scope
        self._token, self._renew_at, self._lock = "", 0.0, Lock()

    def __call__(self) -> str:
        with self._lock:
            if not self._token or monotonic() >= self._renew_at:
                self._token, life = self._fetch()
                self._renew_at = monotonic() + life / 2
            return self._token

    def _fetch(self) -> tuple[str, float]:
        # Few commands need it, and every command would pay for loading it.
        import requests

        where = f"the token issuer at {self._url}"
        try:
            answer = requests.post(
                self._url,
                {"grant_type": "client_credentials", "scope": self._scope},
                auth=(quote_plus(self._client), quote_plus(self._secret)),
                timeout=_TIMEOUT_SECONDS,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise InputError(
                    f"{where} has a certificate that is not trusted: name its authority's PEM "
                    "file in REQUESTS_CA_BUNDLE"
                ) from None
            raise Outage(f"cannot reach {where}: {type(error).__name__}") from None
        status = answer.status_code
        if status >= 500 or status in (408, 429):
            raise Outage(f"{where} could not finish: HTTP {status}")
        if status in (400, 401, 403):
            raise InputError(
                f"{where} refused the client {self._client!r} (HTTP {status}): check "
                "CALLPRINT_KAFKA_USER, CALLPRINT_KAFKA_PASSWORD and kafka_scope"
            )
        try:
            body = answer.json()
            return str(body["access_token"]), float(body.get("expires_in", _SHORT_LIFE))
        except (KeyError, TypeError, ValueError):
            raise InputError(
                f"{where} gave no token (HTTP {status}): check kafka_token_url"
            ) from None


# One for each set of credentials, so that a process's many clients share a token.
issuer = cache(Issuer)


class Provider(AbstractTokenProvider):  # type: ignore[misc]
    """kafka-python asks this for a token whenever it opens or renews a connection."""

    def __init__(self, source: TokenFile | Issuer, extensions: Mapping[str, str]) -> None:
        """Get a first token, so that a fault is raised here and not on the library's thread."""
        source()
        self._source, self._extensions = source, dict(extensions)

    def token(self) -> str:
        """Return a token. A failure drops this connection, and the next client names its cause."""
        try:
            return self._source()
        except CallprintError as error:
            raise errors.KafkaConnectionError(str(error)) from None

    def extensions(self) -> dict[str, str]:
        """Return the SASL extensions that are sent to the broker beside the token."""
        return self._extensions
