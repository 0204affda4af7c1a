"""Finding a Java that can run both servers."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from callprint_detector.errors import CallprintError

OLDEST = 17
_ADVICE = (
    f"The local servers need Java {OLDEST} or later. Install it "
    f"(`apt install openjdk-{OLDEST}-jre-headless` or `brew install openjdk@{OLDEST}`), "
    "and put it on PATH or point JAVA_HOME at it."
)


@dataclass(frozen=True)
class Java:
    """A Java runtime that is new enough for both servers."""

    program: str
    build: str
    """All that `java -version` says."""

    @property
    def shares_classes(self) -> bool:
        """Say whether it has the default class-data archive, without which it writes no other."""
        return "sharing)" in self.build


def find_java() -> Java:
    """Find Java in JAVA_HOME, or else on PATH, and refuse one that is too old."""
    folder = os.environ.get("JAVA_HOME")
    program = shutil.which(Path(folder, "bin", "java") if folder else "java")
    if program is None:
        place = f"in JAVA_HOME ({folder})" if folder else "on PATH"
        raise CallprintError(f"There is no Java {place}. {_ADVICE}")
    build = subprocess.run([program, "-version"], capture_output=True, text=True).stderr
    # Java 8 calls itself 1.8.
    version = re.search(r'version "(?:1\.)?(\d+)', build)
    if version is None:
        raise CallprintError(f"{program} does not run. {_ADVICE}")
    if int(version[1]) < OLDEST:
        raise CallprintError(f"{program} is Java {version[1]}. {_ADVICE}")
    return Java(str(Path(program).absolute()), build)
