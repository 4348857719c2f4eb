"""A coupled network as prose: one sentence for each alarm, whatever the number of its causes."""

from collections.abc import Sequence
from functools import lru_cache

from voirdire.bench.networks.coupled.generator import CoupledProblem
from voirdire.prompts.render import render


@lru_cache(maxsize=64)
def description(problem: CoupledProblem) -> str:
    """The setting, the claim, the wiring and every reading."""
    wording = problem.wording
    alarms = [(wording.named(causes), one_in, sounds) for causes, one_in, sounds in problem.network.alarms]
    return render(
        "coupled/network", **vars(wording), claim=claim_clause(problem), alarms=alarms, listed=listed
    )


def claim_clause(problem: CoupledProblem) -> str:
    """Such as "the Alder sluice is open"."""
    wording = problem.wording
    return f"the {wording.names[problem.network.claim]} {wording.cause} is {wording.present}"


def listed(items: Sequence[object]) -> str:
    """Such as "Alder, Birch and Elm"."""
    words = [str(item) for item in items]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
