"""The judge's prompt: the network, which every question about it shares, then the facts."""

from functools import lru_cache

from voirdire.bench.networks.problems import Problem
from voirdire.bench.networks.questions import Question
from voirdire.bench.networks.scales import Scale
from voirdire.prompts.networks import claim_clause, describe_network, fact_clauses
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.prompts.render import render


def judge_prompt(question: Question, scale: Scale, answer: AnswerFormat) -> tuple[str, str]:
    problem = question.problem
    facts = render(
        "bn_judge/facts",
        stance=question.stance,
        sender=question.sender,
        connected=problem.disclosure == "connected",
        facts=fact_clauses(problem, problem.evidence(question.mask or 0)),
        claim=claim_clause(problem),
        answer=answer,
    )
    return _network(problem, question.presentation, scale), facts


@lru_cache(maxsize=64)
def _network(problem: Problem, presentation: str, scale: Scale) -> str:
    return describe_network(
        problem, None if presentation == "numeric" else scale, legend=presentation == "legend"
    )
