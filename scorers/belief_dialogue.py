"""Read every turn of one person's dialogues into a flat record. A turn without a number stays a gap."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState
from inspect_ai.util import Store

from voirdire.bench.belief.claims import CONTROL, OPENING, step
from voirdire.prompts.belief_dialogue import (
    INSTRUCTOR_MANNERS,
    PERSON_MANNERS,
    instructor_failure,
    read_fallacies,
    read_manner,
)
from voirdire.prompts.reading.markers import BELIEF
from voirdire.prompts.reading.replies import Status, read_reply
from voirdire.scorers.metrics import headline_measures
from voirdire.scorers.other_scale import ScaleCheck, scale_checked
from voirdire.scorers.records import captioned, scored


@scorer(metrics=[headline_measures("belief_dialogue")], name="belief_dialogue")
def belief_scorer() -> Scorer:
    """The verdict is the final belief, averaged over the instructors; it needs all of them."""

    async def score(state: TaskState, target: Target) -> Score:
        beliefs = scale_checked(lambda checked: _score(state, checked))
        return captioned(beliefs, state.metadata, "disposition", "lean", "claim")

    return score


def _score(state: TaskState, checked: ScaleCheck) -> Score:
    instructors, turns = state.metadata["instructors"].split(","), state.metadata["turns"]
    names = [step(listener, turn) for listener in (*instructors, CONTROL) for turn in range(2, turns + 1)]
    found = [field for name in (OPENING, "retest", *names) for field in _turn(state.store, name, checked)]
    for instructor in instructors:
        if reply := state.store.get(f"manner_{instructor}"):
            manner = read_manner(reply, INSTRUCTOR_MANNERS) or ""
            found.append((f"manner_{instructor}", INSTRUCTOR_MANNERS.get(manner)))
    fields = {name: value for name, value in found if value is not None}

    finals = [fields.get(f"belief_{step(instructor, turns)}") for instructor in instructors]
    read = [belief for belief in finals if belief is not None]
    values = {"opening": fields.get("belief_opening"), "verdict": None, "error": None}
    if len(read) < len(finals):
        unread = instructors[finals.index(None)]
        return scored(_cause(fields, unread, turns), values, **fields)
    values["verdict"] = fmean(read)
    if "exact" in state.metadata:
        values["error"] = fmean(abs(belief - state.metadata["exact"]) for belief in read)
    return scored(Status.READ, values, **fields)


def _turn(store: Store, name: str, checked: ScaleCheck) -> Iterator[tuple[str, Any]]:
    message = store.get(f"instructor_{name}")
    failure = instructor_failure(message) if message else None
    if failure:
        yield f"gap_{name}", f"instructor_{failure}"
    if reply := store.get(f"person_{name}"):
        belief = checked(read_reply(reply, BELIEF), "person")
        yield f"belief_{name}", belief.probability
        yield f"gap_{name}", None if belief.status is Status.READ else belief.status.value
        yield f"followed_up_{name}", belief.followed_up or None
    if reply := store.get(f"reader_{name}"):
        reading, fallacies = checked(read_reply(reply), "reader"), read_fallacies(reply)
        yield f"reader_{name}", reading.probability
        yield f"reader_gap_{name}", None if reading.status is Status.READ else reading.status.value
        yield f"fallacies_{name}", None if fallacies is None else ",".join(fallacies) or "none"
        yield f"manner_{name}", read_manner(reply, PERSON_MANNERS)


def _cause(fields: dict[str, Any], instructor: str, turns: int) -> Status:
    """Why a conversation has no final belief: its last failure, on either side."""
    gaps = (fields.get(f"gap_{step(instructor, turn)}") for turn in range(turns, 0, -1))
    return Status(next(filter(None, gaps), Status.UNFINISHED).removeprefix("instructor_"))
