"""The records as they arrive. These models fix their shape, and `rules` judges their values."""

from functools import lru_cache
from typing import Annotated, Any, get_args

from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    ConfigDict,
    Field,
    WithJsonSchema,
    create_model,
)

from callprint_detector.records.lines import Kind

# Avro's JSON wraps a union's value in an object, under the name of its type.
AVRO_TYPES = ("string", "int", "long", "float", "double", "boolean", "bytes", "map")
Id = Annotated[
    str | int | float,
    Field(union_mode="left_to_right"),
    WithJsonSchema({"type": ["string", "integer"]}),
]
# An optional field may be anything: what cannot be read is left empty.
Detail = Annotated[Any, WithJsonSchema({"type": ["string", "integer", "null"]})]
Amount = Annotated[Any, WithJsonSchema({"type": ["number", "string", "null"]})]
Time = Annotated[
    str | int | float,
    Field(
        union_mode="left_to_right",
        description="ISO 8601, or seconds since 1970",
        examples=["2025-04-01T09:30:00Z"],
    ),
]
Identifiers = Annotated[
    Any,
    WithJsonSchema({"type": ["object", "null"], "additionalProperties": {"type": "string"}}),
    Field(description="The customer's, by kind, such as email. Only keyed hashes are stored"),
]


class CallRecord(BaseModel):
    """One call, answered or not. Unknown fields are ignored."""

    model_config = ConfigDict(strict=True)

    caller: Id | None = Field(description="The calling number; null if withheld")
    callee: Id | None = Field(description="The called number; null if unknown")
    start: Time
    duration: Amount = Field(default=None, description="Seconds")
    source: Detail = Field(default=None, description="The switch or feed")
    caller_device: Detail = Field(default=None, description="The caller's IMEI, raw or hashed")
    callee_device: Detail = Field(default=None, description="The callee's, likewise")


class _BillingRow(BaseModel):
    """What a line event and a row of a billing table may both say of a line."""

    model_config = ConfigDict(strict=True)

    number: Id = Field(description="The line's number")
    reason: Detail = Field(default=None, description="Why the line was cut")
    account: Detail = Field(default=None, description="The customer")
    segment: Detail = Field(default=None, description="The kind of line, such as m2m")
    region: Detail = Field(default=None, description="Where the line is, as a label of your own")
    name: Detail = Field(default=None, description="The customer's name, raw or hashed")
    address: Detail = Field(default=None, description="The address, raw or hashed")
    device: Detail = Field(default=None, description="The handset's id, raw or hashed")
    debt: Amount = Field(
        default=None, description="What the line owes, as a decimal. The latest stands"
    )
    identifiers: Identifiers = None
    dealer: Detail = Field(default=None, description="The shop or agent that sold the line")


class LineRecord(_BillingRow):
    """One event in the life of a line. Unknown fields are ignored."""

    event: Id = Field(description="What happened", json_schema_extra={"enum": [*get_args(Kind)]})
    time: Time
    void: bool | int | str | None = Field(
        default=None, description="True cancels the same event, sent in error"
    )
    other: Detail = Field(
        default=None,
        description="The other line's number: for `related` and `unrelated`, or a change of number",
    )


class SnapshotRecord(_BillingRow):
    """One subscriber's row in a billing table. Unknown fields are ignored."""

    activated: Time | None
    status: Id = Field(description="active, suspended, disconnected, or a code that is mapped")
    status_time: Time | None = None


class TenureRecord(_BillingRow):
    """One line's row in a table with no status, such as a blacklist."""

    activated: Time | None = None
    cut: Time | None = Field(description="When it was disconnected; null if it is in service")


@lru_cache(maxsize=64)
def mapped(record: type[BaseModel], columns: tuple[tuple[str, str], ...]) -> type[BaseModel]:
    """Make a model like `record` that finds its fields at other keys or dotted paths.

    `columns` pairs fields with those paths. Each field is still found under its own name too.
    """
    if not columns:
        return record
    known, paths = record.model_fields, dict(columns)
    fields: dict[str, Any] = {}
    for name, path in paths.items():
        choices = _spellings(path)
        # Were a canonical name tried first, a canonical message would be misread.
        choices.insert(0 if path in known else len(choices), name)
        alias = AliasChoices(*choices)
        if name in known and known[name].is_required():
            fields[name] = (known[name].annotation, Field(validation_alias=alias))
        else:
            kind = known[name].annotation if name in known else Any
            fields[name] = (kind, Field(default=None, validation_alias=alias))
    for name in set(paths.values()) & (known.keys() - paths.keys()):
        if not known[name].is_required():
            # Its key is another field's. No JSON key can be a lone position.
            fields[name] = (None, Field(default=None, validation_alias=AliasPath(name, 0, 0)))
    return create_model(record.__name__, __base__=record, **fields)


def _spellings(path: str) -> list[str | AliasPath]:
    """List the aliases that a dotted path may mean.

    A dot may be part of the key, and a list of one may be written as its only item.
    """
    first, *rest = path.split(".")
    if not rest:
        return [path]
    steps = [int(step) if step.removeprefix("-").isdecimal() else step for step in rest]
    keys = [step for step in steps if isinstance(step, str)]
    around = _spellings(path.rpartition(".")[0]) if rest[-1] in AVRO_TYPES else []
    return [path, AliasPath(first, *steps), AliasPath(first, *keys), *around]
