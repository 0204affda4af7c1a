"""Opening a client, and saying why the brokers would not have it."""

import json
import re
import socket
from collections.abc import Sized
from contextlib import suppress
from itertools import count
from random import shuffle
from time import monotonic
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, errors
from kafka.net.compat import KafkaNetClient

from callprint_detector.errors import CallprintError, InputError, Outage
from callprint_detector.sockets import giving_up_after
from callprint_ingest.kafka_settings import KafkaSettings

_CLIENTS = (KafkaAdminClient, KafkaConsumer, KafkaProducer)
_FIXED = ("acks", "auto_offset_reset", "enable_auto_commit", "group_id", "isolation_level")
_HANDSHAKE_SECONDS = 10
# A request to join a group may rightly take minutes, so its own time-out cannot tell a dead link.
_SOCKET_OPTIONS = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1), *giving_up_after(15)]
# Of several bootstrap servers, the first few are given up on after so short a silence.
_SHORT_TURNS, _TURN_MILLISECONDS = 2, 2000
# When each bootstrap server last failed any client of this process.
_failed_at: dict[tuple[str, int], float] = {}
_TIMEOUTS = (errors.KafkaTimeoutError, errors.RequestTimedOutError)
# As against a KDC that cannot be reached, which may pass.
_KERBEROS_MISTAKES = (
    "No Kerberos credentials|not found in Kerberos database|Preauthentication failed"
    "|Password incorrect|Ticket expired|no suitable keys|Cannot find KDC"
)


def connect(kind: Any, settings: KafkaSettings, **options: object) -> Any:
    """Open a producer, consumer or admin client, and return it once it has reached a broker."""
    ours = settings.client_options()
    ours.update(options, socket_options=_SOCKET_OPTIONS)
    ours["bootstrap_timeout_ms"] += _short_turns(ours["bootstrap_servers"]) * _TURN_MILLISECONDS
    options = ours | _users_options(kind, settings)
    watch = _Watch(settings)
    try:
        client = kind(**options, kafka_client=watch.network)
    except (errors.KafkaConfigurationError, AssertionError, TypeError, ValueError) as error:
        if not settings.kafka_options:
            raise
        watch.close()
        raise InputError(f"the Kafka client does not take these kafka_options: {error}") from None
    except errors.KafkaError as error:
        cause = watch.cause_of(error)
        watch.close()
        raise cause from None
    watch.opening = False
    return client


def _users_options(kind: Any, settings: KafkaSettings) -> dict[str, object]:
    """Give those of `kafka_options` that this kind of client has. Java's dotted names will do."""
    options: dict[str, object] = {}
    for given, value in settings.kafka_options.items():
        name = given.replace(".", "_")
        if not any(name in client.DEFAULT_CONFIG for client in _CLIENTS):
            raise InputError(f"kafka_options: kafka-python has no option {given}")
        if name in _FIXED:
            raise InputError(
                f"kafka_options: {given} is fixed, as records could be lost without it"
            )
        if name in kind.DEFAULT_CONFIG:
            options[name] = value
            with suppress(ValueError):
                options[name] = json.loads(str(value).lower())
    return options


class _Watch:
    """Follows a client's connections, to learn why they fail.

    The library retries every failure alike, and then reports only a timeout. It has no hook for
    the causes, so this module reaches into its connections. That is why kafka-python is held to
    one minor version.
    """

    def __init__(self, settings: KafkaSettings) -> None:
        self.opening = True
        self._settings = settings
        self._network: Any = None
        self._refusal: InputError | None = None
        self._failure: BaseException | None = None
        self._greeted = False

    def network(self, **config: object) -> Any:
        self._network = KafkaNetClient(**config)
        manager = self._network._manager
        _bootstrap_in_turns(manager)
        get_connection = manager.get_connection

        def watched(node: object, *arguments: object, **options: object) -> Any:
            known = node in manager._conns
            connection = get_connection(node, *arguments, **options)
            if not known:
                self._follow(connection, manager)
            return connection

        manager.get_connection = watched
        return self._network

    def cause_of(self, error: BaseException) -> CallprintError:
        if self._refusal:
            return self._refusal
        where = f"cannot reach Kafka at {self._settings.kafka_servers}"
        return Outage(f"{where}: {_symptom(self._settings, self._failure or error, self._greeted)}")

    def close(self) -> None:
        """Stop the thread that a client leaves running when it fails to open."""
        if self._network:
            self._network.close()
            self._network._manager._net.stop()

    def _follow(self, connection: Any, manager: Any) -> None:
        def failed(error: BaseException) -> None:
            if not self.opening or self._refusal:
                return
            # The last attempt is cut short by the deadline, and says less than those before it.
            if not (self._failure and isinstance(error, _TIMEOUTS)):
                self._failure, self._greeted = error, connection.init_future.succeeded()
            if refused := refusal(self._settings, error):
                self._refusal = refused
                # Trying a wrong password again could lock the account.
                manager._net.call_soon(manager.close)

        def give_up() -> None:
            if not connection.init_future.is_done:
                connection.close(errors.KafkaTimeoutError("the handshake got no answer"))

        connection.close_future.add_errback(failed)
        if self._settings.sasl:
            _keep_last_words(connection)
        if self._settings.tls:
            # The library would wait for ever on a TLS handshake with a frozen broker.
            manager._net.call_later(_HANDSHAKE_SECONDS, give_up)


def _short_turns(servers: Sized) -> int:
    return min(len(servers) - 1, _SHORT_TURNS)


def _bootstrap_in_turns(manager: Any) -> None:
    """Keep one silent bootstrap server from using up the time that the others need.

    The library picks one at random, and waits for it until its deadline. Here the one that has
    gone longest without a failure comes first, and the first turns are short.
    """
    servers = {server.node_id: server for server in manager.cluster.bootstrap_brokers()}
    turns, get_connection = count(1), manager.get_connection

    def next_in_turn() -> list[Any]:
        shuffle(shuffled := list(servers.values()))
        return [min(shuffled, key=lambda one: _failed_at.get((one.host, one.port), 0))]

    def take_turn(node: object, *arguments: object, **options: Any) -> Any:
        if node not in servers:
            return get_connection(node, *arguments, **options)
        if next(turns) <= _short_turns(servers):
            options["timeout_ms"] = _TURN_MILLISECONDS
        address = servers[node].host, servers[node].port
        connection = get_connection(node, *arguments, **options)
        connection.close_future.add_errback(lambda _: _failed_at.update({address: monotonic()}))
        return connection

    manager.cluster.bootstrap_brokers = next_in_turn
    manager.get_connection = take_turn


def _keep_last_words(connection: Any) -> None:
    """Keep the reason that a broker gives for a refusal just before it hangs up.

    If one read gets both, the library drops the reason. So the bytes are passed on alone, and the
    next read finds the socket closed.
    """
    connection_made = connection.connection_made

    def made(transport: Any) -> None:
        read = transport._sock_recv

        def read_bytes_first() -> tuple[bytes, object]:
            received, error = read()
            return received, None if received else error

        transport._sock_recv = read_bytes_first
        connection_made(transport)

    connection.connection_made = made


def refusal(settings: KafkaSettings, error: BaseException) -> InputError | None:
    """Explain a failure that only other settings can cure, or return None for any other."""
    # TLS errors reach us as text.
    text = str(error)
    refused = isinstance(error, errors.SaslAuthenticationFailedError)
    if refused and settings.kafka_mechanism == "OAUTHBEARER":
        why = "refused the token: check its audience, scope and expiry, and kafka_extensions"
    elif settings.kafka_mechanism == "GSSAPI" and (refused or re.search(_KERBEROS_MISTAKES, text)):
        why = (
            f"cannot be reached with Kerberos ({text.split('Minor', 1)[-1].split(': ', 1)[-1]}): "
            "check kafka_service, and the keytab in KRB5_CLIENT_KTNAME or the ticket from kinit"
        )
    elif refused:
        why = (
            f"refused the user {settings.kafka_user!r} with {settings.kafka_mechanism}: "
            "check CALLPRINT_KAFKA_USER and CALLPRINT_KAFKA_PASSWORD"
        )
    elif isinstance(error, errors.UnsupportedSaslMechanismError):
        why = f"does not offer {settings.kafka_mechanism}: check kafka_mechanism"
    elif isinstance(error, errors.IllegalSaslStateError):
        plain = settings.kafka_protocol.removeprefix("SASL_")
        why = f"does not use SASL on that port: make kafka_protocol {plain}"
    elif found := re.search(r"certificate verify failed: (.*?)\.? \(_ssl", text):
        why = (
            f"has a certificate for another host name ({found[1]}): "
            "check kafka_servers and the brokers' advertised.listeners"
            if "mismatch" in found[1]
            else f"has a certificate that is not trusted ({found[1]}): check kafka_ca_file"
        )
    elif re.search(r"ALERT_(\w*CERTIFICATE|UNKNOWN_CA)", text):
        why = (
            f"refused the client certificate {settings.kafka_cert_file}"
            if settings.kafka_cert_file
            else "wants a client certificate: set kafka_cert_file and kafka_key_file"
        )
    else:
        return None
    return InputError(f"Kafka at {settings.kafka_servers} {why}")


def _symptom(settings: KafkaSettings, error: BaseException, greeted: bool) -> str:
    """Say how a connection failed.

    A wrong protocol looks like a proxy whose broker is down, so it is only suggested.
    """
    text = str(error).removeprefix(f"{type(error).__name__}: ")
    hung_up = re.search("disconnected|reset by peer|Broken pipe|EOF", text)
    protocol = f"kafka_protocol is {settings.kafka_protocol}"
    if greeted and hung_up and not settings.sasl:
        return f"it answered and then hung up, as a port that wants SASL does; {protocol}"
    if text.startswith("Handshake failed") and (hung_up or "WRONG_VERSION" in text):
        return f"it hung up on the TLS handshake, as a port without TLS does; {protocol}"
    if not settings.tls and (hung_up or isinstance(error, errors.InvalidReceiveError)):
        return f"it hung up at once, as a port that wants TLS does; {protocol}"
    if hung_up and not greeted and not settings.sasl:
        return "it hung up after the TLS handshake, as on a missing or refused client certificate"
    return text
