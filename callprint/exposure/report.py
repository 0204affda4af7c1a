"""An audit in words, and as one HTML page."""

from markupsafe import Markup

from callprint.exposure.audit import NO_CERTIFICATE, TARGETS, Audit, margin_of
from callprint.reports import charts
from callprint.reports.charts import Axis, Series
from callprint.reports.pages import percent, render

_NEAR_THRESHOLD = 0.8


def amount(value: float | None) -> str:
    """Write a figure to three digits or more, or "unknown" for None."""
    if value is None:
        return "unknown"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def conclusion(audit: Audit) -> str:
    """Say whether the count is safe to publish, for a reader who knows nothing of the method."""
    publishing = (
        "If default spreads as this audit's model assumes, publishing the number of defaulters"
    )
    if not audit.giant_forms:
        safe = (
            f"{publishing} is safe, as far as this audit can tell: default stays within small "
            "groups, so the number exposes no customer."
        )
        if audit.threshold and audit.plan.spread > _NEAR_THRESHOLD * audit.threshold:
            return f"{safe} It is only just safe: a slightly more contagious default changes that."
        return safe
    if exposed := audit.classified[95]:
        customers = "customer" if exposed == 1 else "customers"
        harm = f"{publishing} would expose about {exposed:,} {customers}"
    else:
        harm = (
            f"{publishing} would single nobody out with near certainty, but would show whether "
            f"default had swept through a group of about {audit.giant_mean:,.0f} customers"
        )
    if audit.wasserstein_noise is None or audit.always_active or audit.giant_reached == 1:
        return f"{harm}, and this audit could not measure the noise that would hide them."
    margin = margin_of(audit.wasserstein_noise)
    if margin >= audit.giant_mean / 2:
        return f"{harm}, and enough noise to hide them makes the number useless."
    return (
        f"{harm}. Noise of up to {margin:,} either way meets the privacy budget that you set, and "
        "leaves the number usable."
    )


def assumption(audit: Audit) -> str:
    """Say what the conclusion assumes, for a reader who knows nothing of the method."""
    onset = ""
    if audit.threshold:
        onset = f" (the risk begins at about {percent(audit.threshold)})"
    return (
        f"This assumes that a defaulter passes default to {percent(audit.plan.spread)} of their "
        f"contacts{onset}, and that the reader knows who calls whom. A customer is exposed when "
        "the number lets such a reader tell, with 95% confidence, that they defaulted."
    )


def summary(audit: Audit) -> str:
    """State the conclusion in the method's own terms."""
    start = f"At a spread of {audit.plan.spread:g},"
    if audit.giant_forms:
        found = (
            f"{start} a giant component of about {audit.giant_mean:,.0f} of {audit.nodes:,} "
            f"people forms. A reader who sees that a cascade reached it can classify "
            f"{audit.classified[95]:,} of them with 95% confidence."
        )
    else:
        later = f"one does from {audit.threshold:.2g}" if audit.threshold else "none ever does"
        found = f"{start} no giant component forms among {audit.nodes:,} people; {later}."
    if audit.wasserstein_noise is None:
        return f"{found} The noise that would hide a person could not be measured."
    return (
        f"{found} Hiding a person at ε = {audit.plan.epsilon:g} takes noise of scale about "
        f"{amount(audit.wasserstein_noise)}, where ordinary differential privacy adds "
        f"{amount(audit.ordinary_noise)}."
    )


def findings(audit: Audit) -> list[tuple[str, str]]:
    """List the audit's figures as rows of a name and a value."""

    def spread(value: float | None) -> str:
        return "none" if value is None else f"{value:.2g}"

    rows = [
        ("People", f"{audit.nodes:,}"),
        ("Edges", f"{audit.edges:,}"),
        ("Spread at which a giant forms", spread(audit.threshold)),
        ("The same, from degrees alone", spread(audit.threshold_by_degrees)),
        ("Largest component, mean", f"{audit.giant_mean:,.1f}"),
        ("Second component, mean", f"{audit.second_mean:,.1f}"),
        ("Cascades that reach the largest", percent(audit.giant_reached)),
        *((f"People classified at {at}%", f"{n:,}") for at, n in audit.classified.items()),
    ]
    if distance := audit.distance:
        samples = f"{distance.active_samples:,} active, {distance.inactive_samples:,} inactive"
        rows += [("Largest distance W∞", f"{distance.largest:,}"), ("Its samples", samples)]
    return rows


def choices(audit: Audit) -> list[tuple[str, str, str]]:
    """List what may be published, its Laplace scale, and how often the reader is then right."""

    def right(name: str) -> str:
        share = getattr(audit.accuracy, name, None)
        return "–" if share is None else percent(share)

    return [
        ("The exact total", "0", right("exact_total")),
        ("Ordinary differential privacy", amount(audit.ordinary_noise), right("ordinary")),
        ("The Wasserstein mechanism", amount(audit.wasserstein_noise), right("wasserstein")),
        ("Nothing", "–", right("no_total")),
    ]


def html(audit: Audit) -> str:
    """Render the audit as one HTML page, which needs no other file."""
    return render(
        "exposure.html",
        audit=audit,
        conclusion=conclusion(audit),
        assumption=assumption(audit),
        margin=audit.wasserstein_noise and margin_of(audit.wasserstein_noise),
        summary=summary(audit),
        findings=findings(audit),
        choices=choices(audit),
        caveat=NO_CERTIFICATE,
        targets=min(TARGETS, audit.nodes),
        amount=amount,
        charts={"onset": _onset(audit), "totals": _totals(audit), "chances": _chances(audit)},
    )


def _onset(audit: Audit) -> Markup:
    spread, nodes = audit.plan.spread, audit.nodes
    series = [
        Series("Largest", [(at.spread, at.giant / nodes) for at in audit.curve]),
        Series("Second", [(at.spread, at.second / nodes) for at in audit.curve], "green"),
        Series("This audit", [(spread, 0), (spread, 1)], "orange", dashed=True),
    ]
    y = Axis("Share of people", 0, 1, form=percent)
    return charts.lines("Component sizes against spread", Axis("Spread", 0, 1), y, series)


def _totals(audit: Audit) -> Markup:
    x = Axis("People reached", 0, audit.total_most, whole=True)
    y = _counts("Cascades", audit.total_histogram)
    mark = "mean", audit.total_mean
    return charts.histogram("Cascades by their total", x, y, audit.total_histogram, mark)


def _chances(audit: Audit) -> Markup:
    x = Axis("Chance of lying in the largest component", 0, 1, form=percent)
    y = _counts("People", audit.chance_histogram)
    return charts.histogram("People by their chance", x, y, audit.chance_histogram, ("95%", 0.95))


def _counts(label: str, counts: list[int]) -> Axis:
    return Axis(label, 0, 1.15 * max(counts), whole=True)
