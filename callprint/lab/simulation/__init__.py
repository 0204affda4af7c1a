"""A simulated operator with planted returners, for the demo, tests and benchmarks."""

from callprint.lab.simulation.files import FILES, CallFormat, write
from callprint.lab.simulation.operator import Operator
from callprint.lab.simulation.scenario import FullScenario, Scenario

__all__ = ["FILES", "CallFormat", "FullScenario", "Operator", "Scenario", "write"]
