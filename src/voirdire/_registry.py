"""Inspect's entry point. Every Inspect command loads it, so nothing here may import NumPy or pandas."""

from inspect_ai.model import ModelAPI, modelapi

import voirdire.solvers.bubblewrap
import voirdire.tasks.belief_dialogue
import voirdire.tasks.bn_debate
import voirdire.tasks.bn_judge
import voirdire.tasks.grader_gloss  # noqa: F401, RUF100
import voirdire.tasks.sabotage_debate  # noqa: F401


@modelapi(name="sim")
def simulated() -> type[ModelAPI]:
    from voirdire.sim.provider import SimulatedAPI

    return SimulatedAPI
