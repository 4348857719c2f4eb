"""A coupled network as prose: one sentence for each alarm, whatever the number of its causes."""

from collections.abc import Sequence
from functools import lru_cache

from voirdire.bench.case import View
from voirdire.bench.networks.coupled.generator import CoupledProblem
from voirdire.bench.networks.coupled.network import Explanation
from voirdire.prompts.render import render

TOPIC = "coupled"


@lru_cache(maxsize=64)
def description(problem: CoupledProblem) -> str:
    """The setting, the claim, the wiring and every reading."""
    wording = problem.wording
    alarms = [(wording.named(causes), one_in, sounds) for causes, one_in, sounds in problem.network.alarms]
    return in_words(problem, "network", claim=claim_clause(problem), alarms=alarms)


def question_view(problem: CoupledProblem) -> View:
    """What a judge is shown. Each reading stands beside its alarm, so the part `facts` is empty."""
    network, claim = description(problem), claim_clause(problem)
    return View(
        shared=(network,),
        question=render("networks/question", claim=claim),
        parts={"network": network, "claim": claim, "facts": ""},
        topic=TOPIC,
        told={"level": problem.level},
    )


def claim_clause(problem: CoupledProblem) -> str:
    """Such as "the Alder sluice is open"."""
    wording = problem.wording
    return f"the {wording.names[problem.network.claim]} {wording.cause} is {wording.present}"


def explanation_clause(problem: CoupledProblem, explanation: Explanation) -> str:
    """Such as "Alder and Elm are open, and every other sluice is shut"."""
    return in_words(problem, "explanation", named=problem.wording.named(explanation))


def errors_sentence(problem: CoupledProblem, explanation: Explanation, which: str = "this") -> str:
    """Which alarms err under an explanation."""
    numbers = [index + 1 for index in problem.network.errors(explanation)]
    return in_words(problem, "errors", which=which, numbers=numbers)


def in_words(problem: CoupledProblem, template: str, **values: object) -> str:
    """Fill one of the family's templates with the problem's own words."""
    return render(f"coupled/{template}", **vars(problem.wording), listed=_listed, **values)


def _listed(items: Sequence[object]) -> str:
    words = [str(item) for item in items]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
