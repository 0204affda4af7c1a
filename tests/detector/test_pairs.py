from collections import defaultdict
from random import Random

import numpy as np
import pytest

from callprint_detector.memory.codes import encode
from callprint_detector.memory.growing import Sorted, appended
from callprint_detector.memory.pairs import PairTicks
from callprint_detector.records.calls import Calls
from callprint_detector.records.contacts import HANDSET, pairs_of
from callprint_detector.records.names import Names
from callprint_detector.ticks import TICK

NAMES = ["7", "007", "+7", "+007", "+", "9" * 17, "9" * 18, "7a", "名前", f"{HANDSET}7", "+-7"]


@pytest.mark.parametrize("seed", range(10))
def test_pairs_are_a_set_whatever_the_order_of_adding_reading_absorbing_and_dropping(seed):
    random, table, expected = Random(seed), PairTicks(), defaultdict(set)
    names = NAMES + [f"+44{n}" for n in range(30)]
    for _ in range(12):
        rows = [
            (*random.sample(names, 2), random.randrange(20)) for _ in range(random.randrange(99))
        ]
        batch = Calls.of((a, b, tick * TICK) for a, b, tick in rows)
        alone = PairTicks()
        alone.add(batch)
        if rows:
            assert sorted(alone.page(0, 100)) == sorted(pairs_of(batch))
        table.add(batch) if random.random() < 0.5 else table.absorb(alone)
        for a, b, tick in rows:
            expected[min(a, b), max(a, b)].add(tick)
        if random.random() < 0.2:
            table.drop_before(first := random.randrange(10))
            for ticks in expected.values():
                ticks -= set(range(first))
        if random.random() < 0.5:
            pages = (pair for at in range(0, table.pair_count, 50) for pair in table.page(at, 50))
            assert sorted(pages) == sorted((*p, sorted(t)) for p, t in expected.items() if t)


@pytest.mark.parametrize("split", range(len(NAMES) + 1))
def test_names_that_follow_others_get_the_codes_that_they_get_alone(split):
    head, rest = NAMES[:split], NAMES[split:]
    together = encode(Names.of(head).followed_by(rest, HANDSET)).tolist()
    assert together == [encode([name])[0] for name in head + [HANDSET + one for one in rest]]


@pytest.mark.parametrize("seed", range(5))
def test_growing_arrays_hold_what_lists_would(seed):
    random, column, index, keys = Random(seed), np.zeros(0, np.int64), Sorted(), []
    for _ in range(30):
        more = [random.randrange(-9, 9) for _ in range(random.randrange(6))]
        before, column = column, appended(column, more)
        index.add(np.array(more, np.int64))
        assert before.tolist() == keys
        keys += more
        assert column.tolist() == keys
        rows = [[row for row, key in enumerate(keys) if key == one] for one in range(-10, 10)]
        assert [found.tolist() for found in index.find(range(-10, 10))] == rows
