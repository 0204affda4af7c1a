"""callprint across nine hosts, which are network namespaces of this machine.

    sudo .venv/bin/python -m benchmarks.hosts faults
    sudo .venv/bin/python -m benchmarks.hosts delay

There are three Kafka brokers at replication 3, three Neo4j shards, two services and a console. It
needs Linux, 6 GB of memory, Java, and Debian's iproute2, nftables, vde-switch, vde-wirefilter and
libfaketime. No packet leaves its namespaces, and all that it starts ends with it.
"""

import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click

from benchmarks.hosts.delay import Study
from benchmarks.hosts.faults import HOSTS
from benchmarks.hosts.network import Network, enter_sandbox
from benchmarks.hosts.run import RESUME_SECONDS, Run, Tally
from benchmarks.hosts.servers import Servers
from benchmarks.hosts.site import Site
from harness.histories import History

# A tiny store doubles so often that planning its queries again would be most of the work.
_FOR_TINY_STORES = {"dbms.cypher.min_replan_interval": "1h"}
_KEEP = click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    help="A new folder in which to leave the logs and the servers' data.",
)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--seed", default=0, help="The first run's seed. Each later run takes the next.")
@click.option("--runs", default=4, help="Each has a history of its own.")
@click.option("--days", default=16, type=click.IntRange(15), help="Days of each history.")
@click.option("--burst", default=24, type=click.IntRange(1, 40), help="Faults on each day.")
@_KEEP
def faults(seed: int, runs: int, days: int, burst: int, keep: Path | None) -> None:
    """Stream histories through faults, and compare the outcome with a clean run's.

    One run with no fault comes first. In the others, each day brings a burst of overlapping faults,
    and a restore, an erasure, a hold or a verdict. All work must resume within a minute of the
    burst's last repair. A seed fixes the histories, but not the instant at which a fault lands.
    """
    tally = Tally()
    with _hosts(keep, _FOR_TINY_STORES) as (folder, network, servers):
        variables = servers.up()
        (logs := folder / "clean").mkdir()
        with Site(network, variables, logs) as site:
            Run(network, servers, site, History(seed, days, lines=30), seed).warm_up()
        for at in range(seed, seed + runs):
            (logs := folder / f"run-{at}").mkdir()
            try:
                with Site(network, variables, logs) as site:
                    Run(network, servers, site, History(at, days, lines=30), at).play(burst, tally)
                outcome = "like a clean run"
            except Exception:
                traceback.print_exc()
                outcome = "FAILED"
            tally.others[f"runs {outcome}"] += 1
            print(f"Run {at}: {outcome}")
            _report(tally)
    raise SystemExit(bool(tally.others["runs FAILED"]) or max(tally.resumed) > RESUME_SECONDS)


@main.command()
@_KEEP
def delay(keep: Path | None) -> None:
    """Time ingest, a closing and a signal with and without 20 ms, and count their requests."""
    with (
        _hosts(keep, {}) as (folder, network, servers),
        Site(network, servers.up(), folder) as site,
    ):
        for row in Study(network, site).rows():
            print(row, flush=True)


@contextmanager
def _hosts(
    keep: Path | None, neo4j_settings: dict[str, str]
) -> Iterator[tuple[Path, Network, Servers]]:
    enter_sandbox()
    with ExitStack() as stack:
        scratch = TemporaryDirectory(prefix="callprint-hosts-", ignore_cleanup_errors=True)
        folder = Path(stack.enter_context(scratch))
        network = Network(HOSTS, folder)
        if keep:
            (folder := keep.absolute()).mkdir(parents=True)
        yield folder, network, stack.enter_context(Servers(network, folder, neo4j_settings))


def _report(tally: Tally) -> None:
    print(f"So far, {tally.faults.total()} faults: {_listed(tally.faults)}")
    print(f"Also: {_listed(tally.others)}")
    if times := tally.resumed:
        slow = sum(seconds > RESUME_SECONDS for seconds in times)
        print(
            f"After {len(times)} bursts, work resumed in a median of {median(times):.0f} s, "
            f"and at most {max(times):.0f} s. {slow} took over {RESUME_SECONDS} s.",
            flush=True,
        )


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{what} {count}" for what, count in sorted(counts.items()))


if __name__ == "__main__":
    main()
