"""The setup step of every task: it finds the run's identity, and refuses to continue another run's log."""

import inspect
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from inspect_ai.log import EvalPlan, EvalPlanStep
from inspect_ai.model import get_model, model_roles
from inspect_ai.solver import Generate, Solver, TaskState, chain, solver
from inspect_ai.util import registry_info

from voirdire.bench.identity import digest
from voirdire.inspect_internals import registry_lookup, registry_params, server_of
from voirdire.solvers.dispatch.store import key_of
from voirdire.solvers.dispatch.watching import WatchedEval, watched
from voirdire.solvers.identity import CARRIED, changes, first_player, logged_identity, player_of, pool_name
from voirdire.solvers.pools import SPEECHES


def registered_name(part: object) -> str:
    """The name of a solver or a scorer, without its package."""
    return registry_info(part).name.rpartition("/")[2]


def solver_steps(solvers: Solver | Sequence[Solver]) -> str:
    """A hash of the steps of a task's own solver, by which a replaced one is noticed."""
    steps: Any = chain(*solvers) if isinstance(solvers, Sequence) else chain(solvers)
    return _steps_digest([(registered_name(step), registry_params(step)) for step in steps])


def stamp_digest(stamp: Mapping[str, Any]) -> str:
    """A hash of a task's stamp, without the details that only the report reads."""
    return digest(json.dumps({**stamp, "details": None}, sort_keys=True, default=str))


@solver
def identified(
    stamp: str | None = None, steps: str = "", scope: str | None = None, pools: dict[str, str] | None = None
) -> Solver:
    """Put the run's identity in each sample, and refuse to continue a log of another run.

    Args:
        stamp: The `stamp_digest` of the task as it was just built. An eval set tells tasks apart by it.
            None for a task that is no experiment.
        steps: The `solver_steps` of the task's own solver.
        scope: Evals with one scope replay each other's calls, whatever became of their logs.
        pools: From `pools_of`. Evals that differ in their samples, roles or judge may have some in common.
    """

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        running = watched(state).eval
        if running.identity is None:
            running.task.scope = scope or running.task.scope
            running.task.pools = pools or ({} if scope else _pools_of_plain_eval(running))
            running.identity = _identify(running, stamp, steps) | (_draws(running) if pools else {})
        if running.task.refusal:
            await running.dispatcher.stop(running.task, running.task.refusal)
        state.metadata[CARRIED] = running.identity
        return state

    return solve


def _pools_of_plain_eval(running: WatchedEval) -> dict[str, str]:
    """The models of one `inspect eval` hear the same speeches of a bound debater, and so does a retry."""
    if running.start is None or "debater" not in model_roles():
        return {}
    command = running.dispatcher.first_kept(key_of(SPEECHES, running.task.id), running.start.spec.run_id)
    debater = player_of(get_model(role="debater"))
    return {SPEECHES: pool_name([command, running.task.name], {"debater": debater})}


def _draws(running: WatchedEval) -> dict[str, str]:
    """Name the pool's stored calls after the first eval that used them, since another folder has its own."""
    key = key_of("draws", running.task.pool("model"))
    return {"draws": running.dispatcher.first_kept(key, running.task.id)}


def _identify(running: WatchedEval, stamp: str | None, steps: str) -> dict[str, Any]:
    # A user may have replaced the task's metadata.
    if stamp is None or running.start is None or "voirdire" not in (running.start.spec.metadata or {}):
        return {"identity": None}
    spec, plan = running.start.spec, running.start.plan
    logged = (spec.metadata or {})["voirdire"]
    models = {role: first_player(player) for role, player in model_roles().items()} | {"model": get_model()}
    carried: dict[str, Any] = {
        "servers": {role: server for role, model in models.items() if (server := server_of(model))},
        "solver": _replaced_solver(plan, steps),
    }
    own_model = logged.get("judge", {}).get("model")
    if own_model not in (None, spec.model):
        carried["judge_server"] = server_of(get_model(own_model))
    identity = logged_identity(spec, plan, carried)
    # `inspect eval-retry` builds the task afresh, but keeps the old log's header and samples.
    key = key_of("identity", running.task.id)
    difference = changes(running.dispatcher.store.get(key) or identity.named, identity.named)
    if stamp_digest(logged) != stamp:
        difference = "its notes, prompts, items, judge or code have changed"
    if difference:
        running.task.refusal = (
            f"This log of {running.task.name} cannot be continued, because {difference}. "
            "Undo that, or start a new eval."
        )
    else:
        running.dispatcher.keep(key, identity.named)
    return carried | {"identity": identity.hash}


def _replaced_solver(plan: EvalPlan, own: str) -> str | None:
    """The names of the solvers that run instead of the task's, and a hash of their parameters and source."""
    steps = [step for step in plan.steps if _name(step) != "identified"]
    found = _steps_digest([(_name(step), step.params_passed) for step in steps])
    if found == own:
        return None
    return f"{'+'.join(map(_name, steps)):.100}@{digest(found, [_source(step) for step in steps])}"


def _source(step: EvalPlanStep) -> str | None:
    """The file that defines a solver, unless it has none, as in a notebook."""
    maker: Any = registry_lookup("solver", step.solver) or registry_lookup("agent", step.solver)
    with suppress(OSError, TypeError):
        return Path(inspect.getfile(inspect.unwrap(maker))).read_text(encoding="utf-8", errors="replace")
    return None


def _steps_digest(steps: Sequence[tuple[str, Mapping[str, Any]]]) -> str:
    return digest(json.dumps(steps, sort_keys=True, default=lambda value: type(value).__name__))


def _name(step: EvalPlanStep) -> str:
    return step.solver.rpartition("/")[2]
