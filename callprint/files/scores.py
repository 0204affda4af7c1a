"""New lines' scores as rows, for a team's own analysis."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date

from pydantic import BaseModel, ConfigDict

from callprint_detector.cases.alerts import Tier, case_id
from callprint_detector.graph import Closing
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.records.lines import NEVER, LineKey
from callprint_detector.scoring.looks import Look, Suspect
from callprint_detector.ticks import day_of


class Score(BaseModel):
    """A tested line at its last look, with the older line that it calls most like."""

    model_config = ConfigDict(frozen=True)

    number: str
    connected: date
    look_days: int
    contacts: int
    # None, and a score of 0, if no line shares enough of its contacts.
    match: str | None
    score: float
    overlap: int
    runner_up: float
    # None unless the match is a watched line of another account. It is not adjusted.
    p_value: float | None
    # The latest tier of the line's case, if it has one.
    tier: Tier | None


class LookScore(Score):
    """A line at one look. Nothing in it was learnt after `day` closed."""

    day: date
    # The rest are about `match`, and None if there is none or the clue could not be checked.
    # The share of honest lines that match anyone so well.
    tail: float | None
    # From its cut to this line's connection. None if it had not been cut.
    gap_days: int | None
    handset: bool | None
    name: bool | None
    address: bool | None
    called_each_other: bool | None
    called_before: bool | None
    # The kinds of identifier that the two lines share.
    identifiers: tuple[str, ...]
    # The likeliest defaulter, to whom a handset or an identifier may have led, and its chance.
    suspect: str | None
    chance: float | None


def last_scores(graph: MemoryGraph, method: Method, closings: Iterable[Closing]) -> list[Score]:
    """Each tested line's score at its last look, highest first."""
    looks: dict[str, Look] = {}
    tiers: dict[str, Tier] = {}
    p_values: dict[tuple[LineKey, LineKey], float] = {}
    for closing in closings:
        p_values |= {(one.new.key, one.old.key): one.p_value for one in closing.tested}
        looks |= {case_id(look.line): look for look in closing.looks if look.hypotheses}
        tiers |= {alert.id: alert.tier for alert in closing.revisions}
    found = (_score(look, tiers.get(key), p_values, graph, method) for key, look in looks.items())
    return sorted(found, key=lambda one: (-one.score, one.number, one.connected))


def every_score(
    graph: MemoryGraph, method: Method, closings: Iterable[Closing]
) -> Iterator[LookScore]:
    """Each line's score at every look.

    `closings` must be made as they are asked for, so that the graph's lines are that day's.
    """
    tiers: dict[str, Tier] = {}
    for closing in closings:
        tiers |= {alert.id: alert.tier for alert in closing.revisions}
        p_values = {(one.new.key, one.old.key): one.p_value for one in closing.tested}
        findings = {one.new.key: one for one in closing.findings}
        for look in sorted((one for one in closing.looks if one.hypotheses), key=lambda x: x.line):
            best: Suspect | None = next(iter(look.suspects), None)
            old = graph.lines.of([best.line.number]).get(best.line) if best else None
            clues, finding = best.clues if best else {}, findings.get(look.line)
            yield LookScore(
                **dict(_score(look, tiers.get(case_id(look.line)), p_values, graph, method)),
                day=day_of(closing.report.tick),
                tail=best.tail if best else None,
                gap_days=look.line.since - old.cut if old and old.cut != NEVER else None,
                handset=clues.get("handset"),
                name=clues.get("name"),
                address=clues.get("address"),
                called_each_other=clues.get("called_each_other"),
                called_before=clues.get("called_before"),
                identifiers=tuple(sorted(k for k, same in best.identifiers.items() if same))
                if best
                else (),
                suspect=finding.old.number if finding else None,
                chance=finding.chance if finding else None,
            )


def _score(
    look: Look,
    tier: Tier | None,
    p_values: Mapping[tuple[LineKey, LineKey], float],
    graph: MemoryGraph,
    method: Method,
) -> Score:
    best, p_value = next(iter(look.suspects), None), None
    if best:
        lines = graph.lines.of([look.line.number, best.line.number])
        new, old = lines.get(look.line), lines.get(best.line)
        if new and old and method.is_watched(old, new.since) and not old.shares_account(new):
            p_value = p_values.get((new.key, old.key))
    return Score(
        number=look.line.number,
        connected=day_of(look.line.since),
        look_days=look.days,
        contacts=look.contacts,
        match=best.line.number if best else None,
        score=best.score if best else 0.0,
        overlap=best.overlap if best else 0,
        runner_up=look.runner_up,
        p_value=p_value,
        tier=tier,
    )
