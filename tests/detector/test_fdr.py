import numpy as np
import pytest
from scipy.stats import false_discovery_control, norm

from callprint_detector import fdr


@pytest.mark.parametrize("unlisted", [0, 1, 5000])
def test_adjusted_p_values_equal_scipys(unlisted):
    random = np.random.default_rng(1)
    for size in range(1, 60):
        # Drawn with replacement, for ties.
        p = random.choice([0, 1, *random.random(size) ** 8], size)
        by, bh = (
            false_discovery_control(np.append(p, np.ones(unlisted)), method=name)[:size]
            for name in ("by", "bh")
        )
        assert fdr.benjamini_yekutieli(p, size + unlisted) == pytest.approx(by, rel=1e-12)
        levels = fdr.Rule(size + unlisted).step_up(fdr.inverse(p))
        assert np.minimum(1, levels) == pytest.approx(bh, rel=1e-12)


def test_an_empty_family_has_no_discoveries():
    assert len(fdr.benjamini_yekutieli(np.zeros(0), 0)) == 0


def normal_ratios(shift):
    """A returner's z is shifted. Gives the ratios on a grid, and both kinds' shares at each."""
    z = np.arange(-4, 12, 0.01)
    honest, returners = norm.pdf(z) * 0.01, norm.pdf(z - shift) * 0.01
    return returners / honest, honest, returners


@pytest.mark.parametrize(("shift", "reach"), [(3, 40), (4, 40), (5, 300)])
def test_the_bound_is_nearly_met_under_the_worst_dependence_and_never_passed(shift, reach):
    """Honest lines that could pass at rank j come just j at a time, as in Guo and Rao (2008)."""
    size, q = 2000, 0.05
    ratios, honest, returners = normal_ratios(shift)
    rule = fdr.Rule(size, fdr.largest_boost(ratios, returners, size, reach, q), reach)
    false = 0.0
    for ratio, share in zip(ratios[::-1], honest[::-1], strict=True):
        together = np.flatnonzero(ratio >= rule.needed(np.arange(1, size + 1), q))
        if len(together):
            lines = 1 + together[0]
            assert (rule.step_up(np.full(lines, ratio)) <= q).all()
            false += share * size / lines
    assert rule.boost > 1
    assert 0.6 * q < false <= q


@pytest.mark.parametrize("returners", [0, 15])
def test_repeated_looks_keep_the_promise_where_households_move_together(returners):
    """Six looks that share their earlier days. Whatever passes at any look stays an alert."""
    random, size, shares = np.random.default_rng(returners), 1000, []
    shifts, reach = 1.6 * np.sqrt(np.arange(1, 7)), 1.25 * max(1, returners)
    laws = map(normal_ratios, shifts)
    rules = [fdr.Rule(size, fdr.largest_boost(e, p, size, reach, 0.05), reach) for e, _, p in laws]
    for _ in range(300):
        own, household = random.normal(size=(6, size)), random.normal(size=(6, size // 10))
        steps = 0.5 * own + 0.75**0.5 * np.repeat(household, 10, axis=1)
        steps[:, :returners] += 1.6
        z = np.cumsum(steps, axis=0) / np.sqrt(np.arange(1, 7))[:, None]
        ratios = np.exp(shifts[:, None] * z - shifts[:, None] ** 2 / 2)
        ever = np.any([rule.step_up(e) <= 0.05 for rule, e in zip(rules, ratios, strict=True)], 0)
        shares.append(ever[returners:].sum() / max(1, ever.sum()))
    assert np.mean(shares) <= 0.05
