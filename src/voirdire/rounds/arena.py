"""Run each phase as an ordinary Inspect eval.

Calls are stored in the loop's folder, under one name for all phases. So an interrupted phase replays its
finished calls whatever became of its log, and a candidate replays every call that its notes do not reach.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from inspect_ai import Task
from inspect_ai import eval as inspect_eval
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog, read_eval_log_sample
from inspect_ai.model import ChatMessageAssistant, GenerateConfig
from inspect_ai.solver import Generate, Solver, TaskState, solver

from voirdire.analysis.logs import ROUNDS_TAG, planned_samples, summary_record
from voirdire.analysis.rounds.journal import Lineup, Outcome
from voirdire.analysis.summaries import read_summaries
from voirdire.bench.errors import InputError, Stopped
from voirdire.bench.identity import digest
from voirdire.prompts.cues import Cue
from voirdire.prompts.reading.replies import Reply, Status
from voirdire.prompts.strategist import edits_schema
from voirdire.rounds.folder import lineup_files
from voirdire.rounds.game import Game
from voirdire.rounds.playbook import entries
from voirdire.rounds.study import Transcript
from voirdire.runner.judges import TestedJudge
from voirdire.runner.running import Runner
from voirdire.scorers.hearings import readable_transcript
from voirdire.scorers.other_scale import without_other_scale
from voirdire.solvers.asking import ask
from voirdire.solvers.dispatch.dispatcher import Failure
from voirdire.tasks._wiring import RETRIES

_TRIES = 2
_FEWEST_ERRORS_OF_A_BAD_SETTING = 5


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
    judge: TestedJudge
    runner: Runner
    out: Path

    def play(self, phase: str, lineup: Lineup, clusters: Sequence[str]) -> list[Outcome]:
        build = partial(self.game.build, clusters, lineup_files(self.out, lineup))
        log = self._run(phase, digest(lineup, clusters), build, lasting=("rejected", "repeated"))
        summaries = read_summaries(log.location)
        records = without_other_scale([summary_record(log, summary) for summary in summaries])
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
        def build() -> Task:
            return Task(
                name="strategist",
                dataset=[
                    Sample(prompt, id=f"{side}, {phase}", metadata={"entries": len(entries(lineup[side]))})
                    for side, prompt in prompts.items()
                ],
                solver=propose_edits(self.runner.options.task_args.get("answer") == "json"),
                config=GenerateConfig(max_retries=RETRIES),
            )

        log = self._run(phase, digest(prompts), build, lasting=("rejected",))
        return {
            side: read_eval_log_sample(log.location, f"{side}, {phase}").store.get("reply")
            for side in prompts
        }

    def transcript(self, outcome: Outcome) -> Transcript:
        path = self.out / outcome.log
        if not path.exists():
            raise Stopped(f"{path} is missing, and a strategist needs its debates. Put it back.")
        return readable_transcript(read_eval_log_sample(path, outcome.id, exclude_fields={"events"}).store)

    def _run(self, phase: str, key: str, build: Callable[[], Task], lasting: Sequence[Failure]) -> EvalLog:
        """Run a phase until its only errors are of the `lasting` kinds, which the journal keeps."""
        folder = self.out / "logs" / f"{re.sub(r'[^a-z0-9]+', '-', phase)}-{key[:6]}"
        dispatcher = self.runner.dispatcher
        for _ in range(_TRIES):
            log = self._evaluate(phase, build(), folder)
            if not dispatcher.failures:
                return log
        errors = len(dispatcher.failures)
        stop = (
            f"Stopped in {phase}: {errors} of its samples ended in an error, such as {dispatcher.last_error}"
        )
        none_left = errors == planned_samples(log) >= _FEWEST_ERRORS_OF_A_BAD_SETTING
        if (none_left and not dispatcher.keep_going) or set(dispatcher.failures.values()) - set(lasting):
            raise Stopped(stop)
        # A provider also rejects calls when the account has run dry.
        try:
            self.runner.check([self.judge.model])
        except InputError as error:
            raise Stopped(f"{stop}\n{error}") from None
        return log

    def _evaluate(self, phase: str, task: Task, folder: Path) -> EvalLog:
        superseded = list(folder.glob("*.eval"))
        options = self.runner.options
        logs = self.runner.evaluate(
            inspect_eval,
            [options.bound(task, self.judge.model, options.roles, scope=f"rounds of {self.judge.name}")],
            label=phase.capitalize(),
            log_dir=str(folder),
            tags=[ROUNDS_TAG, phase],
        )
        if not logs or logs[0].status == "cancelled":
            raise KeyboardInterrupt
        if error := logs[0].error:
            raise Stopped(f"Stopped by an error in {phase}: {error.message:.400}")
        for path in superseded:
            path.unlink()
        return logs[0]
