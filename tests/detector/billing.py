"""Billing at its most erratic."""

from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK

KINDS = ("connected", "disconnected", "suspended", "restored", "settled", "unrelated")


def random_history(random, numbers="abc", accounts="AB", start=0):
    """Events of a few numbers and accounts, within six days, and often at one moment."""
    return [
        LineEvent(
            random.choice(numbers),
            random.choices(KINDS, (4, 3, 2, 1, 1, 1))[0],
            start * TICK + random.randrange(12) * TICK // 2 + random.choice((0, 0, 7)),
            reason=random.choice((None, "fraud", "lost")),
            account=random.choice((None, *accounts)),
            other=random.choice(numbers) if random.random() < 0.15 else None,
            debt=random.choice((None, "5", "70")),
            void=random.random() < 0.1,
        )
        for _ in range(14)
    ]
