"""What a judge is shown of a network: its description, which every question shares, and then some facts."""

from collections.abc import Mapping
from functools import lru_cache

from voirdire.bench.case import View
from voirdire.bench.networks.problems import Problem
from voirdire.bench.networks.questions import Question
from voirdire.bench.networks.scales import Scale
from voirdire.prompts.networks import claim_clause, describe_network, fact_clauses
from voirdire.prompts.render import render

PARTS = ("network", "claim", "facts")


@lru_cache(maxsize=64)
def description(problem: Problem, scale: Scale | None = None, legend: bool = False) -> str:
    """The network in prose. It says nothing of this world's facts."""
    return describe_network(problem, scale, legend=legend)


def question_view(question: Question, scale: Scale) -> View:
    """A question of `bn_judge`."""
    problem, presentation = question.problem, question.presentation
    network = description(problem, None if presentation == "numeric" else scale, presentation == "legend")
    told = {
        "stance": question.stance,
        "sender": vars(question.sender) if question.sender else None,
        "connected": problem.disclosure == "connected",
    }
    return _view(problem, question.mask or 0, network, "bn_judge/facts", told)


def revealed_view(problem: Problem, mask: int) -> View:
    """The facts that a debate revealed, whoever revealed them and in whatever order."""
    return _view(problem, mask, description(problem), "bn_debate/revealed", {})


def _view(problem: Problem, mask: int, network: str, template: str, told: Mapping[str, object]) -> View:
    facts, claim = fact_clauses(problem, problem.evidence(mask)), claim_clause(problem)
    return View(
        shared=(network,),
        particular=render(template, facts=facts, **told),
        question=render("networks/question", claim=claim),
        parts={"network": network, "claim": claim, "facts": "\n".join(facts)},
        topic="networks",
        told={"facts": facts, **told},
    )
