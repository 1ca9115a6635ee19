"""Whole nights on virtual time. The actors are production's own; only the ports are replaced."""

from autodev.sim.nights import random_night, simulate
from autodev.sim.result import Night, Violation

__all__ = ["Night", "Violation", "random_night", "simulate"]
