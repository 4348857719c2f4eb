"""The one runner behind `run` and `rounds`: a folder's lock, stored calls, ledger and caps.

with running(out, options, models) as runner:
    runner.check(models)
    logs = runner.evaluate(inspect_ai.eval, [options.bound(task, models[0])], log_dir=...)
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from unittest.mock import patch

import anyio
from dotenv import find_dotenv, load_dotenv
from filelock import FileLock, Timeout
from inspect_ai import Task
from inspect_ai.model import ChatMessageUser, GenerateConfig, Model, ModelCost, ModelOutput, get_model

from voirdire.analysis.prices import money, prices_of
from voirdire.bench.errors import InputError, Stopped
from voirdire.inspect_internals import server_of
from voirdire.prompts.reading.thinking import spoken
from voirdire.runner.budget import Amount, Budget, Cap, missing_price, read_ledger
from voirdire.runner.model_options import NO_MODEL, ModelOptions
from voirdire.runner.progress import Progress
from voirdire.solvers.dispatch.call import usage_of
from voirdire.solvers.dispatch.delivery import batch_refusal
from voirdire.solvers.dispatch.dispatcher import Dispatcher
from voirdire.solvers.dispatch.outage import TEST_PROMPT, cause_of
from voirdire.solvers.dispatch.store import Store
from voirdire.solvers.dispatch.unusable import fault_of, joined
from voirdire.solvers.dispatch.watching import command_dispatcher
from voirdire.solvers.stops import reply_of

T = TypeVar("T")

TEST_CALL_SECONDS = 240


def start_inspect() -> None:
    """Read `.env`, and let Inspect announce the user's hooks before a task adds ours to them."""
    # Like Inspect, prefer the file to the stale copy of it that VS Code puts in a terminal's environment.
    load_dotenv(find_dotenv(usecwd=True), override=os.environ.get("TERM_PROGRAM") == "vscode")
    # Making any model loads the hooks.
    get_model("mockllm/model", memoize=False)


@contextmanager
def running(
    out: Path, options: ModelOptions, models: Sequence[str], shard: tuple[int, int] = (1, 1)
) -> Iterator["Runner"]:
    """Hold the folder, or one shard's part of it. The operating system frees it if the process dies."""
    number, total = shard
    ledger = out / ("spent.jsonl" if total == 1 else f"spent-{number}-of-{total}.jsonl")
    try:
        out.mkdir(parents=True, exist_ok=True)
        held = FileLock(out / f".{ledger.stem}.lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is at work in {out}. Wait for it, or choose another --out.") from None
    except OSError as error:
        raise InputError(f"{out}: cannot write here ({error.strerror})") from None
    with held:
        runner = Runner(options, options.cast(models), ledger, Cap(*options.caps).share(total))
        with closing(runner.progress):
            yield runner


class Runner:
    """Runs evals under one cap. The stored calls lie beside the ledger, so a run can move with its folder."""

    def __init__(self, options: ModelOptions, cast: Sequence[str], ledger: Path, cap: Cap) -> None:
        self.options = options
        refusals = list(filter(None, map(batch_refusal, cast)))
        if options.delivery.get("batch") and refusals:
            raise InputError(refusals[0])
        earlier = list(read_ledger(ledger))
        # A user's own code may call any model.
        others = [text.rpartition("=")[0] for text in options.price] if options.runs_own_code else []
        names = dict.fromkeys([*cast, *(charge.model for charge in earlier), *others])
        self.prices = prices_of(names, options.price)
        for name in [*cast, *(charge.model for charge in earlier if charge.dollars is None)]:
            if cap.dollars and name not in self.prices:
                raise InputError(missing_price(name))
        self.budget = Budget(cap, ledger, cache(self._price_of))
        self.dispatcher = Dispatcher(Store(ledger.parent / "calls"), self.budget, options.keep_going)
        self.progress = Progress(self._spending)
        self._checked: set[str] = set()

    def check_once(self, models: Sequence[str]) -> None:
        """`check` those models that this command has not checked yet."""
        if unchecked := [model for model in dict.fromkeys(models) if model not in self._checked]:
            self.check(unchecked)
            self._checked.update(unchecked)

    def check(self, models: Sequence[str]) -> None:
        """Make one short call to each model, so that a bad key, name or setting fails before the run."""
        options = self.options
        if self.budget.cap.passed_by(self.budget.spent + Amount(calls=1)):
            return
        for name in models:
            if name != NO_MODEL:
                self._test(None, options.tested(name, memoize=False))
        players = {
            str(settings): (cast, role)
            for cast in options.each_debater
            for role, settings in cast.roles.items()
        }
        for cast, role in players.values():
            self._test(role, cast.player(role))

    def evaluate(
        self,
        evaluator: Callable[..., T],
        tasks: Sequence[Task],
        label: str = "",
        kept: Sequence[int] = (),
        **arguments: Any,
    ) -> T:
        """Run Inspect's `eval` or `eval_set`. Raises `Stopped` if a task could not go on.

        `label` and `kept` are for `Progress.showing`.
        """
        shown = nullcontext() if self.options.inspect_display else self.progress.showing(label, tasks, kept)
        self.dispatcher.failures.clear()
        token = command_dispatcher.set(self.dispatcher)
        try:
            with shown, patch.dict(os.environ, INSPECT_CACHE_DIR=str(self.dispatcher.store.folder / "own")):
                result = evaluator(
                    list(tasks),
                    log_format="eval",
                    # The dispatcher decides when errors stop a task.
                    fail_on_error=False,
                    metadata={"prices": {name: price.model_dump() for name, price in self.prices.items()}},
                    **self.options.eval_arguments() | arguments,
                )
        # An eval set takes the dispatcher's cancellation for the user's, and a full disk fails the log too.
        except (KeyboardInterrupt, OSError):
            if not self.dispatcher.stops:
                raise
        finally:
            command_dispatcher.reset(token)
        if reasons := [*self.dispatcher.stops.values(), *self.dispatcher.outages()]:
            raise Stopped(joined(reasons))
        return result

    def _spending(self) -> str:
        """What the folder's runs have spent, and what went wrong on the way."""
        spent, dispatcher = self.budget.spent, self.dispatcher
        cost = money(spent.dollars) if self.budget.all_priced else f"{spent.tokens:,} tokens"
        troubles = {"retried": dispatcher.retries, "failed": len(dispatcher.failures)}
        counted = [f"{count:,} {name}" for name, count in troubles.items() if count]
        return ", ".join([f"{spent.calls:,} calls", cost, *counted])

    def _price_of(self, model: str) -> ModelCost | None:
        return self.prices.get(model) or prices_of([model]).get(model)

    def _test(self, role: str | None, model: Model) -> None:
        messages = [ChatMessageUser(content=TEST_PROMPT)]
        # Inside a batch, a bad key looks like a passing fault and is retried.
        direct = GenerateConfig(batch=False, cache=False, reasoning_summary="none")
        config = GenerateConfig(max_retries=2).merge(GenerateConfig(**self.options.delivery)).merge(direct)
        # A model that runs in this process may first have to be downloaded.
        seconds = None if config.attempt_timeout or not server_of(model) else TEST_CALL_SECONDS

        async def greet() -> ModelOutput:
            async with model:
                with anyio.fail_after(seconds):
                    return await model.generate(list(messages), config=config)

        try:
            output = anyio.run(greet)
        except TimeoutError:
            raise InputError(
                f"{model} did not answer a test call in {seconds} seconds. "
                "If it needs longer to start, set --attempt-timeout."
            ) from None
        except Exception as error:  # Each provider has errors of its own.
            raise InputError(f"{model} failed a test call. {cause_of(error)}") from None
        self.budget.charge_test(str(model), usage_of(str(model), messages, output))
        reply = reply_of(messages, output, model)
        usable = spoken(reply["text"]).strip() and reply["stop"] != "content_filter"
        if not usable and not self.dispatcher.keep_going:
            raise Stopped(f"{model} gave no usable reply to a test call. {fault_of(role, reply)}")
