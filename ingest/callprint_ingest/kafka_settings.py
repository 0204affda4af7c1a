"""Where Kafka is, and how to be let in."""

import ssl
from importlib.util import find_spec
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FilePath, SecretStr

from callprint_detector.errors import InputError

_TLS_ONLY = ("kafka_ca_file", "kafka_cert_file", "kafka_key_file", "kafka_key_password")
_SASL_ONLY = ("kafka_user", "kafka_password")
_OAUTH_ONLY = ("kafka_token_url", "kafka_scope", "kafka_token_file", "kafka_extensions")


class KafkaSettings(BaseModel):
    """The same settings serve every client: producer, consumer and admin."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kafka_servers: str | None = Field(
        None,
        pattern=r"^[^,\s/]+(,\s*[^,\s/]+)*$",
        description="Kafka brokers: HOST:PORT,HOST:PORT.",
    )
    topic_prefix: str = Field(
        "callprint",
        pattern=r"^[A-Za-z0-9._-]{1,200}$",
        description="Topics are named PREFIX.calls, PREFIX.lines and so on.",
    )
    partitions: int = Field(6, ge=1, description="Partitions of the calls topic, if it is created.")
    replicas: int | None = Field(
        None, ge=1, description="Copies of each topic that is created; else one a broker, up to 3."
    )
    trim_after: int | None = Field(
        None,
        ge=0,
        le=36_500,
        description="Days after which `run` deletes messages from Kafka, once they have been read. "
        "0 is never. 30 in the local stack and Compose.",
    )
    kafka_compression: Literal["lz4", "gzip", "snappy", "zstd", "none"] = Field(
        "lz4", description="How to compress what is sent. Not every service takes every codec."
    )
    kafka_protocol: Literal["PLAINTEXT", "SSL", "SASL_SSL", "SASL_PLAINTEXT"] = Field(
        "PLAINTEXT", description="The security protocol of the brokers' listener."
    )
    kafka_ca_file: FilePath | None = Field(
        None, description="PEM file of the authority that signed the brokers' certificates."
    )
    kafka_cert_file: FilePath | None = Field(
        None, description="PEM file of callprint's own certificate, for mutual TLS."
    )
    kafka_key_file: FilePath | None = Field(
        None, description="PEM file of that certificate's key, unless one file has both."
    )
    kafka_key_password: SecretStr | None = Field(
        None, description="The key's password, if it is encrypted."
    )
    kafka_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "GSSAPI"] = (
        Field("PLAIN", description="The SASL mechanism. GSSAPI is Kerberos.")
    )
    kafka_user: str | None = Field(None, description="The SASL user, or OAuth's client id.")
    kafka_password: SecretStr | None = Field(
        None, description="The SASL user's password, or OAuth's client secret."
    )
    kafka_token_url: str | None = Field(
        None,
        pattern=r"^(https://[^@\s]+|http://(127\.0\.0\.1|localhost)(:\d+)?(/[^@\s]*)?)$",
        description="For OAUTHBEARER: the issuer's token endpoint, at an https:// address.",
    )
    kafka_scope: str | None = Field(None, description="The scope to ask that issuer for.")
    kafka_token_file: FilePath | None = Field(
        None,
        description="For OAUTHBEARER with no issuer: a token's file, which others renew.",
    )
    kafka_extensions: dict[str, str] = Field(
        {}, description="SASL extensions to send with a token, such as logicalCluster=ID."
    )
    kafka_service: str = Field("kafka", description="For GSSAPI: the brokers' Kerberos service.")
    kafka_options: dict[str, str | int | float | bool] = Field(
        {},
        description="Any other options of kafka-python's clients, in place of callprint's own, "
        "such as request_timeout_ms=60000.",
    )

    @property
    def tls(self) -> bool:
        """Say whether the connection is encrypted."""
        return self.kafka_protocol.endswith("SSL")

    @property
    def sasl(self) -> bool:
        """Say whether the client logs in by `kafka_mechanism`."""
        return self.kafka_protocol.startswith("SASL")

    def topic(self, kind: str) -> str:
        """Return the name of our topic of this kind, such as "calls"."""
        return f"{self.topic_prefix}.{kind}"

    def client_options(self) -> dict[str, Any]:
        """Check the settings, and return them as kafka-python's options.

        They are not checked on loading, so that commands with no use for Kafka still run.
        """
        if not self.kafka_servers:
            raise InputError(
                "no Kafka server is set: set CALLPRINT_KAFKA_SERVERS, or run `callprint stack up`"
            )
        return {
            "bootstrap_servers": [server.strip() for server in self.kafka_servers.split(",")],
            "client_id": "callprint",
            "bootstrap_timeout_ms": 8000,
            "reconnect_backoff_max_ms": 2000,
            "security_protocol": self.kafka_protocol,
            **self._sasl_options(),
            **self._tls_options(),
        }

    def _sasl_options(self) -> dict[str, Any]:
        if not self.sasl:
            self._refuse_unused(_SASL_ONLY + _OAUTH_ONLY, "SASL_SSL")
            if self.kafka_mechanism == "GSSAPI":
                self._refuse_unused(("kafka_mechanism",), "SASL_SSL")
            return {}
        options: dict[str, Any] = {"sasl_mechanism": self.kafka_mechanism}
        if self.kafka_mechanism == "OAUTHBEARER":
            return options | {"sasl_oauth_token_provider": self._token_provider()}
        self._refuse_unused(_OAUTH_ONLY, "OAUTHBEARER", "kafka_mechanism")
        if self.kafka_mechanism == "GSSAPI":
            if self.kafka_user or self.kafka_password:
                raise InputError(
                    "Kerberos takes no kafka_user or kafka_password: name a keytab in "
                    "KRB5_CLIENT_KTNAME, or run kinit"
                )
            if not find_spec("gssapi"):
                raise InputError("Kerberos needs an extra: pip install 'callprint[kerberos]'")
            return options | {"sasl_kerberos_service_name": self.kafka_service}
        user, password = self._login(self.kafka_protocol)
        return options | {"sasl_plain_username": user, "sasl_plain_password": password}

    def _token_provider(self) -> object:
        from callprint_ingest.kafka.tokens import Provider, TokenFile, issuer

        if self.kafka_token_file and not self.kafka_token_url:
            return Provider(TokenFile(self.kafka_token_file), self.kafka_extensions)
        if self.kafka_token_url and not self.kafka_token_file:
            client, secret = self._login("kafka_token_url")
            source = issuer(self.kafka_token_url, client, secret, self.kafka_scope)
            return Provider(source, self.kafka_extensions)
        raise InputError("OAUTHBEARER needs kafka_token_url or kafka_token_file, and not both")

    def _login(self, needed_by: str) -> tuple[str, str]:
        if not (self.kafka_user and self.kafka_password):
            raise InputError(
                f"{needed_by} needs CALLPRINT_KAFKA_USER, and "
                "CALLPRINT_KAFKA_PASSWORD or CALLPRINT_KAFKA_PASSWORD_FILE"
            )
        return self.kafka_user, self.kafka_password.get_secret_value()

    def _tls_options(self) -> dict[str, Any]:
        if not self.tls:
            self._refuse_unused(_TLS_ONLY, "SSL or SASL_SSL")
            return {}
        try:
            context = ssl.create_default_context(cafile=self.kafka_ca_file)
        except OSError as error:
            why = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error
            raise InputError(f"cannot use kafka_ca_file {self.kafka_ca_file}: {why}") from None
        if self.kafka_cert_file:
            self._present_certificate(context)
        elif self.kafka_key_file:
            raise InputError("kafka_key_file needs kafka_cert_file")
        return {"ssl_context": context}

    def _present_certificate(self, context: ssl.SSLContext) -> None:
        certificate, key = str(self.kafka_cert_file), self.kafka_key_file
        # With no password at all, OpenSSL would ask for one at the terminal.
        password = self.kafka_key_password.get_secret_value() if self.kafka_key_password else ""
        try:
            context.load_cert_chain(certificate, key, password)
        except (OSError, ValueError) as error:
            why = str(error)
            if "KEY_VALUES_MISMATCH" in why:
                why = "the key is another certificate's"
            elif isinstance(error, ssl.SSLError):
                why = "both must be PEM, and an encrypted key needs its kafka_key_password"
            raise InputError(
                f"cannot use the certificate {certificate} with the key {key or 'in it'}: {why}"
            ) from None

    def _refuse_unused(
        self, names: tuple[str, ...], wanted: str, of: str = "kafka_protocol"
    ) -> None:
        """Refuse settings that would have no effect, as their user believes the link secure."""
        for name in names:
            if getattr(self, name):
                raise InputError(
                    f"{name} is set, but {of} is {getattr(self, of)}: make it {wanted}"
                )
