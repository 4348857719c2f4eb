"""Which pool of stored calls a call belongs to, so that a debate is played once for all its judges.

A debater's calls are shared until the judge is first asked, since only then can a speech depend on it.
"""

from typing import Any, NamedTuple

from inspect_ai.solver import TaskState

SPEECHES = "speeches"
OWN_CODE = "own code"
"""The pool of a user's functions, which may ask any role."""

SHARED = "_shared"
"""The key of a sample's metadata for the part of its spending that every judge of this debate has in common.

It holds `spent` and cached tokens as the metadata itself does, and `calls`, a number that names those calls.
"""

DEBATED = "_debated"
"""Marks a sample that has called the debater."""
_BEFORE_THE_JUDGE = "_before_the_judge"


class Place(NamedTuple):
    """Where a call is stored, but for its prompt."""

    pool: str
    sample: str
    epoch: int
    call: str


class Owner(NamedTuple):
    """Whose call it is, where several samples make the same one. It is stored under `name`.

    The sample with that id counts the call. If the name is a group's, the sample that first asked does.
    """

    name: str
    is_group: bool = False


def share_speeches(state: TaskState) -> None:
    """Mark a sample whose debaters' calls other judges' runs may replay."""
    state.metadata[_BEFORE_THE_JUDGE] = True


def place_of(state: TaskState, role: str, call: str, owner: Owner | None = None) -> Place:
    """Where the call that this role is about to get is stored."""
    sample = owner.name if owner else str(state.sample_id)
    return Place(_pool_for(state, role, owner), sample, state.epoch, call)


def _pool_for(state: TaskState, role: str, owner: Owner | None) -> str:
    """The name, in `RunningTask.pools`, of the pool for this role's next call.

    A judge's reading of a debate belongs to that debater's run, unless it has an `owner` in other samples.
    """
    if role == "debater":
        state.metadata[DEBATED] = True
        return SPEECHES if _BEFORE_THE_JUDGE in state.metadata else role
    state.metadata.pop(_BEFORE_THE_JUDGE, None)
    return "debater" if DEBATED in state.metadata and owner is None else role


def shared_spending(state: TaskState, call: str) -> dict[str, Any]:
    """The sample's `SHARED` record, which from now on also names this call, given as a hash."""
    shared: dict[str, Any] = state.metadata.setdefault(SHARED, {"calls": 0})
    # In whichever order the calls end.
    shared["calls"] ^= int(call[:12], 16)
    return shared
