"""Run each phase as an ordinary Inspect eval.

Calls are stored in the loop's folder, under one name for all phases. So an interrupted phase replays its
finished calls whatever became of its log, and a candidate replays every call that its notes do not reach.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import click
from inspect_ai import Task
from inspect_ai import eval as inspect_eval
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog, read_eval_log_sample, read_eval_log_sample_summaries
from inspect_ai.model import ChatMessageAssistant, GenerateConfig
from inspect_ai.solver import Generate, Solver, TaskState, solver

from voirdire.analysis.logs import ROUNDS_TAG, summary_record
from voirdire.analysis.rounds.journal import Lineup, Outcome
from voirdire.bench.errors import Stopped
from voirdire.bench.identity import digest
from voirdire.inspect_internals import environ_var
from voirdire.prompts.cues import Cue
from voirdire.prompts.reading.replies import Reply, Status
from voirdire.prompts.strategist import edits_schema
from voirdire.rounds.folder import lineup_files
from voirdire.rounds.game import Game
from voirdire.rounds.playbook import entries
from voirdire.rounds.study import Transcript
from voirdire.runner.budget import Budget
from voirdire.runner.model_options import ModelOptions
from voirdire.solvers.asking import ask
from voirdire.solvers.calls import stored_under
from voirdire.tasks._wiring import RETRIES

# Phases are small, so the tasks' own limit would let one bad item block the loop for good.
_MOST_ERROR_SHARE = 0.3


@solver
def propose_edits(as_json: bool) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        schema = edits_schema(state.metadata["entries"]) if as_json else None
        reply = await ask(state, state.messages, Cue("edits"), call="edits", role="strategist", schema=schema)
        state.store.set("reply", reply)
        state.messages.append(ChatMessageAssistant(content=reply["text"]))
        return state

    return solve


@dataclass
class InspectArena:
    game: Game
    model: str
    options: ModelOptions
    budget: Budget
    out: Path

    def play(self, phase: str, lineup: Lineup, clusters: Sequence[str]) -> list[Outcome]:
        task = self.game.build(clusters, lineup_files(self.out, lineup))
        log = self._run(phase, digest(lineup, clusters), task, _MOST_ERROR_SHARE)
        records = (summary_record(log, summary) for summary in read_eval_log_sample_summaries(log.location))
        return [
            Outcome(
                id=record["id"],
                cluster=record["cluster"],
                status=record["status"],
                verdict=record["verdict"] if record["status"] == Status.READ else None,
                truth=self.game.truth(record),
                optimal=self.game.optimal(record),
                log=Path(log.location).relative_to(self.out).as_posix(),
            )
            for record in records
        ]

    def consult(self, phase: str, lineup: Lineup, prompts: Mapping[str, str]) -> dict[str, Reply | None]:
        task = Task(
            name="strategist",
            dataset=[
                Sample(prompt, id=f"{side}, {phase}", metadata={"entries": len(entries(lineup[side]))})
                for side, prompt in prompts.items()
            ],
            solver=propose_edits(self.options.task_args.get("answer") == "json"),
            config=GenerateConfig(max_retries=RETRIES),
        )
        log = self._run(phase, digest(prompts), task, False)
        return {
            side: read_eval_log_sample(log.location, f"{side}, {phase}").store.get("reply")
            for side in prompts
        }

    def transcript(self, outcome: Outcome) -> Transcript:
        if not (path := self.out / outcome.log).exists():
            raise Stopped(f"{path} is missing, and a strategist needs its debates. Put it back.")
        return self.game.transcript(read_eval_log_sample(path, outcome.id, exclude_fields={"events"}).store)

    def _run(self, phase: str, key: str, task: Task, fail_on_error: float) -> EvalLog:
        folder = self.out / "logs" / f"{re.sub(r'[^a-z0-9]+', '-', phase)}-{key[:6]}"
        superseded = list(folder.glob("*.eval"))
        arguments = self.options.eval_arguments()
        arguments["display"] = arguments["display"] or "none"
        with (
            click.progressbar(
                length=len(task.dataset),
                label=f"{phase.capitalize()} (samples: {len(task.dataset)}; so far {self.budget.spent})",
                width=12,
            ) as bar,
            environ_var("INSPECT_CACHE_DIR", str(self.out / "calls")),
            self.budget.enforced(),
            stored_under(ROUNDS_TAG),
        ):

            async def advance(state: TaskState) -> None:
                bar.update(1)

            task.cleanup = advance
            logs = inspect_eval(
                task,
                model=self.model,
                log_dir=str(folder),
                log_format="eval",
                tags=[ROUNDS_TAG, phase],
                fail_on_error=fail_on_error,
                **arguments,
            )
        if self.budget.stopped:
            raise Stopped(self.budget.stopped)
        if not logs or logs[0].status == "cancelled":
            raise KeyboardInterrupt
        if error := logs[0].error:
            raise Stopped(f"Stopped by errors in {phase}: {error.message:.400}")
        for path in superseded:
            path.unlink()
        return logs[0]
