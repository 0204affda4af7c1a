"""Decodes Avro records to JSON's kinds of value, by schemas from a Confluent-style registry."""

import json
from collections.abc import Iterable
from datetime import date, time
from decimal import Decimal
from http import HTTPStatus
from io import BytesIO
from typing import Any, Self
from urllib.parse import quote
from uuid import UUID

import fastavro
from fastavro.schema import SchemaParseException, UnknownType
from pydantic import BaseModel, ConfigDict, Field, FilePath, SecretStr, model_validator

from callprint_detector.errors import InputError, Outage
from callprint_ingest.parsing.batches import BadValue
from callprint_ingest.parsing.money import unmistakable

# The registry's clients name a record's schema before it, or in this header: by a zero byte and a
# four-byte id, or by a one and a GUID.
SCHEMA_HEADER = "__value_schema_id"
_FRAMES = {b"\0": 5, b"\1": 17}
_TIMEOUT_SECONDS = 10
# The registry's own codes for no such subject, version and schema.
_NOT_FOUND = (40401, 40402, 40403)
_INVALID = (LookupError, RecursionError, SchemaParseException, TypeError, UnknownType, ValueError)
_REFUSALS = (400, 403, 404, 422)


def split_frame(message: bytes) -> tuple[bytes, bytes]:
    """Split a message into the bytes that name its schema, which may be none, and the rest."""
    size = _FRAMES.get(message[:1], 0)
    return (message[:size], message[size:]) if len(message) > size else (b"", message)


def header_frame(headers: Iterable[tuple[str, bytes | None]]) -> bytes:
    """Give the bytes that name a message's schema in its headers, or none if no header does."""
    named = dict(headers).get(SCHEMA_HEADER) or b""
    return split_frame(named + b" ")[0]


class RegistrySettings(BaseModel):
    """Where the schema registry is, and how to be let in."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    schema_registry: str | None = Field(
        None, pattern=r"^https?://[^\s/]", description="The registry's URL, to read Avro messages."
    )
    schema_registry_user: str | None = Field(None, description="Its user, or API key.")
    schema_registry_password: SecretStr | None = Field(None, description="That user's password.")
    schema_registry_ca_file: FilePath | None = Field(
        None, description="PEM file of the authority that signed the registry's certificate."
    )
    schema_registry_cert_file: FilePath | None = Field(
        None, description="PEM file of callprint's own certificate and key, for mutual TLS."
    )

    @model_validator(mode="after")
    def _credentials_apart(self) -> Self:
        if "@" in (self.schema_registry or ""):
            raise ValueError(
                "schema_registry is logged, so it may have no password; set schema_registry_user "
                "and schema_registry_password"
            )
        if (self.schema_registry_user is None) != (self.schema_registry_password is None):
            raise ValueError("schema_registry_user and schema_registry_password go together")
        return self


class Registry:
    """Reads each message by its writer's schema, so fields may be added, dropped and moved."""

    def __init__(self, settings: RegistrySettings) -> None:
        self._settings, self._url = settings, (settings.schema_registry or "").rstrip("/")
        self._name = f"the schema registry at {self._url}"
        self._schemas: dict[bytes, Any] = {}
        self._unusable: dict[bytes, str] = {}

    def record(self, frame: bytes, rest: bytes) -> Any:
        """Decode the record in a framed message. It blocks to fetch a schema that it has not seen.

        Raises `BadValue` if the message is at fault, `Outage` if the registry does not answer, and
        `InputError` if it refuses the credentials.
        """
        schema, body = self._schema(frame), BytesIO(rest)
        try:
            record = fastavro.schemaless_reader(body, schema, None)
        except (ArithmeticError, EOFError, LookupError, MemoryError, RecursionError, ValueError):
            raise BadValue("avro", "the record does not fit its Avro schema") from None
        if body.read(1):
            raise BadValue("avro", "the record is longer than its Avro schema allows")
        return as_json(record, schema)

    def ask_again(self) -> None:
        """Forget which ids had no schema: they may have been registered since."""
        self._unusable.clear()

    def _schema(self, frame: bytes) -> Any:
        if frame in self._schemas:
            return self._schemas[frame]
        name = UUID(bytes=frame[1:]) if frame[0] else int.from_bytes(frame[1:], signed=True)
        if frame not in self._unusable:
            # No registry gives a negative id, and they differ in how they refuse one.
            negative = isinstance(name, int) and name < 0
            path = f"schemas/{'guids' if frame[0] else 'ids'}/{name}"
            found = None if negative else self._get(path)
            if found is None:
                self._unusable[frame] = "is not in the registry, or not open to this user"
            elif (kind := found.get("schemaType", "AVRO")) != "AVRO":
                self._unusable[frame] = f"is {kind}; publish Avro or JSON"
            else:
                try:
                    return self._schemas.setdefault(frame, self._parsed(found, {}))
                except _INVALID:
                    self._unusable[frame] = "is not valid Avro, or refers to a schema that is gone"
        raise BadValue("avro", f"the record's schema, {name}, {self._unusable[frame]}")

    def _parsed(self, found: dict[str, Any], named: dict[str, Any]) -> Any:
        for other in found.get("references") or ():
            if other["name"] not in named:
                path = f"subjects/{quote(other['subject'], safe='')}/versions/{other['version']}"
                self._parsed(self._get(f"{path}?deleted=true") or {}, named)
        return fastavro.parse_schema(json.loads(found["schema"]), named)

    def _get(self, path: str) -> dict[str, Any] | None:
        """Fetch from the registry. Returns None if it is working, and has no such schema for us."""
        status, body = self._ask(path)
        if status == HTTPStatus.OK and "schema" in body:
            return body
        if body.get("error_code") in _NOT_FOUND:
            return None
        if status in _REFUSALS:
            # A wrong address or login gets the same answer. An ordinary question tells them apart.
            status, body = self._ask("schemas/ids/1")
            if "schema" in body or body.get("error_code") in _NOT_FOUND:
                return None
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise InputError(
                f"{self._name} refuses us; check schema_registry_user and its password"
            )
        raise Outage(f"{self._name} gives no schema, but status {status}")

    def _ask(self, path: str) -> tuple[int, dict[str, Any]]:
        # Few deployments have a registry, and every command would wait for this import.
        import requests

        settings = self._settings
        user, password = settings.schema_registry_user, settings.schema_registry_password
        authority, own = settings.schema_registry_ca_file, settings.schema_registry_cert_file
        # Given as text, they would have to be Latin-1.
        login = (user.encode(), password.get_secret_value().encode()) if user and password else None
        try:
            answer = requests.get(
                f"{self._url}/{path}",
                auth=requests.auth.HTTPBasicAuth(*login) if login else None,
                verify=str(authority) if authority else True,
                cert=str(own) if own else None,
                timeout=_TIMEOUT_SECONDS,
            )
        except requests.RequestException as error:
            tls = isinstance(error, requests.exceptions.SSLError)
            cause = "TLS failed; check schema_registry_ca_file" if tls else type(error).__name__
            raise Outage(f"cannot reach {self._name}: {cause}") from None
        try:
            return answer.status_code, dict(answer.json())
        except (TypeError, ValueError):
            return answer.status_code, {}


def as_json(record: Any, schema: Any) -> Any:
    """Convert a decoded Avro value to what JSON would have given.

    Logical types become text, and a renamed field answers to its aliases too.
    """
    record = _plain(record)
    if isinstance(schema, dict) and isinstance(record, dict):
        for field in schema.get("fields", ()):
            for alias in field.get("aliases", ()):
                record.setdefault(alias, record[field["name"]])
    return record


def _plain(value: Any) -> Any:
    if value is None or type(value) in (str, int):
        return value
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_plain(inner) for inner in value]
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return unmistakable(f"{value:f}")
    return str(value) if isinstance(value, UUID) else value
