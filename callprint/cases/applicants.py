"""What a shop says of an applicant, and which of it can be searched. No error quotes a value."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Self

import polars as pl
from msgspec.structs import replace
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from stdnum import imei

from callprint_detector.errors import InputError
from callprint_detector.records.lines import Line
from callprint_detector.scoring.identifiers import HANDSET, NAME_AND_ADDRESS
from callprint_ingest.parsing import values
from callprint_ingest.parsing.batches import FIELD_LIMIT, BadValue
from callprint_ingest.parsing.handsets import handset_ids
from callprint_ingest.parsing.identifiers import MOST_KINDS, hashes_of, kind_of
from callprint_ingest.parsing.reading import Reading
from callprint_ingest.parsing.withheld import is_placeholder

_Text = Annotated[str, Field(max_length=FIELD_LIMIT)]
# An IMEI has 14 to 16 digits. Other ids of handsets, such as ESNs and MEIDs, have 11 or 18.
_NEARLY_AN_IMEI = (12, 13, 17)


class Applicant(BaseModel):
    """What a shop knows. It needs a device, an identifier, or both a name and an address."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, hide_input_in_errors=True)

    device: _Text | None = Field(default=None, repr=False, description="The handset's IMEI or id")
    name: _Text | None = Field(default=None, repr=False)
    address: _Text | None = Field(default=None, repr=False)
    identifiers: dict[str, _Text | None] | None = Field(
        default=None, repr=False, max_length=MOST_KINDS, description="Values by their kind"
    )

    @classmethod
    def of(cls, given: object) -> Self:
        """Validate a decoded JSON body. Raises `InputError`, which names the field at fault."""
        if not isinstance(given, Mapping):
            raise InputError(f"give an object with any of {', '.join(cls.model_fields)}")
        try:
            return cls.model_validate(dict(given))
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(_label, fault["loc"]))
            if fault["type"] == "extra_forbidden":
                known = ", ".join(cls.model_fields)
                raise InputError(f"unknown field {where}: the fields are {known}") from None
            raise InputError(f"{where}: {fault['msg']}") from None

    @property
    def given_identifiers(self) -> dict[str, str]:
        """The identifiers that are not blank, by the names that the shop gave them."""
        return {
            name: text for name, text in (self.identifiers or {}).items() if text and text.strip()
        }

    @property
    def kinds(self) -> set[str]:
        """The kinds of detail that the shop gave to search by."""
        others = {HANDSET: self.device, NAME_AND_ADDRESS: self.name and self.address}
        named = {kind_of(name) or "" for name in self.given_identifiers}
        return named | {kind for kind, given in others.items() if given}

    def require_kinds(self, known: Collection[str]) -> None:
        """Raise `InputError` for a kind of identifier outside `known`, as it is likely a typo."""
        for name in self.given_identifiers:
            if kind_of(name) not in known:
                none = "no line has any, as only the columns named in --identifiers are read"
                choice = f"the kinds are {', '.join(sorted(known))}" if known else none
                raise InputError(f"unknown kind of identifier {_label(name)}: {choice}")


@dataclass
class Question:
    """An applicant's details, spelt and hashed as a line's would be, and their faults.

    Each dictionary maps a kind of detail to the words for what is wrong with it.
    """

    line: Line
    # Details that give nothing to search for, such as a placeholder.
    unusable: dict[str, str] = field(default_factory=dict)
    # Details that were surely mistyped, and those that may have been.
    mistyped: dict[str, str] = field(default_factory=dict)
    doubtful: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, applicant: Applicant, reading: Reading, today: int) -> Self:
        """Prepare an applicant for a search on the day `today`.

        A blank field counts as not given.
        """
        question = cls(Line("", today))
        question._take_handset((applicant.device or "").strip())
        question._take_person((applicant.name or "").strip(), (applicant.address or "").strip())
        for name, text in applicant.given_identifiers.items():
            question._take_identifier(kind_of(name) or "", text, reading)
        return question

    def _take_handset(self, text: str) -> None:
        if not text:
            return
        device = handset_ids(pl.Series([text]))[0]
        self.line = replace(self.line, device=device)
        digits = re.sub(r"[\s./-]", "", text)
        if device is None:
            self.unusable[HANDSET] = "is a placeholder, is masked, or has lost digits"
        elif not digits.isdecimal():
            return
        elif len(digits) in _NEARLY_AN_IMEI and not imei.is_valid(device):
            self.mistyped[HANDSET] = f"has {len(digits)} digits, and an IMEI has 15"
        elif len(digits) == 14:
            self.doubtful[HANDSET] = "has 14 digits. If its label shows 15, one was left out"
        # Networks put a 0 in place of the check digit.
        elif len(digits) == 15 and not imei.is_valid(digits) and digits[-1] != "0":
            self.doubtful[HANDSET] = "does not fit its last digit, so it may be mistyped"

    def _take_person(self, name: str, address: str) -> None:
        self.line = replace(self.line, name=_tidy("name", name), address=_tidy("address", address))
        if (name or address) and not (self.line.name and self.line.address):
            lack = "is a placeholder" if name and address else "needs both of its parts"
            self.unusable[NAME_AND_ADDRESS] = lack

    def _take_identifier(self, kind: str, text: str, reading: Reading) -> None:
        try:
            hashes = hashes_of(kind, text, reading.identifier_key, reading.identifier_rules)
        except BadValue as bad:
            faults = self.unusable if bad.cause == "missing_field" else self.mistyped
            faults[kind] = str(bad)
        else:
            every = tuple(sorted({*self.line.identifiers, *hashes}))
            self.line = replace(self.line, identifiers=every)


def _tidy(name: str, value: str) -> str | None:
    try:
        return None if is_placeholder(value) else values.text(value)
    except BadValue:
        raise InputError(f"{name}: it has characters that cannot be read") from None


def _label(key: object) -> str:
    """Return a field's name for an error to show, or hide it if it looks like a personal value."""
    text = str(key)
    is_name = kind_of(text) and sum(map(str.isdigit, text)) < 3
    return text if is_name else "(not shown)"
