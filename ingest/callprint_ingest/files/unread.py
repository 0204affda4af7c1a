"""Columns that are not read, though they look like something that the detector could use."""

import re
from collections.abc import Mapping, Sequence

from callprint_ingest.parsing.batches import HANDSETS
from callprint_ingest.parsing.columns import JOINED, Sample

_HANDSET = "[a-z]*imei(sv)?(no|number)?|handset(id)?|device(id)?"
_WHOSE = "(cust|customer|subscriber|sub|holder|client|billing|bill|home|postal|service|contact)?"
# For each field, the names of the columns that may have it, in the order in which they are joined.
# Case and punctuation are left out.
_PARTS = {
    "name": ["(first|given|fore|f)names?", "middlenames?", "(last|family|sur|l)names?"],
    "address": [
        "(flat|unit|apartment|apt)(no|number)?",
        "(house|street|building)(no|nr|num|number)",
        r"(street|addr|address)(line|name)?\d?",
        "city|town|suburb",
        "post(al)?code|zip(code)?",
    ],
}
_WHOLE = {
    "account": "(billing)?(acc|acct|account|ban)(id|no|nr|num|number|ref|code)?"
    "|(cust|customer|client)(id|no|nr|num|number|ref|code)",
    "device": _HANDSET,
    "name": f"{_WHOSE}(full)?name",
}


def looks_like_handsets(column: str) -> bool:
    """Tell whether a column's name is a usual one for IMEIs."""
    return bool(re.fullmatch(_HANDSET, _key(column)))


def suggest_mapping(
    read: Mapping[str, int], header: Sequence[str], sample: Sample, unread: Sequence[str]
) -> dict[str, str]:
    """Suggest columns for the fields that are not `read`, from among the `unread` columns."""
    if "start" in read:
        return _of_calls(read, header, sample, unread)
    if "number" not in read:
        return {}
    found = {field: _named(pattern, unread)[:1] for field, pattern in _WHOLE.items()}
    for field, parts in _PARTS.items():
        joined = [one for part in parts for one in _named(f"{_WHOSE}({part})", unread)]
        found[field] = found.get(field) or joined
    # A town or a postcode alone is no address.
    if not _named(f"{_WHOSE}({_PARTS['address'][2]})", unread):
        del found["address"]
    return {field: JOINED.join(own) for field, own in found.items() if own and field not in read}


def _of_calls(
    read: Mapping[str, int], header: Sequence[str], sample: Sample, unread: Sequence[str]
) -> dict[str, str]:
    """Suggest whose handsets a column of calls has: the caller's or the callee's.

    A handset stays with its owner, so it makes fewer distinct pairs with the owner's column.
    """
    found = {}
    for column in filter(looks_like_handsets, unread):
        at, pairs = header.index(column), {}
        for party, field in zip(("caller", "callee"), HANDSETS, strict=True):
            if party in read:
                rows = (row for row in sample if len(row) > max(at, read[party]) and row[at])
                pairs[field] = len({(row[at], row[read[party]]) for row in rows})
        fewest = min(pairs, key=pairs.__getitem__)
        if len(set(pairs.values())) > 1 and fewest not in read:
            found[fewest] = column
    return found


def _named(pattern: str, columns: Sequence[str]) -> list[str]:
    return [column for column in columns if re.fullmatch(pattern, _key(column))]


def _key(column: str) -> str:
    return re.sub(r"[\W_]", "", column.casefold())
