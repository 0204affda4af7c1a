"""Measures what a published total tells about each person, and how much noise would hide it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, log

import numpy as np

from callprint.exposure import onset
from callprint.exposure.cascades import Cascades, run
from callprint.exposure.network import Network
from callprint.exposure.wasserstein import UNMEASURED, distances
from callprint.progress import Track, untracked
from callprint.reports.pages import percent
from callprint_detector.errors import InputError
from callprint_detector.records.calls import Ints

LEVELS = (90, 95, 99)
TARGETS = 10
NO_CERTIFICATE = (
    "The distance comes from sampled cascades. It is an estimate, can be too low or too high, "
    "and certifies no privacy."
)
_BINS = 20
_FEW = 30


@dataclass(frozen=True)
class AuditPlan:
    """The model of spread, and how many cascades to draw from it. The flags explain each field."""

    spread: float = 0.3
    seeds: int = 1
    cascades: int = 1000
    epsilon: float = 1.0
    core: int | None = None
    random_seed: int = 0


@dataclass(frozen=True)
class Distance:
    """The furthest that any one person's status moves the total, and the evidence for it.

    The samples are the cascades that reached that person, and those that did not.
    """

    largest: int
    active_samples: int
    inactive_samples: int


@dataclass(frozen=True)
class ExposedPerson:
    """A person whose status the published total gives away.

    `chance` is that of lying in the largest component, and `distance` is how far this person's
    status moves the total.
    """

    id: str
    contacts: int
    chance: float
    distance: int | None
    active_samples: int
    inactive_samples: int


@dataclass(frozen=True)
class Accuracy:
    """How often a reader is right about the most exposed people, by what is published."""

    no_total: float
    exact_total: float
    ordinary: float
    wasserstein: float | None


@dataclass(frozen=True)
class Audit:
    """Everything that an audit found, as docs/exposure.md explains it.

    Only `individuals` names people.
    """

    plan: AuditPlan
    nodes: int
    edges: int
    giant_forms: bool
    threshold: float | None
    threshold_by_degrees: float | None
    giant_mean: float
    second_mean: float
    # The share of cascades that reach the largest component.
    giant_reached: float
    total_mean: float
    # People whose status a reader can tell, by per cent of confidence.
    classified: dict[int, int]
    distance: Distance | None
    always_active: int
    never_active: int
    # The scales of Laplace noise that ordinary differential privacy and the Wasserstein mechanism
    # add.
    ordinary_noise: float
    wasserstein_noise: float | None
    accuracy: Accuracy | None
    # People by their chance, from 0 to 1, and cascades by their total, from 0 to `total_most`.
    chance_histogram: list[int]
    total_histogram: list[int]
    total_most: int
    curve: list[onset.Sizes]
    individuals: list[ExposedPerson]
    notes: list[str]
    warnings: list[str]


def audit(
    network: Network,
    plan: AuditPlan,
    notes: Sequence[str] = (),
    individuals: int = 0,
    track: Track = untracked,
) -> Audit:
    """Simulate cascades on a network, and measure what their totals give away.

    `individuals` is how many of the most exposed people to name.
    """
    if not network.edges:
        raise InputError("no two people in the graph are in contact, so nothing can spread")
    notes = list(notes)
    if plan.core is not None:
        whole, network = network, network.core(plan.core)
        notes.append(
            f"Only the largest component of the {plan.core}-core is audited: {network.nodes:,} "
            f"of {whole.nodes:,} people."
        )
    notes.append(
        f"Each of {plan.cascades:,} cascades starts from {plan.seeds:,} "
        f"{'person' if plan.seeds == 1 else 'people'}, drawn uniformly, and crosses each edge "
        f"with probability {plan.spread:g}. The reader is assumed to know that, and the graph."
    )
    rng = np.random.default_rng(plan.random_seed)
    cascades = run(network, plan.spread, plan.seeds, plan.cascades, rng, track)
    threshold = onset.threshold(network, plan.random_seed)
    forms = threshold is not None and plan.spread >= threshold
    apart = distances(cascades)
    chance, times = cascades.chance, cascades.times_active
    distance = _largest(cascades, apart)
    noise = max(distance.largest, 1) / plan.epsilon if distance else None
    most = int(cascades.total.max())
    return Audit(
        plan=plan,
        nodes=network.nodes,
        edges=network.edges,
        giant_forms=forms,
        threshold=threshold,
        threshold_by_degrees=onset.threshold_by_degrees(network),
        giant_mean=float(cascades.giant.mean()),
        second_mean=float(cascades.second.mean()),
        giant_reached=float(cascades.giant_active.mean()),
        total_mean=float(cascades.total.mean()),
        classified={level: int((chance >= level / 100).sum()) if forms else 0 for level in LEVELS},
        distance=distance,
        always_active=int((times == plan.cascades).sum()),
        never_active=int((times == 0).sum()),
        ordinary_noise=1 / plan.epsilon,
        wasserstein_noise=noise,
        accuracy=_accuracy(cascades, 1 / plan.epsilon, noise) if forms else None,
        chance_histogram=np.histogram(chance, _BINS, (0, 1))[0].tolist(),
        total_histogram=np.histogram(cascades.total, _BINS, (0, most))[0].tolist(),
        total_most=most,
        curve=[onset.sizes_at(network, at / _BINS, plan.random_seed) for at in range(_BINS + 1)],
        individuals=list(_people(network, cascades, apart, individuals)),
        notes=notes,
        warnings=list(_warnings(cascades, distance, forms)),
    )


def margin_of(scale: float) -> int:
    """Give the margin within which Laplace noise of this scale stays at least 95% of the time."""
    return ceil(scale * log(20))


def reader_accuracy(cascades: Cascades, scale: float) -> float:
    """Estimate how often a reader of the noised total is right about the most exposed people.

    The reader guesses that the cascade reached them if the total, plus Laplace noise of this scale,
    is over half the size of the largest component. The first half of the cascades picks those
    people, and the second half judges the guess.
    """
    half = len(cascades) // 2
    over = cascades.total[half:] - cascades.giant[:half].mean() / 2
    flipped = np.exp(-np.abs(over) / scale) / 2 if scale else np.zeros(len(over))
    right = cascades.active(_targets(cascades))[:, half:] == (over > 0)
    return float(np.where(right, 1 - flipped, flipped).mean())


def _targets(cascades: Cascades) -> Ints:
    return np.argsort(-cascades.times_in_giant[0], kind="stable")[:TARGETS]


def _accuracy(cascades: Cascades, ordinary: float, wasserstein: float | None) -> Accuracy:
    shares = cascades.active(_targets(cascades))[:, len(cascades) // 2 :].mean(axis=1)
    blind = float(np.maximum(shares, 1 - shares).mean())

    def best(scale: float) -> float:
        """Take the better of guessing from the total and guessing blind, as a reader may."""
        return max(blind, reader_accuracy(cascades, scale))

    return Accuracy(blind, best(0), best(ordinary), wasserstein and best(wasserstein))


def _largest(cascades: Cascades, apart: Ints) -> Distance | None:
    if apart.max() == UNMEASURED:
        return None
    times = cascades.times_active[apart == apart.max()]
    # Of several people at that distance, the best sampled one is the best evidence for it.
    active = int(times[np.minimum(times, len(cascades) - times).argmax()])
    return Distance(int(apart.max()), active, len(cascades) - active)


def _people(
    network: Network, cascades: Cascades, apart: Ints, count: int
) -> Iterator[ExposedPerson]:
    chance, degrees = cascades.chance, network.degrees()
    for node in np.lexsort((-degrees, -chance))[:count].tolist():
        active = int(cascades.times_active[node])
        yield ExposedPerson(
            network.names[node],
            int(degrees[node]),
            float(chance[node]),
            None if apart[node] == UNMEASURED else int(apart[node]),
            active,
            len(cascades) - active,
        )


def _warnings(cascades: Cascades, distance: Distance | None, forms: bool) -> Iterator[str]:
    count, times = len(cascades), cascades.times_active
    if always := int((times == count).sum()):
        yield (
            f"Every cascade reached {always:,} of the people, so their distance is unknown, and "
            "may be far larger."
        )
    if never := int((times == 0).sum()):
        yield (
            f"No cascade reached {never:,} of the people, so the distance leaves them out. More "
            "--cascades would measure more of them."
        )
    if distance and (few := min(distance.active_samples, distance.inactive_samples)) < _FEW:
        yield f"The distance rests on a sample of only {few}, and may move with --random-seed."
    if forms and (missed := count - int(cascades.giant_active.sum())) < count / 100:
        yield (
            f"{missed or 'None'} of {count:,} cascades missed the giant component. Its people can "
            "be classified with no total at all. The true distance is set by the rare small "
            "totals, and may be as large as the giant."
        )
    if forms and (ratio := cascades.second.mean() / cascades.giant.mean()) > 0.25:
        yield (
            f"The second component is {percent(ratio)} of the largest in size, so a total may not "
            "show which one a cascade reached."
        )
