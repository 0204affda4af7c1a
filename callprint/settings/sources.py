"""Settings: flags, then CALLPRINT_* variables, then callprint.toml, then the defaults.

Every setting is a field of one of the groups' models, and has the same name in all three.
"""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self, TypeVar, get_args, get_origin, get_type_hints

from pydantic import BaseModel, SecretStr, ValidationError
from pydantic.fields import FieldInfo

from callprint.settings.console import ConsoleSettings
from callprint.settings.inference import Inference
from callprint.settings.retention import RetentionSettings
from callprint.settings.service import ServiceSettings
from callprint_cypher.settings import Neo4jSettings
from callprint_detector.errors import InputError
from callprint_detector.method import Method
from callprint_ingest.kafka_settings import KafkaSettings
from callprint_ingest.parsing.avro import RegistrySettings
from callprint_ingest.parsing.dial_plan import DialPlan
from callprint_ingest.parsing.reading import Reading

_Model = TypeVar("_Model", bound=BaseModel)
PREFIX = "CALLPRINT_"
DEFAULT_FILE = Path("callprint.toml")
_NOT_SETTINGS = ("home", "config")
# `from` is a keyword, so the field has another name.
_OUTER_NAMES = {"preset": "from"}


@dataclass(frozen=True)
class Settings:
    """Every setting of a deployment, by group."""

    method: Method = field(default_factory=Method)
    reading: Reading = field(default_factory=Reading)
    inference: Inference = field(default_factory=Inference)
    service: ServiceSettings = field(default_factory=ServiceSettings)
    kafka: KafkaSettings = field(default_factory=KafkaSettings)
    registry: RegistrySettings = field(default_factory=RegistrySettings)
    neo4j: Neo4jSettings = field(default_factory=Neo4jSettings)
    console: ConsoleSettings = field(default_factory=ConsoleSettings)
    retention: RetentionSettings = field(default_factory=RetentionSettings)

    @classmethod
    def load(
        cls,
        flags: Mapping[str, object] = {},
        file: Path | None = None,
        environment: Mapping[str, str] = os.environ,
    ) -> Self:
        """Read the settings from all three sources.

        Raises InputError, naming the flag, variable or key, for a wrong or unknown setting.
        """
        if file is None and (named := environment.get(f"{PREFIX}CONFIG")):
            file = Path(named)
        given = {
            **_from_file(file),
            **_from_variables(environment),
            **{name: _Given(value, flag_of(name)) for name, value in flags.items()},
        }
        groups: dict[str, Any] = {name: _build(model, given) for name, model in GROUPS.items()}
        # An error about a column then says where its name was set, if not on the command line.
        unseen = {name: given[name].origin for name in given.keys() - flags if "columns" in name}
        groups["reading"] = groups["reading"].with_origins(unseen)
        method, plan = groups["method"], groups["reading"].dial_plan()
        if ignore := tuple(_ignore_entry(entry, plan) for entry in method.ignore):
            groups["method"] = Method(**method.model_dump(exclude_unset=True) | {"ignore": ignore})
        return cls(**groups)

    def with_key(self, key: str) -> Self:
        """Return a copy of these settings with this key for identifiers."""
        return replace(
            self, reading=self.reading.model_copy(update={"identifier_key": SecretStr(key)})
        )

    def with_servers(self, variables: Mapping[str, str]) -> Self:
        """Return a copy of these settings, pointed at the servers that a stack's variables name."""
        local = Settings(
            **{name: _build(model, _from_variables(variables)) for name, model in GROUPS.items()}
        )
        kept = self.kafka.model_dump(
            include={"topic_prefix", "partitions", "trim_after", "kafka_options"}
        )
        threads = {"scoring_threads": self.neo4j.scoring_threads}
        return replace(
            self,
            kafka=local.kafka.model_copy(update=kept),
            neo4j=local.neo4j.model_copy(update=threads),
        )


GROUPS: Mapping[str, type[Any]] = {
    f.name: get_type_hints(Settings)[f.name] for f in fields(Settings)
}
TITLES = {
    "method": "Method",
    "reading": "Reading records",
    "inference": "Inferring lines",
    "service": "Time and service",
    "kafka": "Kafka",
    "registry": "Schema registry",
    "neo4j": "Neo4j",
    "console": "Console",
    "retention": "Retention",
}


def outer_name(name: str) -> str:
    """Give a field's name as files, variables and flags write it."""
    return _OUTER_NAMES.get(name, name)


def flag_of(name: str) -> str:
    """Give a field's flag, such as --hub-limit."""
    return "--" + outer_name(name).replace("_", "-")


def is_secret(info: FieldInfo) -> bool:
    """Tell whether a setting is a secret.

    A secret has no flag, which others on the machine could read, but it may come from a file.
    """
    return SecretStr in get_args(info.annotation)


@dataclass(frozen=True)
class _Given:
    """A setting's value, and where it came from, for an error to name."""

    value: object
    origin: str


_FIELDS = {name: info for model in GROUPS.values() for name, info in model.model_fields.items()}
_KEYS = {outer_name(name): name for name in _FIELDS} | {
    f"{name}_file": name for name, info in _FIELDS.items() if is_secret(info)
}


def _from_file(file: Path | None) -> dict[str, _Given]:
    if file is None and not DEFAULT_FILE.exists():
        return {}
    file = file or DEFAULT_FILE
    try:
        table = tomllib.loads(file.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{file}: {getattr(error, 'strerror', None) or error}") from None
    return dict(
        _named(key.replace("-", "_"), value, f"{key} in {file}") for key, value in table.items()
    )


def _from_variables(environment: Mapping[str, str]) -> dict[str, _Given]:
    ours = (
        (name.removeprefix(PREFIX).lower(), name) for name in environment if name.startswith(PREFIX)
    )
    return dict(
        _named(key, environment[name], name)
        for key, name in sorted(ours)
        if key not in _NOT_SETTINGS and environment[name]
    )


def _named(key: str, value: object, origin: str) -> tuple[str, _Given]:
    """Find the field that a key sets. For a secret's `_file` key, read the value from the file."""
    if key not in _KEYS and key in GROUPS and isinstance(value, dict):
        raise InputError(f"{origin} is not a setting: write settings with no [{key}] above them")
    if key not in _KEYS:
        hint = "".join(f"; did you mean {near}?" for near in get_close_matches(key, _KEYS, 1))
        raise InputError(f"{origin} is not a setting{hint}")
    name = _KEYS[key]
    if key == f"{name}_file":
        try:
            value = Path(str(value)).read_text("utf-8-sig").rstrip("\r\n")
        except (OSError, UnicodeError) as error:
            raise InputError(f"{origin}: cannot read {value} ({type(error).__name__})") from None
    return name, _Given(value, origin)


def model_from_flags(model: type[_Model], flags: Mapping[str, object]) -> _Model:
    """Build a model from flags alone, as for settings that belong to just one command."""
    return _build(model, {name: _Given(value, flag_of(name)) for name, value in flags.items()})


def _build(model: type[_Model], given: Mapping[str, _Given]) -> _Model:
    known = model.model_fields
    values = {name: _parsed(known[name], given[name]) for name in known if name in given}
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InputError(_complaint(error, known, given)) from None


def _parsed(info: FieldInfo, given: _Given) -> object:
    """Split the text of a flag or a variable, if its field is a list (`a,b`) or a table (`a=b`)."""
    shape = get_origin(info.annotation)
    if not isinstance(given.value, str) or shape not in (tuple, dict):
        return given.value
    items = [item.strip() for item in given.value.split(",") if item.strip()]
    if shape is tuple:
        return items
    if not all("=" in item for item in items):
        raise InputError(f"{given.origin}: write NAME=VALUE,NAME=VALUE, as in {_example(info)}")
    return {key.strip(): value.strip() for key, value in (item.split("=", 1) for item in items)}


def _complaint(
    error: ValidationError, known: Mapping[str, FieldInfo], given: Mapping[str, _Given]
) -> str:
    """Word the first fault, with where it was set. Its value is left out, as it may be a secret."""
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ")
    name = str(problem["loc"][0]) if problem["loc"] else ""
    if name not in given:
        return f"settings: {message}"
    if problem["type"].endswith(("_type", "_parsing")) and (example := _example(known[name])):
        if isinstance(given[name].value, str):
            message += f", as in {example}"
        else:
            shown = as_toml(known[name].default or _parsed(known[name], _Given(example, "")))
            message = f"it has the wrong shape; write it as {outer_name(name)} = {shown}"
    return f"{given[name].origin}: {message}"


def _example(info: FieldInfo) -> str:
    """Give an example value as a flag takes it: the one in the description, or else the default."""
    if found := re.search(r"(?:: |such as )(\S+?)(?:, or .*|\.)$", info.description or ""):
        return found[1]
    if isinstance(info.default, tuple):
        return ",".join(map(str, info.default)) or "A,B"
    if isinstance(info.default, dict):
        return "A=B,C=D"
    return "" if info.is_required() or info.default is None else str(info.default)


def as_toml(value: object) -> str:
    """Write a setting's value as a settings file has it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_toml(k)} = {as_toml(one)}" for k, one in value.items()) + "}"
    return json.dumps("" if value is None else value, ensure_ascii=False)


def _ignore_entry(entry: str, plan: DialPlan) -> str:
    """Spell a number or a prefix as the records' numbers are spelt."""
    if entry.endswith("*"):
        return "".join(entry.split()) if entry.startswith("+") else entry
    return plan.number(entry) or entry
