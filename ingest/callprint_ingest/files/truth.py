"""Confirmed returns, from a file of new and old numbers."""

import re
from collections.abc import Iterable, Mapping
from typing import Self

from pydantic import BaseModel

from callprint_detector.errors import InputError
from callprint_ingest.files.opening import open_table
from callprint_ingest.files.sources import Source, named
from callprint_ingest.parsing.batches import BadValue
from callprint_ingest.parsing.columns import Fields
from callprint_ingest.parsing.dial_plan import DialPlan
from callprint_ingest.parsing.reading import Reading
from callprint_ingest.parsing.values import code

FIELDS = ("new_number", "old_number")
COLUMNS = (*FIELDS, "verdict")
_VERDICTS = {
    **dict.fromkeys(("fraud", "same_person", "true", "yes", "1"), True),
    **dict.fromkeys(("different_person", "false", "no", "0"), False),
    **dict.fromkeys(("", "unsure")),
}


class _Judged(BaseModel):
    new_number: str | int | None
    old_number: str | int | None
    verdict: str | bool | int | None = None
    # Only callprint's own exports have it.
    settings_id: str | int | None = None


class Verdicts(dict[tuple[str, str], bool]):
    """Maps each judged pair of a new and an old number to whether they are one person's."""

    # Whether any of them came from an export of callprint's own cases.
    are_own = False

    @classmethod
    def of_all(cls, files: Iterable["Verdicts"]) -> Self:
        """Join several files' verdicts. A later file's on a pair replaces an earlier one's."""
        joined = cls()
        for one in files:
            joined.update(one)
            joined.are_own |= one.are_own
        return joined


def read_verdicts(path: Source, reading: Reading, columns: Mapping[str, str]) -> Verdicts:
    """Read a file of judged pairs. With no `verdict` column, every pair is one person.

    One bad row stops it, as a lost case would make a true alert false.
    """
    mapping = {**{field: field for field in FIELDS}, **columns}
    fields = Fields(
        record=_Judged,
        noun="cases",
        flag="--truth-columns",
        times=FIELDS,
        required=FIELDS,
        mapping=mapping,
    )
    pairs, plan = Verdicts(), reading.dial_plan()
    with named(path):
        table = open_table(path, reading, fields)
        if table is None:
            raise InputError("is empty. If no case was confirmed, give the header alone")
        for rows in table.rows():
            for refusal in rows.refused:
                raise InputError(f"line {refusal.row}: {refusal.detail}")
            judged = "verdict" in table.layout.columns
            pairs.are_own |= "settings_id" in table.layout.columns
            words = rows.fields["verdict"].to_pylist() if judged else ["true"] * len(rows.row)
            texts = (rows.fields[field].to_pylist() for field in FIELDS)
            for row, word, new, old in zip(rows.row.tolist(), words, *texts, strict=True):
                try:
                    if (is_same := _verdict(word or "")) is None:
                        continue
                    if pairs.setdefault(_pair(new or "", old or "", plan), is_same) != is_same:
                        raise BadValue("bad_field", "an earlier line has the opposite verdict")
                except BadValue as bad:
                    raise InputError(f"line {row}: {bad}") from None
    return pairs


def _verdict(text: str) -> bool | None:
    if (word := re.sub("[ -]", "_", code(text))) not in _VERDICTS:
        raise BadValue(
            "bad_field", f"{text!r} is not fraud, same_person, different_person or unsure"
        )
    return _VERDICTS[word]


def _pair(new_text: str, old_text: str, plan: DialPlan) -> tuple[str, str]:
    new, old = plan.number(new_text), plan.number(old_text)
    if new is None or old is None:
        raise BadValue(
            "bad_number", f"{'old_number' if new else 'new_number'} is empty or withheld"
        )
    if new == old:
        raise BadValue("bad_number", f"{new!r} is both the new number and the old")
    return new, old
