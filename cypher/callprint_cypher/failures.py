"""What the driver's errors mean to an operator, and which of them may pass."""

import ssl
from collections.abc import Iterator

from neo4j import exceptions

from callprint_cypher.settings import Neo4jSettings
from callprint_detector.errors import CallprintError, InputError, Outage

# The server could not finish for reasons of its own, or a read met another's deletion.
_PASSING = (
    "Neo.TransientError.",
    "Neo.DatabaseError.",
    ".EntityNotFound",
    ".Terminated",
    ".LockClientStopped",
)
_LIMITS = ("OutOfMemoryError", "TransactionMemoryLimit", "TransactionTimedOut")
_CLASHES = ("DeadlockDetected", "AlreadyExists")


class Overload(Outage):
    """The work passed the server's limit of memory or time. The same again will likely fail too."""


class Clash(Outage):
    """Another client did the same thing at the same moment. Trying again at once is safe."""


def explain(settings: Neo4jSettings, where: str, error: Exception) -> CallprintError:
    """Turn one of the driver's errors into the error to raise. `where` names the server."""
    if not isinstance(error, exceptions.Neo4jError):
        return _unreachable(settings, where, error)
    code, user = error.code or "", settings.neo4j_user
    name, message = code.rsplit(".", 1)[-1], " ".join((error.message or "").split())
    if any(limit in name for limit in _LIMITS):
        return Overload(f"{where} could not finish within its limits: {message}")
    if name.endswith(_CLASHES):
        return Clash(f"{where} could not finish: {message}")
    if error.is_retryable() or any(part in code for part in _PASSING):
        return Outage(f"{where} could not finish: {message}")
    if name == "Forbidden":
        return InputError(f"{where} does not allow the user {user!r} that: {message}")
    if ".Security." in code:
        return InputError(
            f"{where} refused the user {user!r}: check CALLPRINT_NEO4J_USER and "
            f"CALLPRINT_NEO4J_PASSWORD ({name})"
        )
    if name == "DatabaseNotFound":
        return InputError(f"{where} has no database {settings.neo4j_database!r}")
    return CallprintError(f"{where} refused a query: {message} ({name})")


def _unreachable(settings: Neo4jSettings, where: str, error: BaseException) -> CallprintError:
    causes = list(_causes(error))
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            why = cause.verify_message.rstrip(".")
            return InputError(
                f"{where} has a certificate for another host name ({why}): check neo4j_uri"
                if "mismatch" in why
                else f"{where} has a certificate that is not trusted ({why}): check neo4j_ca_file"
            )
    why = str(error).strip().splitlines()[-1]
    if any(isinstance(cause, TimeoutError) for cause in causes):
        why = "its packets go unanswered"
    # A wrong scheme looks like a proxy whose server is down, so it is only suggested.
    elif any(type(cause).__name__ == "BoltSecurityError" for cause in causes):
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
