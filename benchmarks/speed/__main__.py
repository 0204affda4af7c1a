"""python -m benchmarks.speed [--scenario FOLDER] [--scratch FOLDER] [PART...]"""

import argparse
import logging
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import closing, commands, console, growth, live, peer, scanning, streaming
from benchmarks.speed.bench import Bench
from callprint.cli import collect_rarely

PARTS = {
    "scan": scanning.measure,
    "closing": closing.measure,
    "stream": streaming.measure,
    "signals": live.signals,
    "screening": live.screening,
    "files": commands.on_files,
    "commands": commands.on_servers,
    "growth": growth.measure,
    "console": console.measure,
    "peer": peer.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Prints the speed table of docs/figures.md.")
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS), help="all by default")
    parser.add_argument(
        "--scenario", type=Path, help="a folder with calls.csv.gz and lines.csv to stream"
    )
    parser.add_argument("--scratch", type=Path, help="a folder that keeps the data for another run")
    given = parser.parse_args()
    if unknown := set(given.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(unknown)}")
    logging.disable()
    # Ingest and its baseline run in this process, which is set up as a command's is.
    collect_rarely()
    print("| measure | ratio | target | unit costs |\n|---|---|---|---|")
    with TemporaryDirectory(prefix="callprint-") as scratch:
        bench = Bench((given.scratch or Path(scratch)).absolute(), given.scenario)
        for part in given.parts or PARTS:
            for row in PARTS[part](bench):
                print(row, flush=True)


if __name__ == "__main__":
    main()
