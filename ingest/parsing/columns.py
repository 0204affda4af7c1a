"""Which column holds which field."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel

from detector.errors import InputError
from ingest.parsing.records import CallRecord, LineRecord

# Two more fields may be mapped: `clock`, the time of day where it has a column apart from the
# date, and `direction`, where a record is written from one party's side.
CALL_FIELDS = (*CallRecord.model_fields, "clock", "direction")
LINE_FIELDS = (*LineRecord.model_fields, "clock")

_TIMES = "date datetime time timestamp ts"
_SYNONYMS = {
    "caller": "anumber aparty callernumber calling callingnumber callingparty "
    "callingpartynumber from fromnumber msisdn src",
    "callee": "bnumber bparty called callednumber calledparty calledpartynumber calleenumber "
    "destination destinationnumber dst msisdncounterpart to tonumber",
    "start": f"calldate calltime started startedat startstamp starttime {_TIMES}",
    "duration": "billsec callduration durations durationsec durationseconds durationsecs",
    "caller_device": "aimei callerimei callingimei fromimei imeia origimei srcimei",
    "callee_device": "bimei calledimei calleeimei dstimei imeib termimei toimei",
    "number": "msisdn phone phonenumber",
    "event": "eventtype",
    "time": f"eventdate eventtime {_TIMES}",
    "reason": "reasoncode",
    "account": "accountid accountnumber customerid",
    "device": "imei",
    "debt": "amountdue amountowed arrears balancedue outstandingbalance",
    "other": "othermsisdn othernumber",
}


@dataclass(frozen=True)
class Wanted:
    """The fields to find in an input, and where the user or a preset says that they are."""

    record: type[BaseModel]
    noun: str
    flag: str
    time: str
    required: tuple[str, ...]
    mapping: Mapping[str, str]
    # Where a preset has fields that an export may leave out.
    optional: Mapping[str, str] = field(default_factory=dict)

    @property
    def by_position(self) -> bool:
        return all(self.mapping.get(name, "").isdecimal() for name in self.required)

    def find(self, header: Sequence[str]) -> dict[str, int]:
        """Each field's index in the header. Raises InputError, with the fix, if one is in doubt."""
        found = self.match(header)
        for name in dict.fromkeys([*self.required, *self.mapping]):
            if name not in found:
                lack = f"column {self.mapping[name]!r}" if name in self.mapping else "column"
                shown = ", ".join(repr(column[:40]) for column in header[:20])
                raise InputError(
                    f"found no {lack} for {name} among {shown}; "
                    f"name it with {self.flag} {name}=COLUMN"
                )
        for name, places in found.items():
            if len(places) > 1 and name != "duration":
                rivals = " and ".join(f"{header[at]!r} (column {at + 1})" for at in places)
                raise InputError(
                    f"{rivals} could each be {name}; choose with {self.flag} {name}=COLUMN"
                )
        return {name: places[0] for name, places in found.items()}

    def match(self, header: Sequence[str]) -> dict[str, list[int]]:
        """Each field's likeliest columns: those mapped, else of its name, else of a synonym."""
        keys = [_key(column) for column in header]
        found: dict[str, list[int]] = {}

        def claim(name: str, spellings: Sequence[str]) -> None:
            taken = {at for places in found.values() for at in places}
            places = [at for at, key in enumerate(keys) if key in spellings and at not in taken]
            if places and name not in found:
                found[name] = places

        for name, column in self.mapping.items():
            if exact := [at for at, text in enumerate(header) if text == column]:
                found[name] = exact
            elif column.isdecimal() and int(column) <= len(header):
                found[name] = [int(column) - 1]
            else:
                claim(name, [_key(column)])
        free = [name for name in self.record.model_fields if name not in self.mapping]
        if self.time in free and "start" not in keys and {"date", "time"} <= set(keys):
            claim(self.time, ["date"])
            claim("clock", ["time"])
        for name in free:
            claim(name, [name])
        for name in free:
            claim(name, [_key(self.optional[name])] if name in self.optional else [])
            claim(name, _SYNONYMS.get(name, "").split())
        # A lone IMEI is the subscriber's, who is the caller's column only if that is so named.
        if "caller_device" in free and [keys[at] for at in found.get("caller", [])] == ["msisdn"]:
            claim("caller_device", ["imei", "imeisv", "servedimei"])
        return found


def _key(column: str) -> str:
    """A name without its case, punctuation, or a note that times are in UTC or in seconds."""
    return re.sub(r"\((utc|gmt|s|sec|seconds)\)|[\W_]", "", column.casefold())
