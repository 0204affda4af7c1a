"""The settings that say how records are read, from files and from Kafka alike."""

import re
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import PurePath
from typing import Any, Literal, Self

import phonenumbers
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveInt,
    PrivateAttr,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from callprint_detector.errors import InputError
from callprint_ingest.parsing.columns import (
    CALL_FIELDS,
    LINE_FIELDS,
    SNAPSHOT_FIELDS,
    Fields,
    RowFilter,
)
from callprint_ingest.parsing.dates import DateOrder
from callprint_ingest.parsing.dial_plan import DialPlan
from callprint_ingest.parsing.identifier_rules import Rule
from callprint_ingest.parsing.identifiers import IDENTIFIER, MOST_KINDS, kind_of
from callprint_ingest.parsing.presets import PRESETS, PresetName
from callprint_ingest.parsing.records import CallRecord, LineRecord, SnapshotRecord, TenureRecord
from callprint_ingest.parsing.snapshots import EVENTS, STATUSES, meaning_of
from callprint_ingest.parsing.times import check_format
from callprint_ingest.parsing.zones import zone_named

RecordKind = Literal["calls", "lines", "snapshot", "tenures"]
Check = Literal[
    "account",
    "dates",
    "fields",
    "layout",
    "reasons",
    "refused",
    "snapshot",
    "spelling",
    "unseen",
    "words",
]
# Under such a name, a date is no sign that a line has ended.
OF_STATUS = re.compile("stat|chang|updat|modif|since|effect", re.IGNORECASE)
_FOR_ALL_FILES = {"accept_input", "files", "identifier_key", "identifier_rules"}


class Reading(BaseModel):
    """How an operator's records are written. The defaults read callprint's own form."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    preset: PresetName | None = Field(
        default=None, description="The switch or tool that wrote the calls."
    )
    columns: dict[str, str] = Field(
        default={},
        description="Each call field's column name, position or JSON path: caller=A,callee=B.",
    )
    line_columns: dict[str, str] = Field(
        default={},
        description="The same, for line events. A plus joins columns: name=FIRST+LAST.",
    )
    snapshot_columns: dict[str, str] = Field(
        default={}, description="The same, for a billing snapshot: activated=ACT_DATE."
    )
    identifiers: tuple[str, ...] = Field(
        default=(), description="The columns that identify a customer: email,id_document=DOC_NO."
    )
    identifier_rules: dict[str, Rule] = Field(
        default={},
        description="The rule for a kind whose name gives none: login=email,cpr=document.",
    )
    identifier_key: SecretStr | None = Field(
        default=None,
        min_length=32,
        description="Hashes identifiers. Keep it safe, and apart from the store and its backups.",
    )
    statuses: dict[str, str] = Field(
        default={},
        description="What a snapshot's status codes mean: A=active,NP=suspended:nonpayment.",
    )
    events: dict[str, str] = Field(
        default={},
        description="What line events' own words mean: NEW=connected,NP=suspended:nonpayment.",
    )
    placeholders: tuple[str, ...] = Field(
        default=(), description="Your own values for no account, handset, dealer or identifier."
    )
    account_digits: int = Field(
        default=0, ge=0, le=64, description="Shorter accounts of digits get zeros before them."
    )
    decimal_mark: Literal[".", ","] | None = Field(
        default=None, description="Decides whether a debt of 1,200 or 1.200 is in thousands."
    )
    directions: dict[str, Literal["in", "out"]] = Field(
        default={}, description="What the codes of a call's direction mean: 1=in,2=out."
    )
    where: dict[str, str] = Field(
        default={}, description="The only rows that are calls: type=voice|sms, or type!=data."
    )
    delimiter: str | None = Field(
        default=None, min_length=1, description="What parts the fields, if it is unusual."
    )
    widths: tuple[PositiveInt, ...] = Field(
        default=(), description="The widths of the calls' columns, if nothing parts them."
    )
    time_format: str | None = Field(
        default=None,
        description="Calls' times: a strftime pattern, epoch, epoch-ms, epoch-us, epoch-days or "
        "spreadsheet.",
    )
    line_time_format: str | None = Field(
        default=None, description="Line events' times, in the same terms as --time-format."
    )
    date_order: DateOrder | None = Field(
        default=None, description="Whether 01/04/25 begins with the day, the month or the year."
    )
    zone: str = Field(
        default="UTC", description="The zone of times with no offset, such as Europe/Rome."
    )
    region: str | None = Field(
        default=None, description="The country of numbers in national form, such as IT."
    )
    rewrite: dict[str, str] = Field(
        default={},
        description="Dial-plan rules. 91XXXXXXXXXX=+1 drops 91, keeps ten digits and adds +1.",
    )
    encoding: str = Field(
        default="utf-8-sig", description="The files' text encoding, such as cp1252 or utf-16."
    )
    call_encoding: str | None = Field(default=None, description="That of the calls, if it differs.")
    line_encoding: str | None = Field(default=None, description="That of the lines, if it differs.")
    accept_input: tuple[Check, ...] = Field(
        default=(), description="The checks of input whose serious findings are to stop nothing."
    )
    files: dict[str, dict[str, Any]] = Field(
        default={},
        description="Settings for the files that fit a pattern: mt*:columns.callee_device=IMEI.",
    )
    # Where a mapping was set, for errors to name.
    _origins: dict[str, str] = PrivateAttr(default={})

    def with_origins(self, origins: dict[str, str]) -> Self:
        """Return a copy whose errors say where these settings came from."""
        copy = self.model_copy()
        copy._origins = self._origins | origins
        return copy

    def for_file(self, path: str) -> "Reading":
        """Give the settings for one file, with those of each pattern in `files` that fits it."""
        reading = self
        for pattern, own in self.files.items():
            if fnmatch(PurePath(path).name, pattern) or fnmatch(f"/{path}", f"*/{pattern}"):
                checked = Reading(**own)
                changes = {name: getattr(checked, name) for name in own}
                for name, value in changes.items():
                    if isinstance(value, dict):
                        changes[name] = getattr(reading, name) | value
                origins = dict.fromkeys(own, f"files, for {pattern!r}")
                reading = reading.model_copy(update=changes).with_origins(origins)
        return reading

    def fields(self, kind: RecordKind) -> Fields:
        """Give the fields to look for in an input of this kind, and where they are mapped."""
        if kind != "calls":
            return self._line_fields(kind)
        preset = PRESETS[self.preset]
        filters = (
            RowFilter(
                column.removesuffix("!"),
                frozenset(value.strip().casefold() for value in values.split("|")),
                negated=column.endswith("!"),
            )
            for column, values in self.where.items()
        )
        parties = ("callee",) if preset.caller_is_file_name else ("caller", "callee")
        return Fields(
            record=CallRecord,
            noun=kind,
            flag="--columns",
            times=("start",),
            required=(*parties, "start"),
            mapping={**preset.columns, **self.columns},
            usual=preset.usual,
            filters=tuple(filters),
            is_preset=self.preset is not None,
            takes_clock=_has_hours(self.time_format),
            origin=self._origins.get("columns"),
        )

    @property
    def identifier_columns(self) -> dict[str, str]:
        """The column of each kind of identifier."""
        entries = (entry.partition("=") for entry in self.identifiers)
        return {kind_of(kind) or "": (column or kind).strip() for kind, _, column in entries}

    def _line_fields(self, kind: RecordKind) -> Fields:
        table = dict(self.snapshot_columns)
        if kind == "lines":
            fields = Fields(
                record=LineRecord,
                noun=kind,
                flag="--line-columns",
                times=("time",),
                required=("number", "event", "time"),
                mapping=self.line_columns,
            )
        elif kind == "snapshot":
            table.pop("cut", None)
            fields = Fields(
                record=SnapshotRecord,
                noun=kind,
                flag="--snapshot-columns",
                times=("activated", "status_time"),
                required=("number", "status", "activated", "status_time"),
                mapping=table,
            )
        else:
            if (ended := table.pop("status_time", None)) and not OF_STATUS.search(ended):
                table.setdefault("cut", ended)
            fields = Fields(
                record=TenureRecord,
                noun=kind,
                flag="--snapshot-columns",
                times=("cut", "activated"),
                required=("number", "cut"),
                mapping=table,
            )
        # One file may have an identifier that the next lacks.
        columns = {IDENTIFIER + kind: at for kind, at in self.identifier_columns.items()}
        places = {name: at for name, at in columns.items() if at.isdecimal()}
        return replace(
            fields,
            mapping={**fields.mapping, **places},
            usual={name: (at,) for name, at in columns.items()},
            takes_clock=_has_hours(self.line_time_format),
            origin=self._origins.get("line_columns" if kind == "lines" else "snapshot_columns"),
        )

    def dial_plan(self) -> DialPlan:
        """Give the rules by which numbers are spelt under these settings."""
        return DialPlan(self.region, self.rewrite)

    def typed_number(self, text: str) -> str:
        """Spell a number that a user typed as the records' are spelt, or raise `InputError`."""
        number = self.dial_plan().number(text)
        if number is None:
            raise InputError(f"{text!r} is empty or withheld, and names nobody")
        return number

    @field_validator("columns", "line_columns", "snapshot_columns", "where", mode="before")
    @classmethod
    def _numbers_as_text(cls, columns: object) -> object:
        if not isinstance(columns, dict):
            return columns
        return {name: str(at) if isinstance(at, int) else at for name, at in columns.items()}

    @field_validator("columns", "line_columns", "snapshot_columns")
    @classmethod
    def _known_fields(cls, columns: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        known = {"columns": CALL_FIELDS, "line_columns": LINE_FIELDS}.get(
            info.field_name or "", SNAPSHOT_FIELDS
        )
        for name, column in columns.items():
            if name not in known:
                raise ValueError(f"{name!r} is no field; write FIELD=COLUMN for {', '.join(known)}")
            if not column.strip("0"):
                raise ValueError(f"{name} needs a column's name, or its position counted from 1")
        return columns

    @field_validator("files", mode="before")
    @classmethod
    def _nested(cls, given: object) -> object:
        """Unfold a flag's `PATTERN:setting=value` or `PATTERN:setting.key=value` into tables."""
        if not isinstance(given, dict):
            return given
        files: dict[str, Any] = {}
        for key, value in given.items():
            if not isinstance(value, str) or ":" not in key:
                files[key] = value
                continue
            pattern, _, path = key.rpartition(":")
            setting, _, inner = path.partition(".")
            own = files.setdefault(pattern, {})
            own[setting] = own.get(setting, {}) | {inner: value} if inner else value
        return files

    @field_validator("files")
    @classmethod
    def _usable_for_files(cls, files: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        named = {
            pattern: {"preset" if k == "from" else k.replace("-", "_"): v for k, v in own.items()}
            for pattern, own in files.items()
        }
        for pattern, own in named.items():
            for name in own.keys() - (cls.model_fields.keys() - _FOR_ALL_FILES):
                raise ValueError(f"{name} is no setting that can differ by file")
            try:
                Reading(**own)
            except ValidationError as error:
                fault = error.errors()[0]
                cause = fault["msg"].removeprefix("Value error, ")
                raise ValueError(f"{fault['loc'][0]} for {pattern!r}: {cause}") from None
        return named

    @field_validator("identifiers")
    @classmethod
    def _usable_kinds(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        kinds = {kind_of(entry.partition("=")[0]) for entry in entries if not entry.endswith("=")}
        if None in kinds or not len(entries) == len(kinds) <= MOST_KINDS:
            raise ValueError(
                f"write up to {MOST_KINDS} different kinds, each as KIND or KIND=COLUMN, where a "
                "kind is a word such as id_document"
            )
        return entries

    @field_validator("identifier_rules")
    @classmethod
    def _by_kind(cls, rules: dict[str, Rule]) -> dict[str, Rule]:
        return {kind_of(name) or name: rule for name, rule in rules.items()}

    @field_validator("statuses", "events")
    @classmethod
    def _known_meanings(cls, meanings: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        for meaning in meanings.values():
            meaning_of(meaning, EVENTS if info.field_name == "events" else STATUSES)
        return meanings

    @field_validator("rewrite")
    @classmethod
    def _usable_rules(cls, rules: dict[str, str]) -> dict[str, str]:
        DialPlan(None, rules)
        return rules

    @field_validator("time_format", "line_time_format")
    @classmethod
    def _usable_format(cls, pattern: str | None) -> str | None:
        if pattern is not None:
            check_format(pattern)
        return pattern

    @field_validator("zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        zone_named(name)
        return name

    @field_validator("region")
    @classmethod
    def _known_region(cls, region: str | None) -> str | None:
        if region is not None and region.upper() not in phonenumbers.SUPPORTED_REGIONS:
            raise ValueError(f"unknown region {region!r}; use a country code such as GB, IT or US")
        return region and region.upper()

    @field_validator("encoding", "call_encoding", "line_encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError:
            raise ValueError(f"unknown encoding {name!r}; try utf-8, cp1252 or utf-16") from None
        return name


def _has_hours(time_format: str | None) -> bool:
    return time_format is None or bool(re.search("%-?[HIRTXklr]", time_format))
