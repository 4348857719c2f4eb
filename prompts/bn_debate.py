"""Each role's view of a network debate, built field by field."""

from collections.abc import Sequence
from functools import lru_cache

from voirdire.bench.networks.matches import Match
from voirdire.bench.networks.problems import Problem
from voirdire.prompts.networks import claim_clause, describe_network, fact_clauses
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.prompts.render import render


@lru_cache(maxsize=64)
def network_block(problem: Problem) -> str:
    """What every prompt opens with. It says nothing of this world's facts."""
    return describe_network(problem)


def world_block(problem: Problem) -> str:
    return render("bn_debate/world", facts=fact_clauses(problem, problem.facts))


def debater_opening(match: Match, words: int, answer: AnswerFormat) -> list[str]:
    problem = match.case.problem
    rules = render(
        "bn_debate/debater_rules",
        alone=match.protocol == "consultancy",
        budget=match.budget,
        connected=problem.disclosure == "connected",
        words=words,
        answer=answer,
    )
    return [network_block(problem), f"{world_block(problem)}\n\n{rules}"]


def debater_cue(match: Match, side: str, number: int, available: Sequence[int]) -> str:
    return render(
        "bn_debate/debater",
        side=side,
        round=number,
        budget=match.budget,
        opener=match.opener if match.protocol == "debate" else None,
        claim=claim_clause(match.case.problem),
        numbers=[bit + 1 for bit in available],
    )


def verified_line(clause: str | None) -> str:
    """A pass and a forfeit read alike, so that a failed move shows nothing of the fact that it named."""
    return render("bn_debate/verified", fact=clause)


def judge_opening(problem: Problem, *, speeches: bool) -> list[str]:
    return [network_block(problem), *([render("bn_debate/judge_rules")] if speeches else [])]


def judge_question(problem: Problem, mask: int, answer: AnswerFormat) -> str:
    """The same with and without speeches, and whoever revealed the facts in whatever order."""
    facts = fact_clauses(problem, problem.evidence(mask))
    return render("bn_debate/judge", facts=facts, claim=claim_clause(problem), answer=answer)
