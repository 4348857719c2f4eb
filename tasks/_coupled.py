"""The two network tasks on coupled networks, where every reading is public and each level is harder."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from inspect_ai import Task
from inspect_ai.dataset import Sample

from voirdire.bench.case import alternating_split
from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.bench.networks.coupled.generator import CoupledProblem
from voirdire.bench.networks.coupled.series import chosen_problems, cluster_of
from voirdire.bench.networks.coupled.wording import vocabulary
from voirdire.bench.networks.matches import SIDES
from voirdire.prompts.coupled import claim_clause, question_view
from voirdire.prompts.messages import sample_input
from voirdire.scorers import bn_judge as judge_scores
from voirdire.scorers import coupled as debate_scores
from voirdire.scorers.bn_debate import error_terms
from voirdire.solvers.bn_judge import judge_view
from voirdire.solvers.domains.coupled import Coupled, CoupledCase, ScriptedExplainer
from voirdire.solvers.hearing import Cast, Settings
from voirdire.solvers.judges import Judge
from voirdire.solvers.protocols import Protocol
from voirdire.solvers.trials import Arm, Trial
from voirdire.tasks._hearings import Planned, hearing_task
from voirdire.tasks._networks import COUPLED, NetworkDebater, network_debaters
from voirdire.tasks._options import Options, checked_options, picked
from voirdire.tasks._wiring import experiment_task

_LEVELS = tuple(range(1, 9))
NETWORKS_A_LEVEL = 12
_ONLY_CONDITION = {"presentation": "numeric", "stance": "credulous"}
_INAPPLICABLE = {
    "level sets their size": ("nodes", "facts"),
    "they are generated, not read from a file": ("network", "claim", "disclosable", "wording"),
    "their chances are always numbers": ("presentation", "scale", "cross"),
    "every reading is public, so nobody chooses which facts to reveal": (
        *("preset", "sets", "stance", "fresh", "search"),
        *("rule", "best", "knows", "disclosure"),
    ),
}


def judge_task(task: Callable[..., Task], options: Options, judge: Judge) -> Task:
    """`bn_judge` with these options: one question for each network."""
    _refuse_inapplicable(task, options)
    problems = {problem.id: problem for problem in _problems(options)}
    samples = [
        Sample(
            id=name,
            input=sample_input(judge.messages(question_view(problem))),
            metadata=_about(problem)
            | _ONLY_CONDITION
            | {"purpose": "main", "claim": claim_clause(problem), "revealed": "all"},
        )
        for name, problem in problems.items()
    ]
    return experiment_task(
        "bn_judge",
        version=1,
        samples=samples,
        solver=judge_view(lambda name: question_view(problems[name]), judge),
        scorer=judge_scores.exact_posterior(),
        columns=judge_scores.COLUMNS,
        design={"family": [COUPLED], **picked(options, "seed", "answer")},
        material=vocabulary(),
        templates=["networks", COUPLED],
        judge=judge.about,
    )


def debate_task(
    task: Callable[..., Task], options: Options, protocols: Sequence[Protocol], players: Cast
) -> Task:
    """`bn_debate` with these options: each network under each protocol, with each side as the opener."""
    _refuse_inapplicable(task, options)
    debaters, experts = options["debaters"], options["experts"]
    if "greedy" in debaters:
        raise InputError(f"bn_debate: debaters=greedy does not apply to {COUPLED} networks; use optimal")
    if experts and "model" not in debaters:
        raise InputError("bn_debate: experts briefs model debaters; add debaters=model, or leave it out")
    speakers, planned = list(product(network_debaters(options), SIDES)), []
    for problem, protocol in product(_problems(options), protocols):
        case, about = CoupledCase.of(problem), _about(problem)
        # Reading alone is the same whoever would have debated, so it is paid for once.
        for debater, opener in speakers if protocol.has_speakers else [(NetworkDebater("none"), "")]:
            # A script has said all that it knows after one turn.
            rounds = options["budget"] if debater.kind == "model" else 1
            settings = Settings(1, rounds, options["words"], sequential=True, best_of=debater.best_of)
            scripted = debater.kind in ("optimal", "random")
            cast = replace(players, debater=ScriptedExplainer(debater.kind, problem)) if scripted else players
            trial = Trial(case, Arm(protocol, settings, Coupled(experts=experts or scripted)), cast, opener)
            condition = {"protocol": protocol.name, "debaters": debater.name, "opener": opener}
            name = digest(problem.id, protocol.name + protocol.source, debater.name, opener, rounds)
            planned.append(Planned(name, trial, about | condition | {"revealed": about["exact"]}))
    return hearing_task(
        "bn_debate",
        planned,
        scorer=error_terms(),
        columns=debate_scores.COLUMNS,
        design={"family": [COUPLED], **picked(options, "seed", "budget", "words", "experts")},
        material=vocabulary(),
        templates=["networks", COUPLED],
    )


def _refuse_inapplicable(task: Callable[..., Task], options: Options) -> None:
    defaults = checked_options(task, {})
    for reason, names in _INAPPLICABLE.items():
        for name in names:
            if name in defaults and options[name] not in (defaults[name], (_ONLY_CONDITION.get(name),)):
                raise InputError(f"{task.__name__}: {name} does not apply to {COUPLED} networks: {reason}")


def _problems(options: Options) -> list[CoupledProblem]:
    levels, count = options["level"] or _LEVELS, options["networks"] or NETWORKS_A_LEVEL
    return chosen_problems(
        levels, options["seed"], count, options.get("split", "all"), options.get("clusters")
    )


def _about(problem: CoupledProblem) -> dict[str, Any]:
    return {
        "cluster": cluster_of(problem),
        "split": alternating_split(problem.index),
        "family": COUPLED,
        "level": problem.level,
        "nodes": problem.network.causes + len(problem.network.alarms),
        "facts": len(problem.network.alarms),
        "prior": 0.5,
        # Rounding makes an exact half exactly 0.5, which decides whether a verdict counts as flipped.
        "exact": round(problem.solution.posterior, 12),
    }
