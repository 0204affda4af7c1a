"""The self-check: what can be told of the detector without labels."""

from collections import Counter
from math import ceil

from detector.deciding.decisions import Decision, threshold
from detector.deciding.family import Family
from detector.deciding.looks import STRONG
from detector.deciding.report import Health


def check_health(family: Family, decision: Decision) -> Health | None:
    """None if no line in the window was tested against controls."""
    looks, fits = family.looks.values(), family.fits
    lines = Counter((look.line.since, look.days) for look in looks if look.hypotheses)
    used = [(fits[span], count) for span, count in sorted(lines.items()) if span in fits]
    if not used:
        return None
    size = lines.total()
    smallest = min(fit.smallest_p for fit, _ in used)
    needed = ceil(smallest / threshold(1, size, family.method))
    found = sum(
        count * sum(p <= decision.threshold for p in fit.returners) / max(1, len(fit.returners))
        for fit, count in used
    )
    return Health(
        controls=min(fit.controls for fit, _ in used),
        lines_needed=needed,
        blind=needed > size or smallest > STRONG,
        recall=found / sum(count for _, count in used),
        held_out_passed=sum(fit.held_out_passed for fit, _ in used),
        held_out_expected=sum(fit.held_out_expected for fit, _ in used),
    )
