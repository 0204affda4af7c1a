"""A day's looks are checked for clues together, and no look may change another's."""

from collections import Counter

import pytest

from callprint_detector.closing import close_tick
from callprint_detector.memory import MemoryGraph
from callprint_detector.scoring.clues import with_clues
from callprint_detector.scoring.looks import Look, Suspect
from harness.histories import History
from tests.detector.town import Town, friends


def without_clues(look):
    best = tuple(Suspect(one.line, one.score, one.overlap, one.tail) for one in look.suspects)
    return Look(look.line, look.days, look.null, suspects=best)


def test_each_cohort_gets_the_clues_that_it_would_get_alone():
    seen = Counter()
    for seed in range(3):
        history = History(seed)
        method, graph = history.method, history.add_to(MemoryGraph(history.start))
        for tick in history.ticks:
            closing = close_tick(graph, method, history.start, tick)
            looks = list(map(without_clues, closing.looks))
            lines = graph.lines.of({look.line.number for look in looks})
            alone = {}
            for since in {look.line.since for look in looks}:
                cohort = [look for look in looks if look.line.since == since]
                alone |= with_clues(graph, method, lines, cohort)
            assert with_clues(graph, method, lines, looks) == alone, (seed, tick)
            seen["mixed days"] += len({look.line.since for look in looks}) > 1
            seen["handsets"] += sum(bool(look.last_user) for look in alone.values())
    assert min(seen.values()) > 10


@pytest.mark.parametrize(("day", "is_common"), [(4, [True, False]), (3, [False, False])])
def test_a_handset_is_common_only_for_the_line_whose_past_has_its_users(day, is_common):
    # Calls show a handset's users for the 15 days before a connection.
    town = Town(looks=(1, 3), common_limit=3)
    for at in range(3):
        town.handset(f"settled{at}", "H", day, day + 1)
    for number, since in ("earlier", 19), ("later", 21):
        town.line(number, friends(number), since)
        town.handset(number, "H", 21, 22)
    town.close(21)
    looks = {look.line.number: look for look in town.closings[21].looks}
    assert [not looks[number].has_handset for number in ("earlier", "later")] == is_common


def test_of_two_new_lines_of_one_person_only_the_later_leads_to_the_other():
    town = Town(looks=(1, 3))
    for number, since in ("earlier", 19), ("later", 21):
        town.line(number, friends(number), since, name="Ann Lee", address="12 Mill Road")
    town.close(21)
    sharing = {
        look.line.number: [one.line.number for one in look.sharing]
        for look in town.closings[21].looks
    }
    assert sharing == {"earlier": [], "later": ["earlier"]}
