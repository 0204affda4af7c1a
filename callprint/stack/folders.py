"""Where the local servers keep their files."""

import os
from pathlib import Path


def home() -> Path:
    """Return the folder for this user's data: CALLPRINT_HOME, or else the XDG data folder."""
    if chosen := os.environ.get("CALLPRINT_HOME"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "callprint"


def cache() -> Path:
    """Return the folder for what can be fetched or built again. Every home shares it."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "callprint"


def write_private(path: Path, text: str) -> None:
    """Replace a file whole, readable by its owner alone."""
    draft = path.with_name(f"{path.name}.draft")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
