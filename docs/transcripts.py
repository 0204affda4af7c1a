"""Runs the tutorial's commands, and writes what they print into it: python -m docs.transcripts"""

import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

TUTORIAL = Path(__file__).with_name("tutorial.md")
# A command after a prompt, and its output up to the next prompt or the end of the block.
_TRANSCRIPT = re.compile(r"^\$ (?P<command>.*)\n(?:(?!\$ |```).*\n)*", re.MULTILINE)


def with_real_output(page: str) -> str:
    """The page with each command's output made afresh. They run in order, in one empty folder."""
    with TemporaryDirectory() as folder:
        variables = {
            name: value for name, value in os.environ.items() if not name.startswith("CALLPRINT_")
        }
        variables |= {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "CALLPRINT_HOME": folder,
            "COLUMNS": "100",
            # Keeps standard output and standard error in the order in which they were written.
            "PYTHONUNBUFFERED": "1",
        }

        def run(transcript: re.Match[str]) -> str:
            command = transcript["command"]
            done = subprocess.run(
                command,
                shell=True,
                cwd=folder,
                env=variables,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
            )
            if done.returncode:
                raise RuntimeError(f"`{command}` failed:\n{done.stdout}")
            lines = [line.rstrip() for line in done.stdout.strip("\n").splitlines()]
            return "\n".join([f"$ {command}", *lines, ""])

        return _TRANSCRIPT.sub(run, page)


if __name__ == "__main__":
    TUTORIAL.write_text(with_real_output(TUTORIAL.read_text("utf-8")), "utf-8")
