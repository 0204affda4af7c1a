"""A streaming detector of repeat subscription fraud. These names are the public API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from callprint.api import (
        Check,
        backtest,
        check,
        explain,
        graph_of,
        load_settings,
        rotations,
        scan,
        scores,
        screen,
        similar,
    )
    from callprint.cases.comparing import Similar
    from callprint.cases.explaining import Explanation
    from callprint.cases.screening import Match
    from callprint.cases.turnover import Rotation
    from callprint.files.scores import LookScore, Score
    from callprint.frames import Records
    from callprint.lab.backtest import Plan
    from callprint_detector.cases.alerts import Alert
    from callprint_detector.errors import CallprintError, InputError
    from callprint_detector.method import Method
    from callprint_ingest.parsing.reading import Reading

__all__ = [
    "Alert",
    "CallprintError",
    "Check",
    "Explanation",
    "InputError",
    "LookScore",
    "Match",
    "Method",
    "Plan",
    "Reading",
    "Records",
    "Rotation",
    "Score",
    "Similar",
    "backtest",
    "check",
    "explain",
    "graph_of",
    "load_settings",
    "rotations",
    "scan",
    "scores",
    "screen",
    "similar",
]
_ELSEWHERE = {"CallprintError": "callprint_detector.errors", "Plan": "callprint.lab.backtest"}


def __getattr__(name: str) -> object:
    """Load the API on first use, as every command imports this package."""
    if name == "__version__":
        return import_module("importlib.metadata").version("callprint")
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_ELSEWHERE.get(name, "callprint.api")), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
