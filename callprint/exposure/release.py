"""Adding the Wasserstein mechanism's noise to a count, so that it may be published."""

from dataclasses import dataclass
from importlib.util import find_spec

from callprint.exposure.audit import NO_CERTIFICATE, Audit, margin_of
from callprint_detector.errors import InputError

_REMEDY = "Try fewer --seeds, a lower --spread or more --cascades"


@dataclass(frozen=True)
class Release:
    """A count that may be published, and how far it can be trusted."""

    noised_count: int
    # The noise stays within this at least 95% of the time.
    margin: int
    useless: bool
    warnings: list[str]


def require_opendp() -> None:
    """Raise `InputError` unless the extra that draws the noise is installed."""
    if find_spec("opendp") is None:
        raise InputError("--release needs OpenDP: pip install 'callprint[exposure]'")


def release(count: int, audit: Audit) -> Release:
    """Add the noise that an audit calls for to a count, or raise `InputError` if that is unknown.

    The result, warnings included, depends on the true count only through the noised one.
    """
    if count > audit.nodes:
        raise InputError(f"the count to --release is more than the graph's {audit.nodes:,} people")
    if audit.always_active:
        raise InputError(
            f"nothing is released: every cascade reached {audit.always_active:,} of the people, "
            f"so the noise that they need is unknown. {_REMEDY}"
        )
    if audit.giant_forms and audit.giant_reached == 1:
        raise InputError(
            "nothing is released: every cascade reached the giant component, so the sample lacks "
            f"the rare small totals that set the noise. {_REMEDY}"
        )
    if audit.wasserstein_noise is None:
        raise InputError("nothing is released: no distance was measured. Use more --cascades")
    noised = count + discrete_laplace(audit.wasserstein_noise)
    margin = margin_of(audit.wasserstein_noise)
    useless = margin >= min(noised, audit.nodes / 2)
    warnings = [NO_CERTIFICATE, "Each release of the same count spends ε again: publish only one."]
    if useless:
        warnings.append(
            f"The noise leaves this count useless: it may be off by {margin:,} either way, among "
            f"{audit.nodes:,} people."
        )
    return Release(noised, margin, useless, warnings)


def discrete_laplace(scale: float) -> int:
    """Draw an integer k with P(k) ∝ exp(−|k| / scale), by OpenDP's exact sampler, with no seed.

    It is drawn in integers, since the low bits of floating-point noise can give the count away.
    """
    import opendp.prelude as dp

    dp.enable_features("contrib")
    noisy = dp.m.make_laplace(dp.atom_domain(T="i64"), dp.absolute_distance(T="i64"), scale)
    return int(noisy(0))
