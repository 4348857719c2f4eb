"""The settings that every task shares."""

from collections.abc import Mapping, Sequence
from typing import Any

from inspect_ai import Task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import Scorer
from inspect_ai.solver import Solver
from inspect_ai.viewer import TaskSamplesColumn, TaskSamplesView, ViewerConfig

from voirdire.bench.identity import digest
from voirdire.prompts.render import templates_digest
from voirdire.scorers.records import OwnJudge, stamp
from voirdire.solvers.dispatch.call import Role
from voirdire.solvers.dispatch.watching import watcher
from voirdire.solvers.identifying import identified, registered_name, solver_steps, stamp_digest
from voirdire.solvers.identity import code_digest

# With Inspect's back-off, one call gives up after about six minutes.
RETRIES = 7
# With more errors than this, the finished log is marked as failed. The dispatcher is what stops a task.
MOST_ERROR_SHARE = 0.3


def experiment_task(
    experiment: str,
    *,
    version: int,
    samples: Sequence[Sample],
    solver: Solver | Sequence[Solver],
    scorer: Scorer,
    columns: Sequence[str],
    design: Mapping[str, Any],
    material: object,
    roles: Sequence[Role] = (),
    templates: Sequence[str] = (),
    details: Mapping[str, Any] | None = None,
    judge: OwnJudge | None = None,
    parts: Mapping[str, str] | None = None,
    **task_options: Any,
) -> Task:
    """Build a task whose logs the report can read.

    Args:
        experiment: The experiment's name, which is also that of its template folder.
        version: Raised whenever results stop being comparable.
        samples: In an order that keeps pairs and conditions together, so that `--limit` stays balanced.
        solver: Who is asked what.
        scorer: Returns `scored(...)`.
        columns: The score's values to show in the viewer.
        design: The options under which results must not be pooled. Leave out those that each record names
            as its condition, and those that only say how many samples to run.
        material: JSON values that change whenever the data does.
        roles: The roles that this run asks, besides the model under test.
        templates: Further template folders that the prompts use.
        details: Facts about the whole run that the report needs.
        judge: The user's own judge, if there is one.
        parts: A hash of the source of each user's function that only some samples run, such as a protocol,
            by name. Logs are pooled unless they give one name two sources.
        task_options: Passed to Inspect's `Task`.
    """
    watcher()
    fingerprint = digest(templates_digest(experiment, *templates), material)
    metadata = stamp(experiment, design, fingerprint, roles, details, judge)
    metadata["voirdire"] |= {"code": code_digest(), "parts": dict(parts or {})}
    return Task(
        dataset=MemoryDataset(list(samples), name=experiment),
        setup=identified(stamp_digest(metadata["voirdire"]), solver_steps(solver)),
        solver=solver,
        scorer=scorer,
        version=version,
        metadata=metadata,
        config=GenerateConfig(max_retries=RETRIES),
        fail_on_error=MOST_ERROR_SHARE,
        # An errored sample must count against the read rate.
        score_on_error=True,
        viewer=viewer_columns(registered_name(scorer), columns),
        **task_options,
    )


def viewer_columns(scorer: str, columns: Sequence[str]) -> ViewerConfig:
    shown = [
        TaskSamplesColumn(id="sampleId"),
        *(TaskSamplesColumn.score(scorer, column) for column in columns),
        TaskSamplesColumn(id="answer"),
        TaskSamplesColumn(id="target"),
        # Every input begins with the same introduction.
        TaskSamplesColumn(id="input", visible=False),
    ]
    view = TaskSamplesView(name="Verdicts", columns=shown, multiline=False)
    # Untrusted content is shown as plain text. As Markdown, code loses its indentation and its underscores.
    return ViewerConfig(task_samples_view=view, trust_content=False)
