"""Where Kafka is, and how to be let in."""

import ssl
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FilePath, SecretStr

from detector.errors import InputError

_TLS_ONLY = ("kafka_ca_file", "kafka_cert_file", "kafka_key_file", "kafka_key_password")
_SASL_ONLY = ("kafka_user", "kafka_password")


class KafkaSettings(BaseModel):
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
        None, ge=1, description="Copies of each topic that is created; else the brokers' default."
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
        None, description="PEM file of that certificate's key, unless one file holds both."
    )
    kafka_key_password: SecretStr | None = Field(
        None, description="The key's password, if it is encrypted."
    )
    kafka_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = Field(
        "PLAIN", description="The SASL mechanism."
    )
    kafka_user: str | None = Field(None, description="The SASL user.")
    kafka_password: SecretStr | None = Field(None, description="The SASL user's password.")

    @property
    def tls(self) -> bool:
        return self.kafka_protocol.endswith("SSL")

    @property
    def sasl(self) -> bool:
        return self.kafka_protocol.startswith("SASL")

    def topic(self, kind: str) -> str:
        return f"{self.topic_prefix}.{kind}"

    def client_options(self) -> dict[str, Any]:
        """Checked here and not on loading, so that commands with no use for them still run."""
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
            self._refuse_unused(_SASL_ONLY, "SASL_SSL")
            return {}
        if not (self.kafka_user and self.kafka_password):
            raise InputError(
                f"{self.kafka_protocol} needs CALLPRINT_KAFKA_USER, and "
                "CALLPRINT_KAFKA_PASSWORD or CALLPRINT_KAFKA_PASSWORD_FILE"
            )
        return {
            "sasl_mechanism": self.kafka_mechanism,
            "sasl_plain_username": self.kafka_user,
            "sasl_plain_password": self.kafka_password.get_secret_value(),
        }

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

    def _refuse_unused(self, names: tuple[str, ...], wanted: str) -> None:
        """Whoever sets one believes that the connection is secured."""
        for name in names:
            if getattr(self, name):
                raise InputError(
                    f"{name} is set, but kafka_protocol is {self.kafka_protocol}: make it {wanted}"
                )
