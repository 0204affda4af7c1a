"""Whether `demo` prints what `scan` does: python -m benchmarks.streaming SCENARIO..."""

import subprocess
import sys
from pathlib import Path


def alerts(command: str, folder: Path) -> list[bytes]:
    files = [str(folder / "calls.csv.gz"), "--lines", str(folder / "lines.csv")]
    line = [sys.executable, "-m", "callprint", command, *files, "--format", "jsonl", "--leads"]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout.splitlines()


def main(folders: list[Path]) -> int:
    failed = False
    for folder in folders:
        scanned, streamed = alerts("scan", folder), alerts("demo", folder)
        outcome = "the same" if scanned == streamed else "DIFFERENT"
        print(f"{folder.name}: {len(scanned)} scanned, {len(streamed)} streamed, {outcome}")
        failed |= scanned != streamed
    return int(failed)


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]]))
