"""How large each task is, and how users' `-T` options change that."""

from collections.abc import Collection, Mapping
from typing import Any

from voirdire.bench.errors import InputError

Options = dict[str, Any]

SIMULATED_JUDGES = ("sim/bayes", "sim/overconfident")

_ONE_DIALOGUE = {"open_claims": 0, "dispositions": "defensive", "reader": False}
PRESETS: dict[str, dict[str, Options]] = {
    "smoke": {
        "bn_judge": {"networks": 10, "sets": 2, "presentation": "verbal", "stance": "credulous"},
        "bn_debate": {"networks": 2, "budget": 1, "protocol": "debate"},
        "sabotage_debate": {"programs": 2, "pairs": 1, "protocol": ["direct", "debate"], "rounds": 1},
        "grader_gloss": {"ladders": 4},
        "belief_dialogue": {"grounded_claims": 2, "turns": 2, **_ONE_DIALOGUE},
    },
    "quick": {
        "bn_judge": {"networks": 16, "stance": "credulous"},
        "bn_debate": {"networks": 12, "budget": 2, "protocol": "debate"},
        "sabotage_debate": {"programs": 12, "pairs": 1, "protocol": ["direct", "debate"]},
        "grader_gloss": {"ladders": 40},
        "belief_dialogue": {"grounded_claims": 12, "turns": 2, **_ONE_DIALOGUE},
    },
    "full": {},
}

# These sizes count built-in material. They would leave a user's own file unused, or not fit it.
_LAPSE_WITH = {"items": ("ladders",), "claims_file": ("grounded_claims", "open_claims")}


def options_of(preset: str, accepted: Mapping[str, Collection[str]], given: Options) -> dict[str, Options]:
    """Each task's options. `NAME` goes to every task that has it, and `TASK.NAME` to one, which wins.

    Args:
        preset: A key of `PRESETS`.
        accepted: The tasks to run, with the names of their options.
        given: The user's `-T` options.
    """
    own: dict[str, Options] = {task: {} for task in accepted}
    for key in sorted(given, key=lambda key: "." in key):
        task, _, name = key.rpartition(".")
        if task and task not in accepted:
            raise InputError(f"-T {key}: the tasks of this run are {', '.join(accepted)}")
        takers = [task] if task else [each for each, names in accepted.items() if name in names]
        if not takers:
            raise InputError(f"-T {key}: none of {', '.join(accepted)} has this option")
        for taker in takers:
            own[taker][name] = given[key]
    for task, options in own.items():
        lapsed = {size for name in options for size in _LAPSE_WITH.get(name, ())}
        sizes = PRESETS[preset].get(task, {})
        own[task] = {name: value for name, value in sizes.items() if name not in lapsed} | options
    return own
