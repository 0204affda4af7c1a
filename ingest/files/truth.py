"""Confirmed returns, from a file of new and old numbers."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from detector.errors import InputError
from ingest.files.opening import named, open_table
from ingest.parsing.batches import BadValue
from ingest.parsing.columns import Wanted
from ingest.parsing.numbers import normalise
from ingest.parsing.reading import Reading

FIELDS = ("new_number", "old_number")


class _Return(BaseModel):
    new_number: str
    old_number: str


def read_truth(path: Path, reading: Reading, columns: Mapping[str, str]) -> set[tuple[str, str]]:
    """(new, old) pairs. One bad row stops it, as a lost case would make a true alert false."""
    mapping = {**{field: field for field in FIELDS}, **columns}
    wanted = Wanted(_Return, "cases", "--truth-columns", "old_number", FIELDS, mapping)
    pairs = set()
    with named(path):
        table = open_table(path, reading, wanted)
        if table is None:
            raise InputError("is empty. If no case was confirmed, give the header alone")
        for rows in table.rows():
            for refusal in rows.refused:
                raise InputError(f"line {refusal.row}: {refusal.detail}")
            texts = (rows.fields[field].to_pylist() for field in FIELDS)
            for row, new, old in zip(rows.row.tolist(), *texts, strict=True):
                try:
                    pairs.add(_pair(new or "", old or "", reading.region))
                except BadValue as bad:
                    raise InputError(f"line {row}: {bad}") from None
    return pairs


def _pair(new_text: str, old_text: str, region: str | None) -> tuple[str, str]:
    new, old = normalise(new_text, region), normalise(old_text, region)
    if new is None or old is None:
        raise BadValue(
            "bad_number", f"{'old_number' if new else 'new_number'} is empty or withheld"
        )
    if new == old:
        raise BadValue("bad_number", f"{new!r} is both the new number and the old")
    return new, old
