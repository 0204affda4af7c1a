"""The settings that say how records are read, from files and from Kafka alike."""

import phonenumbers
from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from ingest.parsing.columns import CALL_FIELDS, LINE_FIELDS, Wanted
from ingest.parsing.dates import DateOrder
from ingest.parsing.presets import PRESETS, PresetName
from ingest.parsing.records import CallRecord, LineRecord
from ingest.parsing.times import check_format, zone_named


class Reading(BaseModel):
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
        description="Each line field's column name, position or JSON path: number=MSISDN.",
    )
    time_format: str | None = Field(
        default=None,
        description="Calls' times: a strftime pattern, epoch, epoch-ms, epoch-us or spreadsheet.",
    )
    line_time_format: str | None = Field(
        default=None, description="Line events' times, in the same terms as --time-format."
    )
    date_order: DateOrder | None = Field(
        default=None, description="Whether 01/04/2025 begins with the day or the month."
    )
    zone: str = Field(
        default="UTC", description="The zone of times with no offset, such as Europe/Rome."
    )
    region: str | None = Field(
        default=None, description="The country of numbers in national form, such as IT."
    )
    encoding: str = Field(
        default="utf-8-sig", description="The files' text encoding, such as cp1252 or utf-16."
    )

    def wanted_calls(self) -> Wanted:
        preset = PRESETS[self.preset]
        required = ("caller", "callee", "start")[preset.caller_is_file_name :]
        mapping = {**preset.columns, **self.columns}
        return Wanted(CallRecord, "calls", "--columns", "start", required, mapping, preset.optional)

    def wanted_lines(self) -> Wanted:
        required = ("number", "event", "time")
        return Wanted(LineRecord, "lines", "--line-columns", "time", required, self.line_columns)

    @field_validator("columns", "line_columns", mode="before")
    @classmethod
    def _positions_as_text(cls, columns: object) -> object:
        if not isinstance(columns, dict):
            return columns
        return {name: str(at) if isinstance(at, int) else at for name, at in columns.items()}

    @field_validator("columns", "line_columns")
    @classmethod
    def _known_fields(cls, columns: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        known = CALL_FIELDS if info.field_name == "columns" else LINE_FIELDS
        for name, column in columns.items():
            if name not in known:
                raise ValueError(f"{name!r} is no field; write FIELD=COLUMN for {', '.join(known)}")
            if not column.strip("0"):
                raise ValueError(f"{name} needs a column's name, or its position counted from 1")
        return columns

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

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except LookupError:
            raise ValueError(f"unknown encoding {name!r}; try utf-8, cp1252 or utf-16") from None
        return name
