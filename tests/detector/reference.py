"""The score by brute force, from the method's definition. It shares no code with the product."""

from collections import Counter
from math import inf, sqrt
from random import Random
from typing import NamedTuple

import pytest

from callprint_detector.deciding.report import Report
from callprint_detector.graph import Closing
from callprint_detector.method import Method
from callprint_detector.records.calls import Calls
from callprint_detector.records.lines import LineEvent
from callprint_detector.scoring.matches import Probes, Span
from callprint_detector.scoring.ranking import EVERY, match, ranked

DAY = 86_400


class Tenure(NamedTuple):
    number: str
    since: int
    until: float
    cut: float
    account: str | None


def _readers(contacts, since, look, method):
    def circle(number, lo, hi, weigh=lambda tick: 1):
        weights = Counter()
        for other, tick in contacts.get(number, ()):
            if lo <= tick < hi and other not in method.ignore:
                weights[other] += weigh(tick)
        return weights

    def is_hub(number):
        return len(circle(number, since + look - method.history, since + look)) > method.hub_limit

    return circle, is_hub


def candidates(contacts, tenures, probe, since, look, method):
    """The probe's contacts, and each candidate as ((−score, number, since, k), account)."""
    circle, is_hub = _readers(contacts, since, look, method)
    u = circle(probe.number, since, min(since + look, probe.until))
    scored = []
    for old in tenures if len(u) >= method.min_contacts else ():
        if old.since >= since or old.cut < since - method.lookback or old.number == probe.number:
            continue
        if old.number in method.ignore or (old.account and old.account == probe.account):
            continue
        end = min(since, old.cut)
        begin = max(old.since, end - method.history)
        v = circle(old.number, begin, end, lambda t, end=end: 2 ** (-(end - t) / method.half_life))
        shared = [c for c in u if c in v and not is_hub(c)]
        if (k := len(shared)) >= method.min_shared and not is_hub(old.number):
            big_u = sum(w for c, w in u.items() if c != old.number)
            big_v = sum(w for c, w in v.items() if c != probe.number)
            score = sum(sqrt(u[c] * v[c]) for c in shared) / sqrt(big_u * big_v) * k / (k + 2)
            scored.append(((-round(score, 9), old.number, old.since, k), old.account))
    return len(u), scored


def best_two(*question):
    """The probe's contacts; its best and runner-up as (−score, number, since, k); if in a crowd."""
    size, scored = candidates(*question)
    if not scored:
        return size, None, None, False
    people = {}
    for row, account in sorted(scored):
        people.setdefault(account or row[1:3], row)
    best, second, *_ = [*people.values(), None]
    in_crowd = sum(row[0] <= best[0] / 2 for row in people.values()) >= 8
    return size, best, second, in_crowd


def _random_graph(random, start):
    numbers, tenures, events = [f"n{at:02}" for at in range(30)], [], []
    for number in numbers[:24]:
        since = start + random.choice((-50, -50, -50, 3, 9, 10))
        account = None
        while since < start + 14:
            cut = random.choice((inf, since + 1, max(since, start) + random.randrange(1, 14)))
            until = cut + random.choice((0, 0, 2, inf))
            # The same account would take its line up again.
            account = random.choice([None, None, *(one for one in "ABC" if one != account)])
            tenures.append(Tenure(number, since, until, cut, account))
            for kind, tick in (("connected", since), ("suspended", cut), ("disconnected", until)):
                if tick < inf and (kind != "suspended" or cut < until):
                    events.append(LineEvent(number, kind, tick * DAY, account=account))
            since = until + random.randrange(2)
    pairs = [random.sample(numbers, 2) for _ in range(120)]
    pairs += [(numbers[0], other) for other in numbers[1:]]
    calls = [(a, b, start + day) for a, b in pairs for day in range(16) if random.random() < 0.3]
    return tenures, events, calls


def _questions(graph, start, seed):
    """Fill an empty graph at random. Each question has the truth, the probes twice, and a span."""
    random = Random(seed)
    tenures, events, calls = _random_graph(random, start)
    graph.add(Calls.of((a, b, tick * DAY) for a, b, tick in calls), events)
    for tick in range(start, start + 30):
        graph.decisions.close(Closing(Report(tick)))
    graph.lines.derive(start + 30)
    contacts = {}
    for a, b, tick in calls:
        contacts.setdefault(a, set()).add((b, tick))
        contacts.setdefault(b, set()).add((a, tick))
    lines = graph.lines.of({tenure.number for tenure in tenures})
    for since, look in ((start + 6, 2), (start + 9, 3), (start + 10, 5)):
        method = Method(
            history=random.choice((4, 8)),
            lookback=random.choice((2, 6)),
            half_life=random.choice((1, 30)),
            min_shared=random.choice((1, 2, 3)),
            grace=look - 2,
            hub_limit=11,
            ignore=("n05", "n27"),
        )
        hubs = graph.contacts.hubs(range(since + look - method.history, since + look), method)
        probes = [t for t in tenures if t.since <= since < t.until and t.number not in hubs]
        span = Span(since, look, method, hubs)
        yield contacts, tenures, probes, [lines[probe[:2]] for probe in probes], span


def check_scores(graph, start, seed):
    """Compare a random graph's matches, and count what the comparison met."""
    seen = Counter()
    for contacts, tenures, probes, lines, span in _questions(graph, start, seed):
        since, look, method, hubs = span.since, span.days, span.method, span.hubs
        found = match(graph.contacts, Probes.of(lines), span)
        for row, probe in enumerate(probes):
            size, best, second, in_crowd = best_two(contacts, tenures, probe, since, look, method)
            first, other = -best[0] if best else 0, -second[0] if second else 0
            assert found.contacts[row] == size
            assert found.best[row] == (best and best[1:3])
            assert found.second[row] == (second and second[1:3])
            assert found.overlap[row] == (best[3] if best else 0)
            assert found.score[row] == pytest.approx(first, abs=2e-9)
            assert found.statistic[row] == pytest.approx(
                0 if in_crowd else 2 * first - other, abs=5e-9
            )
            seen.update(matched=bool(best), alone=not best, second=bool(second), hubs=bool(hubs))
    return seen


def check_overlaps_and_degrees(graph, start, seed):
    """Compare what the textbook nulls read of a random graph, and count the pairs."""
    compared = 0
    for contacts, tenures, probes, lines, span in _questions(graph, start, seed):
        since, look, method = span.since, span.days, span.method
        circle, is_hub = _readers(contacts, since, look, method)
        pasts, cut = [], {}
        for old in tenures:
            gone = old.cut < since - method.lookback
            if old.since >= since or gone or old.number in method.ignore or is_hub(old.number):
                continue
            end = min(since, old.cut)
            past = circle(old.number, max(old.since, end - method.history), end)
            pasts.append([contact for contact in past if not is_hub(contact)])
            if old.cut < since + method.grace:
                cut[old[:2]] = len(pasts[-1])
        memberships = Counter(contact for past in pasts for contact in past)
        sizes = Counter(len(past) for past in pasts if past)
        degrees = graph.contacts.degrees(span)
        assert Counter(degrees.sizes.tolist()) == sizes
        assert sorted(degrees.memberships) == sorted(memberships.values())
        assert degrees.cut == cut

        answers = [candidates(contacts, tenures, probe, since, look, method) for probe in probes]
        pairs = sorted(
            (row, (number, connected), k, pytest.approx(-negated, abs=2e-9))
            for row, (_, scored) in enumerate(answers)
            for (negated, number, connected, k), _ in scored
        )
        counts, found = ranked(graph.contacts, Probes.of(lines), span, EVERY)
        assert counts.tolist() == [size for size, _ in answers]
        rows = zip(found.probe, found.line, found.overlap, found.score / 1e9, strict=True)
        assert sorted(rows) == pairs
        compared += len(pairs)
    return compared
