"""Confirmed returns, from a file of new and old numbers."""

from collections.abc import Mapping

from pydantic import BaseModel

from detector.errors import InputError
from ingest.files.opening import open_table
from ingest.files.sources import Source, named
from ingest.parsing.batches import BadValue
from ingest.parsing.columns import Fields
from ingest.parsing.dial_plan import DialPlan
from ingest.parsing.reading import Reading

FIELDS = ("new_number", "old_number")


class _Return(BaseModel):
    new_number: str
    old_number: str


def read_truth(path: Source, reading: Reading, columns: Mapping[str, str]) -> set[tuple[str, str]]:
    """(new, old) pairs. One bad row stops it, as a lost case would make a true alert false."""
    mapping = {**{field: field for field in FIELDS}, **columns}
    fields = Fields(_Return, "cases", "--truth-columns", FIELDS, FIELDS, mapping)
    pairs, plan = set(), reading.dial_plan()
    with named(path):
        table = open_table(path, reading, fields)
        if table is None:
            raise InputError("is empty. If no case was confirmed, give the header alone")
        for rows in table.rows():
            for refusal in rows.refused:
                raise InputError(f"line {refusal.row}: {refusal.detail}")
            texts = (rows.fields[field].to_pylist() for field in FIELDS)
            for row, new, old in zip(rows.row.tolist(), *texts, strict=True):
                try:
                    pairs.add(_pair(new or "", old or "", plan))
                except BadValue as bad:
                    raise InputError(f"line {row}: {bad}") from None
    return pairs


def _pair(new_text: str, old_text: str, plan: DialPlan) -> tuple[str, str]:
    new, old = plan.number(new_text), plan.number(old_text)
    if new is None or old is None:
        raise BadValue(
            "bad_number", f"{'old_number' if new else 'new_number'} is empty or withheld"
        )
    if new == old:
        raise BadValue("bad_number", f"{new!r} is both the new number and the old")
    return new, old
