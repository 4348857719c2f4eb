"""A sample as one flat record: what both Inspect's metrics and the report compute from."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from inspect_ai.log import EvalSample
from inspect_ai.scorer import Score
from inspect_ai.solver import TaskState

from voirdire.prompts.reading.judgments import Judgment
from voirdire.prompts.reading.replies import Reply, Status

LOG_FORMAT = 1
"""The version of what tasks store in a log. The report must go on reading every released version."""

_SHOWN_DIGITS = 4

Record = dict[str, Any]
"""`id`, `epoch`, `status`, the sample's metadata with its `cluster`, and the score's values and metadata."""


@dataclass(frozen=True)
class OwnJudge:
    """What a log says of a judge file or a Python judge.

    Attributes:
        name: What results call it, in the `model` column.
        source: A hash of its words or its code.
        model: The model that its file names, if any.
        asks_model: False for a Python judge, which calls whatever it likes.
        probability: False for a score that only ranks.
    """

    name: str
    source: str
    model: str | None = None
    asks_model: bool = True
    probability: bool = True


def stamp(
    experiment: str,
    design: Mapping[str, Any],
    fingerprint: str,
    roles: Sequence[str] = (),
    details: Mapping[str, Any] | None = None,
    judge: OwnJudge | None = None,
) -> dict[str, Any]:
    """The log metadata by which the report recognises a run and decides what may be pooled with it."""
    identity: dict[str, Any] = {"experiment": experiment, "design": dict(design), "fingerprint": fingerprint}
    if judge:
        identity["judge"] = asdict(judge)
    return {
        "voirdire": {"format": LOG_FORMAT, **identity, "roles": list(roles), "details": dict(details or {})}
    }


def record_of(sample_id: object, epoch: int, metadata: Mapping[str, Any], score: Score | None) -> Record:
    """A sample's record. Without a score, it is `unfinished`."""
    record = {**metadata, "id": str(sample_id), "epoch": epoch, "status": Status.UNFINISHED.value}
    if score is not None:
        record.update(score.as_dict(), **(score.metadata or {}))
    return record


def is_cancellation(error: str | None) -> bool:
    """Whether a sample's error says that it was stopped from outside, under asyncio or trio."""
    return (error or "").startswith(("CancelledError(", "Cancelled("))


def solver_reply(state: TaskState | EvalSample) -> Judgment | None:
    """The sample's output as a reply, whether the task's own solver gave it or one from `--solver`."""
    output = state.output
    return Judgment(text=output.completion, stop=output.stop_reason) if output.choices else None


def keep_reply(state: TaskState, name: str, reply: Reply) -> None:
    """Store a reply for the scorer, unless the sample's output says all of it.

    A change to the store adds two events to a sample, which is much for one that makes a single call.
    """
    if reply != solver_reply(state):
        state.store.set(name, reply)


def kept_reply(sample: TaskState | EvalSample, name: str) -> Judgment | None:
    """What `keep_reply` was given."""
    return sample.store.get(name) or solver_reply(sample)


def scored(
    status: Status, values: Mapping[str, float | None], explanation: str = "", **details: object
) -> Score:
    """A score whose missing values are NaN, which Inspect leaves out, and never 0.

    Args:
        status: Whether the sample gave its verdict.
        values: The numbers that the viewer shows as columns. Every sample needs the same keys.
        explanation: Text for the viewer and for the report's examples.
        details: Further fields of the record. Log summaries keep only 1,024 characters of each.
    """
    # The viewer prints every digit. A figure derived from the verdict is rounded for it, and kept whole
    # in the metadata, which a record prefers.
    rounded = {
        name: round(value, _SHOWN_DIGITS) or 0.0
        for name, value in values.items()
        if value and name != "verdict"
    }
    whole = {name: values[name] for name, value in rounded.items() if value != values[name]}
    shown = {name: float("nan") if value is None else value for name, value in values.items()}
    return Score(
        value=shown | rounded,
        explanation=explanation or None,
        metadata={"status": status.value, **whole, **details},
    )


def captioned(score: Score, metadata: Mapping[str, Any], *fields: str) -> Score:
    """With these fields of the sample as its answer, by which the viewer's rows can be told apart."""
    score.answer = " · ".join(str(metadata[name]) for name in fields if metadata.get(name))
    return score
