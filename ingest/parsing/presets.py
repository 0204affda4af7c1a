"""The call records of known switches and tools."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

PresetName = Literal[
    "asterisk", "bandicoot", "cucm", "flowkit", "freeswitch", "freeswitch-json", "twilio"
]


@dataclass(frozen=True)
class Preset:
    columns: Mapping[str, str] = field(default_factory=dict)
    # Columns that an export may leave out.
    optional: Mapping[str, str] = field(default_factory=dict)
    # Matches the devices that are parts of the switch.
    no_handset: str | None = None
    # Matches the parties that are parts of the switch, and would otherwise be hubs.
    nobody: str | None = None
    # Matches the line under the header, if that is no record.
    second_header: str | None = None
    url_encoded: bool = False
    caller_is_file_name: bool = False


PRESETS: Mapping[PresetName | None, Preset] = {
    None: Preset(),
    "asterisk": Preset(
        {"caller": "2", "callee": "3", "start": "10", "duration": "14"},
        nobody=r"[a-zA-Z]|s-\w+|failed|fax|talk|[*#]\d{1,3}#?",
    ),
    "bandicoot": Preset(
        {
            "callee": "correspondent_id",
            "start": "datetime",
            "duration": "call_duration",
            "direction": "direction",
        },
        caller_is_file_name=True,
    ),
    "cucm": Preset(
        {
            "caller": "callingPartyNumber",
            "callee": "finalCalledPartyNumber",
            "start": "dateTimeOrigination",
        },
        # The destination's device is that of whoever answered, who may not be the one dialled.
        optional={"caller_device": "origDeviceName"},
        # A desk phone is SEP and its MAC address. The rest may be trunks and gateways.
        no_handset=r"^(?:[^S]|S[^E]|SE[^P])",
        nobody=r"b\d+",
        second_header=r'"?(INTEGER|VARCHAR|UNIQUEIDENTIFIER)\b',
    ),
    "flowkit": Preset(
        {
            "caller": "msisdn",
            "callee": "msisdn_counterpart",
            "start": "datetime",
            "direction": "outgoing",
        },
        optional={"caller_device": "imei"},
    ),
    "freeswitch": Preset({"caller": "2", "callee": "3", "start": "5", "duration": "9"}),
    "freeswitch-json": Preset(
        {
            # A transfer puts a new profile first, so the last one has the number dialled.
            "caller": "callflow.-1.caller_profile.caller_id_number",
            "callee": "callflow.-1.caller_profile.destination_number",
            "start": "variables.start_epoch",
            "duration": "variables.billsec",
        },
        url_encoded=True,
    ),
    "twilio": Preset(
        {"caller": "from", "callee": "to", "start": "start_time"}, nobody=r"client:[Aa]nonymous"
    ),
}
