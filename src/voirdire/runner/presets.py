"""How large each task is, and how users' `-T` options change that."""

from collections.abc import Collection, Mapping

from voirdire.analysis.experiments import EXPERIMENT, Options
from voirdire.bench.code.sources import GENERATED
from voirdire.bench.errors import InputError


def options_of(preset: str, accepted: Mapping[str, Collection[str]], given: Options) -> dict[str, Options]:
    """Each task's options. `NAME` goes to every task that has it, and `TASK.NAME` to one, which wins.

    Args:
        preset: The name of a preset.
        accepted: The tasks to run, with the names of their options.
        given: The user's `-T` options.
    """
    own: dict[str, Options] = {task: {} for task in accepted}

    def applies(task: str, name: str) -> bool:
        if name not in EXPERIMENT[task].shared_only_with:
            return True
        option, _, value = EXPERIMENT[task].shared_only_with[name].partition("=")
        chosen = EXPERIMENT[task].presets.get(preset, {}) | given
        return bool(chosen.get(f"{task}.{option}", chosen.get(option)) == value)

    for key in sorted(given, key=lambda key: "." in key):
        task, _, name = key.rpartition(".")
        if task and task not in accepted:
            raise InputError(f"-T {key}: the tasks of this run are {', '.join(accepted)}")
        takers = [task] if task else [taker for taker, names in accepted.items() if name in names]
        if len(takers) > 1:
            takers = [taker for taker in takers if applies(taker, name)]
        if not takers:
            raise InputError(f"-T {key}: none of {', '.join(accepted)} has this option")
        for taker in takers:
            own[taker][name] = given[key]
    for task, options in own.items():
        chosen = [*options, *(f"{name}={value}" for name, value in options.items())]
        lapsed = {size for name in chosen for size in EXPERIMENT[task].built_in_sizes.get(name, ())}
        if options.get("items") == GENERATED and not lapsed & options.keys():
            lapsed = set()  # Unlike a file, a generator has no size of its own.
        sizes = EXPERIMENT[task].presets.get(preset, {})
        own[task] = {name: value for name, value in sizes.items() if name not in lapsed} | options
    return own
