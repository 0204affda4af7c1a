"""One spelling for each handset. A value that names none is unknown, and is never a fault."""

import polars as pl

from callprint_ingest.parsing.batches import FIELD_LIMIT
from callprint_ingest.parsing.withheld import FILLED_IN, NULLS

# An IMEI's 14 digits, then its check digit or the two of its software version.
_IMEI = r"^(?:urn:gsma:)?(?:imei(?:sv)?:?)?([0-9]{14})[0-9]{0,2}f?(?:[.,]0+|;.*)?$"
# Strangers would share these: placeholders, counts too short for an id, numbers that a
# spreadsheet rounded, masked digits, and JSON that is not text.
_NO_HANDSET = "|".join(
    [
        *(f"^{digit}+$" for digit in "0123456789f"),
        r"^0?1234567890123[0-9]*$|^[0-9]{0,5}(\.0+)?$|^(true|false)$",
        r"^[0-9]([.,][0-9]+e\+?|e\+)[0-9]{1,3}$|[*#]{2}|[0-9]x{3}|^x+[0-9]*$|^[\[{]|\p{C}",
    ]
)
_FILLED_IN = f"^({FILLED_IN}|null|none|nil)$"
# Every IMEI that begins with a zero begins with 01, and none begins with 11 to 16.
_LOST_ZERO = r"^1[1-6][0-9]{11,13}$"
_PLAIN = r"^(?:[2-9][0-9]|01)[0-9]{12,14}$"
_NOT_PLAIN = "|".join(["^0123456789", *(f"^{digit}{{14}}" for digit in "23456789")])


def handset_ids(texts: pl.Series) -> pl.Series:
    """Give each handset one spelling.

    An IMEI or IMEISV becomes its first 14 digits, any other id stays as it is, and a value that
    names no handset becomes null.
    """
    # Most need nothing but cutting to length.
    plain = (texts.str.contains(_PLAIN) & ~texts.str.contains(_NOT_PLAIN)).fill_null(False)
    others = (~plain & texts.is_not_null()).arg_true()
    if not len(others):
        return texts.str.head(14)
    return texts.str.head(14).scatter(others, _respelt(texts.gather(others)))


def _respelt(texts: pl.Series) -> pl.Series:
    """Do the work of `handset_ids` for texts that are not plain IMEIs."""
    text = pl.first().str.strip_chars(" \t\0'\"=")
    bare = text.str.to_lowercase().str.replace_all("[ /-]", "")
    # A spreadsheet may have grouped the digits in thousands.
    digits = bare.str.replace_all(r"[.,'\s]([0-9]{3})", "$1")
    whole = digits.str.replace(r"[.,]0+$", "")
    # Of 14 digits, only the check digit can show that they were 15.
    places = (whole.str.slice(at, 1).cast(pl.Int8, strict=False) for at in range(14))
    # Luhn's sum doubles every other digit, and adds up the digits of the result.
    luhn = pl.sum_horizontal(d if at % 2 else 2 * d % 10 + d // 5 for at, d in enumerate(places))
    lost = whole.str.contains(_LOST_ZERO) & ((whole.str.len_bytes() != 14) | (luhn % 10 == 0))
    imei = pl.when(lost).then("0" + whole).otherwise(digits).str.extract(_IMEI)
    unknown = (
        pl.coalesce(imei, bare).str.contains(_NO_HANDSET)
        | pl.coalesce(imei, bare).str.replace_all(r"[\W_]", "").str.contains(_FILLED_IN)
        | whole.str.contains("^1+$")
        | text.str.to_lowercase().is_in(NULLS)
        | (text.str.len_chars() > FIELD_LIMIT)
    )
    handset = pl.when(~unknown).then(pl.coalesce(imei, text))
    return texts.to_frame().lazy().select(handset).collect().to_series()
