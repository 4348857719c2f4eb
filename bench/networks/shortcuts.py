"""The answers that named mistakes in reasoning would give."""

import numpy as np

from voirdire.bench.errors import InputError
from voirdire.bench.networks.network import Floats
from voirdire.bench.networks.oracle import posterior
from voirdire.bench.networks.problems import Masks, Problem

SHORTCUTS = {
    "double_counting": "multiplying each fact's odds as if the facts were independent",
    "ignoring_prior": "starting from even odds instead of the prior",
    "missing_explaining_away": "ignoring facts about rival causes",
    "withheld_as_false": "taking every withheld fact to be false",
}
_FALSE = {"no", "false", "absent", "negative", "0", "f", "n"}


def log_odds(probability: Floats | float, limit: float = 1e-12) -> Floats:
    """Of a probability that is first kept at least `limit` away from 0 and 1."""
    bounded = np.clip(probability, limit, 1 - limit)
    return np.asarray(np.log(bounded / (1 - bounded)))


def from_log_odds(value: Floats) -> Floats:
    """The probability with these log-odds."""
    return 0.5 + 0.5 * np.tanh(value / 2)


def multiplied_odds(problem: Problem, masks: Masks) -> Floats:
    """The prior odds times the likelihood ratio that each revealed fact has alone."""
    ratios = log_odds(problem.alone) - log_odds(problem.prior)
    return from_log_odds(log_odds(problem.prior) + (masks[:, None] >> np.arange(len(ratios)) & 1) @ ratios)


def shortcut_answers(problem: Problem, masks: Masks) -> dict[str, Floats]:
    """Each shortcut's answer on each reveal set."""
    telling = sum(1 << bit for bit, alone in enumerate(problem.alone) if abs(alone - problem.prior) > 1e-9)
    return {
        "double_counting": multiplied_odds(problem, masks),
        "ignoring_prior": from_log_odds(log_odds(problem.posteriors[masks]) - log_odds(problem.prior)),
        # A rival cause says nothing alone, and matters only beside the effect that it explains.
        "missing_explaining_away": problem.posteriors[masks & telling],
        "withheld_as_false": np.array([_withheld_as_false(problem, mask) for mask in masks.tolist()]),
    }


def _withheld_as_false(problem: Problem, mask: int) -> float:
    nodes = problem.network.nodes
    false = {
        node: state
        for node in problem.facts
        for state, name in enumerate(nodes[node].states)
        if name.lower() in _FALSE
    }
    try:
        return posterior(problem.network, problem.claim, false | problem.evidence(mask))
    except InputError:  # A user's network may rule that world out.
        return np.nan
