"""The rules for single fields other than numbers and times. Each raises `BadValue`."""

import json
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from typing import get_args

import polars as pl
import pyarrow as pa

from callprint_detector.records.calls import Bools
from callprint_detector.records.lines import Kind
from callprint_ingest.parsing.batches import FIELD_LIMIT, BadValue, check_text
from callprint_ingest.parsing.numbers import refuse_scientific
from callprint_ingest.parsing.withheld import FILLED_IN, NULLS, PHRASE, is_placeholder, plain_id

_TRUE = frozenset({"1", "1.0", "t", "true", "y", "yes"})
_FALSE = frozenset({"0", "0.0", "f", "false", "n", "no"})
_INCOMING = re.compile(r"i|inc?|inbound|incoming|s?mt|mtc|terminat(?:ing|ed)|received|missed")
_OUTGOING = re.compile(r"o|out|outbound|outgoing|s?mo|moc|originat(?:ing|ed)|placed|diall?ed|sent")
_EVENT_WORDS = {
    "connected": r"activ(?:e|at(?:e|ed|ion))|connect(?:ion)?",
    "suspended": r"suspen(?:d|sion)|bar(?:red|ring)?",
    "restored": r"re(?:connect(?:ed|ion)?|activat(?:e|ed|ion)|stor(?:e|al|ation)|sumed?|sumption)"
    r"|un(?:bar(?:red|ring)?|suspend(?:ed)?)",
    "disconnected": r"disconnect(?:ion)?|(?:deactivat|terminat)(?:e|ed|ion)|ceased?",
}
_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-]?)(\d{1,5})(?::([0-5]\d)(?::00)?|\.(0+|50*|75))?")


def text(written: str) -> str | None:
    """Tidy a text's spaces and accents, or return None if it stands for no value."""
    check_text(written)
    # Fixed-width exports pad with NUL, and a padded reason would not be watched.
    words = " ".join(written.replace("\0", " ").split())
    # An accent may be stored apart from its letter, and one account must not become two.
    words = unicodedata.normalize("NFC", words)
    return None if words.lower() in NULLS else words


def code(written: str) -> str:
    """Reduce a word from a fixed list to the form that is compared: lower case, with no quotes."""
    return (text(written) or "").strip("'\"").casefold().removesuffix(".0")


def plain(written: str) -> str | None:
    """Tidy a text as `text` does, but refuse a JSON object or list."""
    if written.startswith(('{"', '["', "[{")) or written in ("{}", "[]"):
        raise BadValue("bad_field", "is an object or a list; map the key inside it")
    return text(written)


def detail(written: str) -> str | None:
    """Read a name or an address. A placeholder gives None, as strangers would share it."""
    found = plain(written)
    return None if found and is_placeholder(found) else found


def surely_details(texts: pl.Series) -> Bools:
    """Mark the texts that `detail` would return unchanged, at a hundredth of its cost."""
    tidy = texts.str.contains(r"^[0-9A-Za-z][!-~]*(?: [!-~]+)*$")
    bare = texts.str.to_lowercase().str.replace_all("[^0-9a-z]", "")
    real = ~bare.str.contains(f"^(?:{FILLED_IN}|{PHRASE.pattern})$")
    # No null is spelt with five characters.
    sized = texts.str.len_bytes().is_between(5, FIELD_LIMIT)
    return (tidy & real & sized).fill_null(False).to_numpy()


def surely_identifiers(texts: pl.Series) -> Bools:
    """Mark the texts that `identifier` would return unchanged, if it is given no `digits`."""
    serial = texts.str.contains(r"^(?:[A-W][A-Z]{0,3}-?)?[0-9]{4,40}$")
    return (serial & ~texts.str.contains(f"^(?:{FILLED_IN})$")).fill_null(False).to_numpy()


def reason(written: str) -> str | None:
    """Read a cut's reason. A long one is shortened, not dropped: a cut with none is watched."""
    return re.sub(r"^(\d+)\.0$", r"\1", text(written[:FIELD_LIMIT]) or "") or None


def identifier(written: str, digits: int = 0) -> str | None:
    """Read an account's or a dealer's id. One of digits alone is padded with zeros to `digits`."""
    if (tidy := plain(written)) is None:
        return None
    refuse_scientific(tidy)
    if (found := plain_id(tidy)) is None:
        raise BadValue("bad_field", f"{written!r} is a placeholder")
    return found.zfill(digits) if found.isdecimal() else found


def utc_offset(written: str) -> int | None:
    """Read an offset in seconds, from +05:30 or from a count that makes sense in only one unit."""
    if not (word := code(written)) or word in ("z", "utc", "gmt"):
        return 0 if word else None
    # Every offset that the text could mean: as hours, as HHMM, as minutes or as seconds.
    senses = set[float]()
    if found := _OFFSET.fullmatch(word):
        sign, digits, minutes, fraction = found.groups()
        count = int(digits)
        if minutes or fraction or len(digits) < 3:
            senses.add(3600 * float(f"{count}.{fraction or 0}") + 60 * int(minutes or 0))
        if not minutes and not fraction:
            if 2 < len(digits) < 5 and count % 100 < 60:
                senses.add(count // 100 * 3600 + count % 100 * 60)
            if digits[0] != "0":
                senses |= {60 * count} | ({count} if count >= 3600 else set())
        senses = {-s if sign == "-" else s for s in senses if s % 900 == 0 and s <= 14 * 3600}
    if len(senses) != 1:
        raise BadValue("bad_field", f"{written!r} is no clear offset; write it as +05:30")
    return int(senses.pop())


def by_kind(written: str) -> dict[str, str]:
    """Read a JSON object of identifiers by kind. A list becomes one cell. It never raises."""
    with suppress(ValueError, RecursionError, AttributeError):
        cells = {
            kind: [str(one) for one in _as_list(value) if type(one) in (str, int, float)]
            for kind, value in json.loads(written).items()
        }
        return {kind: ";".join(some) for kind, some in cells.items() if some}
    return {}


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def usual_event(word: str) -> str | None:
    """Give the kind of line event for which `word` is billing's usual word, if there is one."""
    kinds = (kind for kind, words in _EVENT_WORDS.items() if re.fullmatch(words, word))
    return word if word in get_args(Kind) else next(kinds, None)


def void(written: str) -> bool:
    """Read true or false, in any usual spelling. Empty is false."""
    word = code(written) or "false"
    if word not in _TRUE | _FALSE:
        raise BadValue("bad_field", f"{written!r} is neither true nor false")
    return word in _TRUE


def is_incoming(written: str, column: str, meanings: Mapping[str, str]) -> bool:
    """Tell whether a call's direction is incoming, so that its parties must be swapped.

    `meanings` gives "in" or "out" for the user's codes. True and false are read as answers to the
    column's name. Empty is outgoing, as a canonical record is.
    """
    word = code(written)
    if word in meanings or not word:
        return meanings.get(word) == "in"
    if word in _TRUE | _FALSE and not meanings:
        return (word in _TRUE) == bool(re.search("incoming|inbound", column.lower()))
    parts = re.findall("[a-z]+", word)
    incoming, outgoing = (any(map(words.fullmatch, parts)) for words in (_INCOMING, _OUTGOING))
    if incoming == outgoing:
        raise BadValue(
            "bad_field",
            f"{written!r} is neither incoming nor outgoing; say what every code means, "
            "as in --directions 1=in,2=out",
        )
    return incoming


def durations(texts: pa.Array | None, size: int) -> pl.Series:
    """Read whole seconds from a count or from H:MM:SS. Anything else gives null."""
    if texts is None:
        return pl.repeat(None, size, dtype=pl.Int64, eager=True)
    if pa.types.is_integer(texts.type):
        return pl.Series(texts).cast(pl.UInt32, strict=False).cast(pl.Int64)
    column = pl.Series(texts, dtype=pl.String)
    seconds = column.cast(pl.UInt32, strict=False)
    if seconds.null_count() > column.null_count():
        bare = pl.first().str.strip_chars(" \t\xa0'")
        # Three digits after a comma may be thousands or thousandths.
        count = bare.str.replace(r",([0-9]{1,2})$", ".$1").cast(pl.Float64, strict=False)
        clock = bare.str.to_time("%H:%M:%S", strict=False).to_physical() / 1e9
        whole = count.fill_null(clock).round().cast(pl.UInt32, strict=False)
        seconds = column.to_frame().select(whole).to_series()
    return seconds.cast(pl.Int64)
