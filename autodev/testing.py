"""The simulator, for rehearsing a team in tests of your own."""

from autodev.sim import Night, Violation, random_night, simulate
from autodev.sim.result import Span

__all__ = ["Night", "Span", "Violation", "random_night", "simulate"]
