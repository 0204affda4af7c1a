"""The one place that decides: tiers, q-values and thresholds over the window's family."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from detector.cases.alerts import Tier
from detector.deciding import fdr
from detector.deciding.family import Family
from detector.deciding.looks import Look, Suspect
from detector.graph import Lines
from detector.method import Method
from detector.records.lines import Line, LineKey


@dataclass(frozen=True)
class Finding:
    """A new line whose strongest suspect is watched. Without a tier it carries no guarantee."""

    new: Line
    old: Line
    look: Look
    suspect: Suspect
    q_value: float
    tier: Tier | None


@dataclass(frozen=True)
class Decision:
    """The family's findings, strongest first."""

    findings: Sequence[Finding]
    family_size: int
    # Hypotheses that pass Benjamini–Yekutieli, and the p-value that one more would need.
    passing: int
    threshold: float


def threshold(discoveries: int, size: int, method: Method) -> float:
    """The p-value at or under which so many of a family's hypotheses alert together."""
    size = max(size, 1)
    return discoveries * method.q / (size * fdr.harmonic(size))


def decide(family: Family, graph_lines: Lines, *flat: Any) -> Decision:
    """Who is watched is read afresh, so a cut that comes after the look needs no rescoring."""
    if flat:
        old: Any = family, graph_lines
        by_line = {look.line: look for look in flat[1]}
        return decide(Family(old[1], 0, range(0), flat[0], by_line, {}), old[0].lines)
    method, lines = family.method, family.lines
    looks = sorted(family.looks.values(), key=lambda look: look.line)
    strong = [(look, s) for look in looks for s in look.suspects if s.p_value < 1]
    older = graph_lines.of({suspect.line.number for _, suspect in strong})
    watched = [
        (lines[look.line], old, look, suspect)
        for look, suspect in strong
        if (old := older.get(suspect.line))
        and method.is_watched(old, look.line.since)
        and not old.shares_account(lines[look.line])
    ]
    watched.sort(key=lambda row: (row[3].p_value, -row[3].score, row[3].line))
    size = sum(look.hypotheses for look in looks)
    p_values = np.array([suspect.p_value for *_, suspect in watched], np.float64)
    by, bh = fdr.benjamini_yekutieli(p_values, size), fdr.benjamini_hochberg(p_values, size)

    findings: dict[LineKey, Finding] = {}
    for row, strict, lenient in zip(watched, by.tolist(), bh.tolist(), strict=True):
        tier: Tier | None = (
            "alert" if strict <= method.q else "review" if lenient <= method.q else None
        )
        findings.setdefault(row[0].key, Finding(*row, strict, tier))
    passing = int((by <= method.q).sum())
    return Decision(list(findings.values()), size, passing, threshold(passing + 1, size, method))
