"""The detector, measured on a user's own calls."""

from callprint.lab.backtest.plan import Plan
from callprint.lab.backtest.results import Result
from callprint.lab.backtest.running import RENUMBERED, backtest

__all__ = ["RENUMBERED", "Plan", "Result", "backtest"]
