"""Random faults against real servers: python -m benchmarks.chaos [--seed N] [--minutes M]

Each round streams a new history through service processes, with one fault a day, and must end
with the graph and alerts of a clean run. A seed fixes the histories and the faults, though not
the instruction on which each one lands.
"""

import time
from collections import Counter
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from callprint.stack import Stack
from tests.deployment import Deployment
from tests.faults.chaos import SERVER_FAULTS, SERVICE_FAULTS, Round
from tests.histories import History


@click.command(help=__doc__)
@click.option("--seed", default=0, help="The first round's seed. Each later round takes the next.")
@click.option("--minutes", default=10.0, help="No round begins after this long.")
def main(seed: int, minutes: float) -> None:
    total: Counter[str] = Counter()
    with TemporaryDirectory(prefix="callprint-chaos-") as folder:
        stack = Stack(Path(folder) / "stack")
        try:
            variables, began = stack.up(), time.monotonic()
            for at in count(seed):
                print(f"seed {at}: ", end="", flush=True)
                with Deployment(variables, Path(folder)) as deployment:
                    chaos = Round(deployment, History(at), at, stack=stack)
                    outcome = chaos.run((*SERVICE_FAULTS, *SERVER_FAULTS))
                print(f"like a clean run, with {outcome['alerts']} alerts", flush=True)
                total += outcome
                if (seconds := time.monotonic() - began) >= 60 * minutes:
                    break
        finally:
            stack.down()
    print(f"{seconds:.0f} s:", ", ".join(f"{what} {n}" for what, n in sorted(total.items())))


if __name__ == "__main__":
    main()
