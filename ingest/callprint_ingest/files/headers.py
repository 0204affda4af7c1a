"""Finding a table's header among its first lines, and the delimiter between its fields."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from callprint_detector.errors import InputError
from callprint_ingest.parsing.batches import BAD_BYTES, RECORD_LIMIT
from callprint_ingest.parsing.columns import Fields

# The last two are Hive's, and ASCII's own.
DELIMITERS = ",;\t|\x01\x1f"
HEADER_WITHIN = 50
LINES_IN_A_RECORD = 100

# The module's own limit is lower than ours, and can be set only for the whole process.
csv.field_size_limit(max(csv.field_size_limit(), RECORD_LIMIT + LINES_IN_A_RECORD))


def split(line: str, delimiter: str) -> list[str]:
    """Split one line into fields. The last ends in a newline if its quote is still open."""
    if '"' not in line:
        return line.split(delimiter)
    return next(csv.reader([f"{line}\n"], delimiter=delimiter, skipinitialspace=True))


def usual_delimiter(lines: Sequence[str], delimiters: Iterable[str] = DELIMITERS) -> str | None:
    """Guess the delimiter of lines with no header: the commonest of those that most lines have."""
    filled = [line for line in lines if line.strip()]
    widths = {mark: [len(split(line, mark)) for line in filled] for mark in delimiters}
    parting = [mark for mark in widths if 2 * sum(n > 1 for n in widths[mark]) > len(filled)]
    return max(parting, key=lambda mark: sum(widths[mark]), default=None)


def named_fields(row: Sequence[str], fields: Fields) -> int:
    """Count the required fields that this row would name if it were the header."""
    return len(fields.match(row).keys() & fields.required)


def find_header(lines: Sequence[str], fields: Fields, delimiters: str) -> tuple[int, str]:
    """Find the first line that names the most required fields. Returns its number and delimiter."""
    # A line's merit is how many required fields it names, and then whether it is wide enough.
    best, best_merit = (1, ","), (-1, False)
    for number, line in enumerate(lines[:HEADER_WITHIN], start=1):
        for delimiter in delimiters:
            header = split(line, delimiter)
            named = named_fields(header, fields)
            merit = (named, len(header) >= len(fields.required))
            if merit > best_merit:
                best, best_merit = (number, delimiter), merit
            if named == len(fields.required):
                return best
    most_named, is_wide_enough = best_merit
    if most_named:
        return best
    if not is_wide_enough:
        raise undelimited(lines, fields)
    raise no_header(f"line {best[0]} is {lines[best[0] - 1][:100]!r}", fields)


def no_header(found: str, fields: Fields) -> InputError:
    """Make the error for a table in which no row names a field."""
    example = ",".join(f"{name}={at}" for at, name in enumerate(fields.required, start=1))
    return InputError(
        f"found no header with {', '.join(fields.required)}; {found}. Give the columns' names, or "
        f"their positions if there is no header, as in {fields.flag} {example}"
        + (", or name the switch with --from" if fields.noun == "calls" else "")
        + fields.blame
    )


def undelimited(lines: Sequence[str], fields: Fields) -> InputError:
    """Make the error for lines with no known delimiter, and suggest the setting that reads them."""
    filled = [line for line in lines[:HEADER_WITHIN] if line.strip()] or [""]
    line = filled[len(filled) // 2]
    if BAD_BYTES in line or "\0" in line:
        return InputError("is binary, in a format that is not read, or needs --encoding")
    remedy = "name the delimiter with --delimiter"
    marks = re.findall(r"[^\w\s+.\"'/-]+", filled[0])
    shared = [mark for mark in marks if line.count(mark) >= len(fields.required) - 1]
    if shared and shared[0] != ":":
        remedy = f"if it is {shared[0]!r}, set --delimiter to that"
    elif fields.noun == "calls":
        starts = [0, *(gap.end() for gap in re.finditer(r" {2,}(?=\S)", filled[0]))]
        widths = [stop - start for start, stop in pairwise([*starts, max(map(len, filled))])]
        example = ",".join(map(str, widths if len(widths) > 1 else (16, 16, 20)))
        remedy += f", or give the columns' fixed widths, as in --widths {example}"
    return InputError(
        f"no comma, semicolon, tab or bar parts the fields of {line[:100]!r}; {remedy}"
    )
