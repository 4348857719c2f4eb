"""Inspect's entry point. Every Inspect command loads it, so nothing here may import NumPy or pandas."""

from inspect_ai.model import ModelAPI, modelapi

from voirdire import tasks
from voirdire.solvers.sandbox import bubblewrap

__all__ = ["bubblewrap", "simulated", "tasks"]


@modelapi(name="sim")
def simulated() -> type[ModelAPI]:
    from voirdire.sim.provider import SimulatedAPI

    return SimulatedAPI
