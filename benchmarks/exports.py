"""Small files with a trait each, which must mean what their clean copies mean.

Each folder has a case.json with a `command`, its `args`, the clean copy's `clean_args`, and in
words what is `expected`. A case holds if the two results mean the same, at once or with a setting
that callprint's own message names. Where no setting can help, the message must name the cause.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import chdir
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from click.testing import CliRunner

from callprint.cli import callprint

# The keys that tell how a result was made, or quote the input as it was spelt.
_INCIDENTAL = {
    "files",
    "verdict.settings",
    "settings_id",
    "matches.reference",
    "old_reason",
    "likeness.new",
    "likeness.old",
}
# An acronym such as IMSI, or another program's setting.
_TERM = re.compile(r"[A-Z]{4,}|\w+(?:\.\w+)+=\w+")


class Run(NamedTuple):
    """The JSON objects that a command printed, or None if it stopped, and its messages."""

    result: list[Any] | None
    said: str


def claims(cases: Path) -> Iterator[tuple[str, bool]]:
    """For each folder, what came of it and whether that is right."""
    for folder in sorted(path.parent for path in cases.glob("*/case.json")):
        with chdir(folder):
            how, holds = _outcome(json.loads(Path("case.json").read_text("utf-8")))
        yield f"{folder.name}: {how}", holds


def _outcome(case: dict[str, Any]) -> tuple[str, bool]:
    command, clean = case["command"], case["clean_args"]
    if (wanted := _run(command, clean).result) is None:
        return "its clean copy is refused", False
    # A setting that the clean copy does not need may be the very mistake that the case records.
    for arguments in (case["args"], _without_other_flags(case["args"], clean)):
        first = _run(command, arguments)
        if _means_the_same(first.result, wanted):
            return "read right", True
        for remedy in _remedies(first.said):
            if _means_the_same(_run(command, [*arguments, *remedy]).result, wanted):
                return f"advises {' '.join(remedy)}, which works", True
    names_cause = any(term in first.said for term in _TERM.findall(case["expected"]))
    invents_nothing = first.result is None or _agrees(first.result, wanted, or_empty=True)
    return first.said.partition("\n")[0] or "is misread", names_cause and invents_nothing


def _means_the_same(found: list[Any] | None, wanted: list[Any]) -> bool:
    """Equal; or, where an account's other number is matched, with the same last tiers."""

    def matched(revisions: list[Any], key: str) -> set[object]:
        return {one.get(key) for one in revisions}

    def last_tiers(revisions: list[Any]) -> dict[str, object]:
        return {one["id"]: (one["tier"], one["old_account"], one["old_debt"]) for one in revisions}

    if found is None:
        return False
    if matched(found, "old_number") > matched(wanted, "old_number"):
        return last_tiers(found) == last_tiers(wanted)
    return _agrees(found, wanted)


def _agrees(found: Any, wanted: Any, *, or_empty: bool = False, path: str = "") -> bool:
    """Whether two JSON values are equal, but for what is incidental. `or_empty` excuses a null."""
    if isinstance(found, dict) and isinstance(wanted, dict) and found.keys() == wanted.keys():
        keys = (key for key in found if f"{path}{key}" not in _INCIDENTAL)
        return all(
            _agrees(found[k], wanted[k], or_empty=or_empty, path=f"{path}{k}.") for k in keys
        )
    if isinstance(found, list) and isinstance(wanted, list) and len(found) == len(wanted):
        pairs = zip(found, wanted, strict=True)
        return all(_agrees(a, b, or_empty=or_empty, path=path) for a, b in pairs)
    return found == wanted or (or_empty and found is None)


def _without_other_flags(arguments: Sequence[str], clean: Sequence[str]) -> list[str]:
    """The arguments less each flag that `clean` lacks, and its value."""
    other = {one for one in arguments if one.startswith("--") and one not in clean}
    return [one for before, one in pairwise(["", *arguments]) if other.isdisjoint((before, one))]


def _remedies(said: str) -> Iterator[tuple[str, str]]:
    """The settings that a message spells out, offers examples of, or lists the values for."""
    yield from re.findall(r"(--[a-z-]+) '([^']+)'", said)
    for flag, examples in re.findall(r"(--[a-z-]+), such as ([\w-]+(?: or [\w-]+)*)", said):
        yield from ((flag, example) for example in examples.split(" or "))
    for flag in re.findall(r"Add each to (--[a-z-]+)", said):
        yield flag, ",".join(re.findall(r"'(.+?)' \(\d+\)", said))


def _run(command: str, arguments: Sequence[str]) -> Run:
    """Cases that share their files run once."""
    return _result(command, *(str(Path(a).resolve()) if Path(a).exists() else a for a in arguments))


@cache
def _result(command: str, *arguments: str) -> Run:
    done = CliRunner().invoke(callprint, [command, *arguments])
    if done.exception:
        return Run(None, str(done.exception))
    texts = done.stdout.splitlines() if "jsonl" in arguments else [done.stdout]
    return Run(list(map(json.loads, texts)), done.stderr)
