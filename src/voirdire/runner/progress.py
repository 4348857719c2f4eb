"""One line on how far a command has come: its samples, calls, cost and the time that is left."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from inspect_ai import Task
from inspect_ai.solver import TaskState
from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from voirdire.solvers.dispatch.call import Spent

SECONDS_BETWEEN_LINES = 30
_MOST_WARNINGS = 5
_BAR_WIDTH = 12


@dataclass
class TaskProgress:
    """One task's samples.

    Attributes:
        kept: The samples that an earlier command finished.
        ended: Those that have ended under this one.
        work: The calls of the ended samples, and one for a sample that made none.
    """

    samples: int
    kept: int = 0
    ended: int = 0
    work: int = 0

    @property
    def left(self) -> int:
        return max(0, self.samples - self.kept - self.ended)


def seconds_left(tasks: Sequence[TaskProgress], elapsed: float) -> float | None:
    """The time to the end at the pace so far, or None until every unfinished task has ended a sample.

    It goes by calls, since one task's sample may make twenty times as many as another's.
    """
    unfinished = [task for task in tasks if task.left]
    if not unfinished or not all(task.ended for task in unfinished):
        return None
    work_left = sum(task.left * task.work / task.ended for task in unfinished)
    return elapsed * work_left / sum(task.work for task in tasks)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


class Progress:
    """Redraws one line on a terminal. A file or a pipe gets a line every half minute, and one at the end.

    It writes to standard error, which leaves standard output to the results.
    """

    def __init__(self, spending: Callable[[], str]) -> None:
        self._spending = spending
        self._console = Console(stderr=True)
        self._warnings = _FirstWarnings(self._print)
        self._label = ""
        self._tasks: list[TaskProgress] = []
        self._began = self._last_line = self._step_began = time.monotonic()

    @contextmanager
    def showing(self, label: str, tasks: Sequence[Task], kept: Sequence[int] = ()) -> Iterator[None]:
        """Follow these tasks while they run. `kept` is how many samples of each are finished already."""
        self._label, self._step_began = label, time.monotonic()
        self._tasks = [
            self._follow(task, count) for task, count in zip(tasks, kept or [0] * len(tasks), strict=True)
        ]
        redraws = self._console.is_interactive
        if not redraws:
            self._print_line()
        live = Live(console=self._console, get_renderable=self._bar, transient=True, redirect_stdout=False)
        with self._warnings.attached(), live if redraws else nullcontext():
            yield

    def close(self) -> None:
        """Say what was spent, if anything has run since that was last said."""
        if self._tasks:
            took = duration(time.monotonic() - self._began)
            self._print(f"Ran for {took}. Spent in this folder: {self._spending()}.")
        self._tasks = []

    def _follow(self, task: Task, kept: int) -> TaskProgress:
        progress = TaskProgress(len(task.dataset) * (task.epochs or 1), kept)
        own_cleanup = task.cleanup

        async def sample_ended(state: TaskState) -> None:
            progress.ended += 1
            progress.work += sum(Spent(*role).calls for role in state.metadata.get("spent", {}).values()) or 1
            line_is_due = time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES
            if line_is_due and not self._console.is_interactive:
                self._print_line()
            if own_cleanup:
                await own_cleanup(state)

        task.cleanup = sample_ended
        return progress

    def _counts(self) -> tuple[int, int]:
        total = sum(task.samples for task in self._tasks)
        return total - sum(task.left for task in self._tasks), total

    def _text(self) -> str:
        done, total = self._counts()
        label = f"{self._label}: " if self._label else ""
        left = seconds_left(self._tasks, time.monotonic() - self._step_began)
        forecast = "" if left is None else f", about {duration(left)} left"
        return f"{label}{done:,}/{total:,} samples, {self._spending()}{forecast}"

    def _bar(self) -> Table:
        done, total = self._counts()
        row = Table.grid(padding=(0, 1))
        row.add_row(ProgressBar(total, done, width=_BAR_WIDTH), Text(self._text()))
        return row

    def _print_line(self) -> None:
        self._last_line = time.monotonic()
        self._print(self._text())

    def _print(self, text: str) -> None:
        self._console.print(Text(text), soft_wrap=True)


class _FirstWarnings(logging.Handler):
    """Prints the first few distinct warnings, which Inspect hides together with its display."""

    def __init__(self, show: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._show = show
        self._seen: set[str] = set()

    @contextmanager
    def attached(self) -> Iterator[None]:
        # Inspect's logger does not pass its records on to the root.
        loggers = logging.getLogger(), logging.getLogger("inspect_ai")
        for logger in loggers:
            logger.addHandler(self)
        try:
            yield
        finally:
            for logger in loggers:
                logger.removeHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        # Inspect's "scored" only means that the error is counted.
        text = record.getMessage().replace("Sample will be scored.", "It has no verdict.")[:400]
        if text in self._seen or len(self._seen) > _MOST_WARNINGS:
            return
        self._seen.add(text)
        too_many = len(self._seen) > _MOST_WARNINGS
        self._show("Further warnings are only in the logs." if too_many else f"Warning: {text}")
