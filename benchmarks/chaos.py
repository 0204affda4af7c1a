"""Random faults against real servers: python -m benchmarks.chaos [--seed N] [--rounds N]

Each round streams a new history twice. The first time, service processes meet two faults a day, and
must end with the graph and alerts of a clean run. The second time, restores, erasures, verdicts,
late records and new settings come between the days, and after each day a consumer that follows
docs/alerts.md must believe what the store says. No restore may bring an erased number back, or lose
a hold, a verdict or a setting. A seed fixes the histories and the faults, though not the
instruction on which each one lands.
"""

import os
import time
import traceback
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from callprint.stack import Stack
from harness.chaos import SERVER_FAULTS, SERVICE_FAULTS, STORE_FAULTS, Round
from harness.deployment import Deployment
from harness.histories import History
from harness.sequences import Sequence

FAULTS = (*SERVICE_FAULTS, *SERVER_FAULTS, *STORE_FAULTS)


def with_faults(deployment: Deployment, history: History, seed: int, stack: Stack) -> Counter[str]:
    outcome = Round(deployment, history, seed, stack=stack).run(FAULTS, a_day=2)
    print(f"like a clean run, with {outcome['alerts']} alerts", flush=True)
    return outcome


def with_sequences(deployment: Deployment, history: History, seed: int, _: Stack) -> Counter[str]:
    steps = Sequence(deployment, history, seed).run()
    print(f"consumers agree with the store, after {steps.total()} steps", flush=True)
    return Counter({f"step {name}": count for name, count in steps.items()})


ROUNDS = {"faults": with_faults, "sequences": with_sequences}


@click.command(help=__doc__)
@click.option("--seed", default=0, help="The first round's seed. Each later round takes the next.")
@click.option("--rounds", default=10, help="Each has a history of its own.")
@click.option("--days", default=15, type=click.IntRange(15), help="Days of each history.")
@click.option("--shards", default=1, help="Neo4j servers. A fault strikes one of them.")
@click.option("--only", type=click.Choice(list(ROUNDS)), help="One half of each round.")
def main(seed: int, rounds: int, days: int, shards: int, only: str | None) -> None:
    kinds = [only] if only else list(ROUNDS)
    total: Counter[str] = Counter()
    # Servers that are killed every few minutes never repay the optimising compiler's work.
    os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")
    with TemporaryDirectory(prefix="callprint-chaos-") as folder:
        stack = Stack(Path(folder) / "stack")
        try:
            variables, began = stack.up(shards=shards), time.monotonic()
            for at in range(seed, seed + rounds):
                for kind in kinds:
                    print(f"seed {at}, {kind}: ", end="", flush=True)
                    (logs := Path(folder) / f"{at}-{kind}").mkdir()
                    try:
                        with Deployment(variables, logs) as deployment:
                            total += ROUNDS[kind](
                                deployment, History(at, days, lines=30), at, stack
                            )
                    except Exception:
                        for log in sorted(logs.glob("*.log")):
                            print(f"\n{log.name}:\n{log.read_text()}")
                        traceback.print_exc()
                        total["FAILED rounds"] += 1
                        stack.up()
            seconds = time.monotonic() - began
        finally:
            stack.down()
    print(f"{seconds:.0f} s:", ", ".join(f"{what} {n}" for what, n in sorted(total.items())))
    raise SystemExit(bool(total["FAILED rounds"]))


if __name__ == "__main__":
    main()
