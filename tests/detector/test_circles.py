from collections import Counter
from random import Random

import numpy as np
import pytest

from callprint_detector.memory.circles import CircleReader
from callprint_detector.memory.codes import encode
from callprint_detector.memory.pairs import PairTicks
from callprint_detector.records.calls import Calls
from callprint_detector.ticks import TICK


@pytest.mark.parametrize("seed", range(5))
def test_circles_are_right_for_looks_of_any_length_in_any_order(seed):
    random, pairs, names = Random(seed), PairTicks(), [str(n) for n in range(12)]
    met = {(*sorted(random.sample(names, 2)), random.randrange(200)) for _ in range(3000)}
    pairs.add(Calls.of((a, b, tick * TICK) for a, b, tick in met))
    ignored = np.array(pairs.names(np.arange(len(pairs)))) == "0"
    reader = CircleReader(pairs.adjacency, ignored)
    for _ in range(40):
        since, asked = random.randrange(200), random.sample([*names, "unknown"], 5)
        ticks = range(since, since + random.choice((1, 3, 28, 62, 63, 64, 100)))
        until = [random.choice((since - 1, since + 2, ticks.stop, 10**6)) for _ in asked]
        expected = Counter(
            (place, other)
            for place, name in enumerate(asked)
            for a, b, tick in met
            for one, other in ((a, b), (b, a))
            if one == name and other != "0" and tick in ticks and tick < until[place]
        )
        places, others, days = reader.read_often(
            pairs.find(encode(asked)), ticks, np.array(until), 28
        )
        found = zip(places, pairs.names(others), strict=True)
        assert dict(zip(found, days, strict=True)) == expected
