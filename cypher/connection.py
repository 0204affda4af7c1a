"""The one place that speaks to the Neo4j driver: queries by name, the store lock, and errors."""

import logging
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

import neo4j
from neo4j import exceptions
from pydantic import BaseModel, ConfigDict, Field, FilePath, SecretStr, field_validator

from detector.errors import CallprintError, InputError, Outage

Row = list[Any]
# The driver logs each failure that it also raises, and at debug level the queries' parameters.
logging.getLogger("neo4j").setLevel(logging.CRITICAL)

# The server could not finish for reasons of its own, or a read met another's deletion.
_PASSING = ("Neo.DatabaseError.", "Neo.ClientError.Statement.EntityNotFound", ".Terminated")


class Neo4jSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    neo4j_uri: str | None = Field(
        None, description="bolt://HOST:PORT, or neo4j:// for a cluster; +s after either for TLS."
    )
    neo4j_user: str = Field("neo4j", description="The Neo4j user.")
    neo4j_password: SecretStr | None = Field(None, description="The Neo4j user's password.")
    neo4j_database: str = Field("neo4j", description="The database that holds the store.")
    neo4j_ca_file: FilePath | None = Field(
        None, description="PEM file of the authority that signed Neo4j's certificate."
    )
    neo4j_shards: tuple[str, ...] = Field(
        (),
        description="Further shards, in order: bolt://HOST:PORT, or that with /DATABASE.",
    )
    scoring_threads: int = Field(2, ge=1, le=64, description="Scoring queries to run at once.")

    @field_validator("neo4j_uri")
    @classmethod
    def _without_credentials(cls, uri: str | None) -> str | None:
        if uri and "@" in uri:
            raise ValueError("give the user and password as settings, not in the address")
        return uri

    @field_validator("neo4j_shards")
    @classmethod
    def _shards_without_credentials(cls, addresses: tuple[str, ...]) -> tuple[str, ...]:
        for address in addresses:
            cls._without_credentials(address)
        return addresses

    def of_shard(self, address: str) -> Self:
        """The settings that reach one further shard, with the same user and authority."""
        scheme, _, rest = address.partition("://")
        host, _, database = rest.partition("/")
        where = {
            "neo4j_uri": f"{scheme}://{host}",
            "neo4j_database": database or self.neo4j_database,
        }
        return self.model_copy(update=where | {"neo4j_shards": ()})


@cache
def query(name: str) -> str:
    return (files("cypher") / "queries" / f"{name}.cypher").read_text("utf-8")


class Transaction:
    """A write transaction that holds the store lock. `state` is the store node as locked."""

    def __init__(self, inner: neo4j.Transaction) -> None:
        self._inner = inner
        locked = self.run("store/lock")
        if not locked:
            raise CallprintError("the store has gone from Neo4j: was the database emptied?")
        self.state: dict[str, Any] = locked[0][0]

    def run(self, name: str, /, **parameters: object) -> list[Row]:
        return self._inner.run(query(name), parameters).values()

    def stream(self, name: str, /, **parameters: object) -> Iterator[Row]:
        return map(list, self._inner.run(query(name), parameters))


class Connection:
    """Nothing here retries: a failure that may pass is an `Outage`, for the caller to wait out.

    Reads go to a cluster's leader like writes, as a tick must see all that ingest has stored.
    """

    def __init__(self, settings: Neo4jSettings, pulse: Callable[[], None] = lambda: None) -> None:
        """`pulse` is called before each query or transaction, and may raise to abandon it."""
        if not settings.neo4j_uri:
            raise InputError(
                "no Neo4j server is set: set CALLPRINT_NEO4J_URI, or run `callprint stack up`"
            )
        self.settings, self._pulse = settings, pulse
        uri, trust = _with_authority(settings.neo4j_uri, settings.neo4j_ca_file)
        password = settings.neo4j_password
        try:
            self._driver = neo4j.GraphDatabase.driver(
                uri,
                auth=(settings.neo4j_user, password.get_secret_value()) if password else None,
                connection_timeout=10,
                connection_acquisition_timeout=20,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
                **trust,
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise InputError(f"neo4j_uri {settings.neo4j_uri!r} is not usable: {error}") from None
        # Every server that holds contacts, in order. This one is the first, and holds all else too.
        self.shards: list[Connection] = [
            self,
            *(Connection(settings.of_shard(address), pulse) for address in settings.neo4j_shards),
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for shard in self.shards:
            shard._driver.close()

    def read(self, name: str, /, **parameters: object) -> list[Row]:
        return self.run_text(query(name), **parameters)

    def value(self, name: str, /, **parameters: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.read(name, **parameters)
        return rows[0][0] if rows else None

    def stream(self, name: str, /, **parameters: object) -> Iterator[Row]:
        with self._session() as session:
            for record in session.run(query(name), parameters):
                yield list(record)

    def run_text(self, text: str, /, **parameters: object) -> list[Row]:
        """Run a statement on its own, without the store lock."""
        with self._session() as session:
            return session.run(text, parameters).values()

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Commits when the block ends.

        Every writer first locks the one store node. With edge locks alone, pruning beside a
        writer can lose ticks, and two writers deadlock.
        """
        with self._session() as session, session.begin_transaction() as inner:
            yield Transaction(inner)

    @contextmanager
    def _session(self) -> Iterator[neo4j.Session]:
        where, database = f"Neo4j at {self.settings.neo4j_uri}", self.settings.neo4j_database
        self._pulse()
        try:
            with self._driver.session(database=database) as session:
                yield session
        except exceptions.Neo4jError as error:
            code = error.code or ""
            if ".Security." in code:
                user = self.settings.neo4j_user
                raise InputError(
                    f"{where} refused the user {user!r}: check CALLPRINT_NEO4J_USER and "
                    f"CALLPRINT_NEO4J_PASSWORD ({code.rsplit('.', 1)[-1]})"
                ) from None
            if code.endswith("DatabaseNotFound"):
                raise InputError(f"{where} has no database {database!r}") from None
            if error.is_retryable() or "Transient" in code or any(p in code for p in _PASSING):
                raise Outage(f"{where} could not finish: {error.message}") from error
            raise
        except exceptions.DriverError as error:
            raise _unreachable(self.settings, error) from error


def _unreachable(settings: Neo4jSettings, error: BaseException) -> CallprintError:
    where, causes = f"Neo4j at {settings.neo4j_uri}", list(_causes(error))
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            why = cause.verify_message.rstrip(".")
            return InputError(
                f"{where} has a certificate for another host name ({why}): check neo4j_uri"
                if "mismatch" in why
                else f"{where} has a certificate that is not trusted ({why}): check neo4j_ca_file"
            )
    why = str(error).strip().splitlines()[-1]
    # A wrong scheme looks like a proxy whose server is down, so it is only suggested.
    if any(type(cause).__name__ == "BoltSecurityError" for cause in causes):
        why = "the TLS handshake failed, as on a port without TLS; check neo4j_uri's scheme"
    elif any("handshake response" in str(cause) for cause in causes):
        tls = settings.neo4j_ca_file or "+s" in str(settings.neo4j_uri)
        why = why if tls else "it hung up at once, as a port that wants TLS does; try bolt+s://"
    return Outage(f"cannot reach {where}: {why}")


def _causes(error: BaseException) -> Iterator[BaseException]:
    yield error
    for inner in (*getattr(error, "exceptions", ()), error.__cause__ or error.__context__):
        if inner:
            yield from _causes(inner)


def _with_authority(uri: str, authority: Path | None) -> tuple[str, dict[str, Any]]:
    """The driver takes a private authority only with a scheme that does not ask for TLS itself."""
    if authority is None:
        return uri, {}
    try:
        ssl.create_default_context(cafile=authority)
    except OSError as error:
        why = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error
        raise InputError(f"cannot use neo4j_ca_file {authority}: {why}") from None
    trust = neo4j.TrustCustomCAs(str(authority))
    return uri.replace("+s://", "://"), {"encrypted": True, "trusted_certificates": trust}
