"""Rolling Benjamini–Yekutieli over the window's lines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from detector.cases.alerts import Tier
from detector.deciding import fdr
from detector.deciding.looks import Look, Suspect
from detector.graph import Graph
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
    findings: Sequence[Finding]
    family_size: int
    passing: int


def decide(
    graph: Graph, method: Method, lines: Mapping[LineKey, Line], looks: Sequence[Look]
) -> Decision:
    """Who is watched is read afresh, so a cut that comes after the look needs no rescoring."""
    strong = [(look, s) for look in looks for s in look.suspects if s.p_value < 1]
    older = graph.lines({suspect.line.number for _, suspect in strong})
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
    return Decision(list(findings.values()), size, int((by <= method.q).sum()))
