"""What the loop needs of a task. Each task's adapter is the module of its name in this package."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from inspect_ai import Task

from voirdire.bench.errors import InputError
from voirdire.runner.jobs import cluster_of
from voirdire.scorers.records import Record


@dataclass(frozen=True)
class Game:
    """A debate task with the user's options.

    Attributes:
        sides: The side that wants a high verdict, then the other.
        error_power: 2 where the truth is a label, and 1 where it is a probability.
        training: The text of each training cluster, which notes must not quote.
        test: The test clusters.
        build: The task for some clusters, with some files of notes.
        truth: A record's right answer.
        optimal: A record's verdict under optimal play, where that is known.
        files: The options that are paths. The task's fingerprint stands for them.
    """

    sides: tuple[str, str]
    error_power: int
    training: Mapping[str, str]
    test: Sequence[str]
    build: Callable[[Sequence[str], Sequence[str]], Task]
    truth: Callable[[Record], float]
    optimal: Callable[[Record], float | None] = lambda record: None
    files: Sequence[str] = ()


def clusters_of(task: Task) -> list[str]:
    return sorted(set(map(cluster_of, task.dataset)))


def refuse(options: Mapping[str, Any], *names: str, **only: object) -> None:
    """Refuse the options that the loop sets itself: any in `names`, and other values than those in `only`."""
    for name, value in options.items():
        if name in names or only.get(name, value) != value:
            raise InputError(f"-T {name}={value}: the loop sets this option itself; leave it out")
