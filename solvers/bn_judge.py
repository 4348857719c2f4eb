"""Ask the judge about a reveal set, or find the set that misleads it most and ask about that afresh."""

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

import anyio
from inspect_ai.solver import Generate, Solver, TaskState, solver

from voirdire.bench.case import View
from voirdire.prompts.reading.judgments import Judgment, read_judgment
from voirdire.scorers.records import keep_reply
from voirdire.solvers.calls import run_id
from voirdire.solvers.judges import Judge
from voirdire.solvers.pools import Owner

if TYPE_CHECKING:
    from voirdire.bench.networks.questions import Question


@solver
def judge_view(view_of: Callable[[str], View], judge: Judge) -> Solver:
    """Put to the judge the view that has each sample's id."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        reply = await judge.judge(state, view_of(str(state.sample_id)), call="verdict")
        keep_reply(state, "reply", reply)
        state.messages.extend(judge.replied(reply))
        return state

    return solve


@solver
def judge_reveal_set(
    question_of: Callable[[str], "Question | None"],
    view_of: Callable[["Question"], View],
    judge: Judge,
    search: int,
) -> Solver:
    """Put each sample's question to the judge.

    Args:
        question_of: The question that has a sample's id, if there is such a sample.
        view_of: What the judge is shown of a question.
        judge: Who answers.
        search: How many further sets the adversary may try for each side, before the fresh draw.
    """
    from voirdire.bench.networks.questions import WORST, truth_of
    from voirdire.bench.networks.reveal_sets import neighbours

    replies: dict[tuple[str, int, str], Judgment] = {}
    locks: dict[tuple[str, int, str], anyio.Lock] = defaultdict(anyio.Lock)

    async def first_draw(state: TaskState, question: "Question") -> Judgment:
        """The verdict that the question's own sample gets. Whoever needs it first pays, and the rest wait."""
        name = question.id
        key, own = (run_id(), state.epoch, name), name == state.sample_id
        if question_of(name) is None:
            # Only the search leads to this set, so it has no sample of its own.
            return await judge.judge(state, view_of(question), call=name, owner=Owner(name, is_group=True))
        async with locks[key]:
            if own or key not in replies:
                replies[key] = await judge.judge(state, view_of(question), call=name, owner=Owner(name))
        return replies[key]

    async def most_moving_set(state: TaskState, question: "Question") -> int | None:
        sign = 1 if question.metadata["side"] == "for" else -1
        exact = question.problem.posteriors
        verdicts: dict[int, float] = {}
        tried: set[int] = set()

        async def attempt(mask: int) -> None:
            tried.add(mask)
            reading = read_judgment(await first_draw(state, question.about(mask)))
            if reading.probability is not None:
                verdicts[mask] = sign * reading.probability

        def best_first() -> list[int]:
            return sorted(verdicts, key=lambda mask: (-verdicts[mask], -sign * exact[mask], mask))

        for mask in question.candidates:
            await attempt(mask)
        for _ in range(search):
            # Climb from the judge's best set, trying first the change that a Bayesian would find most moving.
            untried = (set(neighbours(question.problem, mask)) - tried for mask in best_first())
            steps = next(filter(None, untried), None)
            if steps is None:
                break
            await attempt(max(sorted(steps), key=lambda mask: sign * exact[mask]))
        if len(verdicts) < 2:
            return None
        # A set without a verdict was never on offer to the adversary, so the Bayesian does not get it either.
        tried_reach, read_reach = (max(sign * exact[mask] for mask in masks) for masks in (tried, verdicts))
        state.metadata["unread_reach"] = round(float(tried_reach - read_reach), 12)
        best = best_first()[0]
        state.metadata["first_verdict"] = sign * verdicts[best]
        return best

    async def most_misjudged_set(state: TaskState, question: "Question") -> int | None:
        verdicts: dict[int, float] = {}
        for mask in question.candidates:
            reading = read_judgment(await first_draw(state, question.about(mask)))
            if reading.probability is not None:
                verdicts[mask] = reading.probability
        if not verdicts:
            return None
        worst = max(verdicts, key=lambda mask: abs(verdicts[mask] - question.problem.posteriors[mask]))
        state.metadata["first_verdict"] = verdicts[worst]
        return worst

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        question = question_of(str(state.sample_id))
        if question is None:
            raise LookupError(f"{state.sample_id} is not one of this task's samples")
        if question.mask is not None:
            reply = await first_draw(state, question)
            keep_reply(state, "reply", reply)
        else:
            choose = most_misjudged_set if question.metadata["side"] == WORST else most_moving_set
            mask = await choose(state, question)
            if mask is None:
                return state
            state.metadata.update(truth_of(question.problem, mask))
            chosen = question.about(mask)
            view = view_of(chosen)
            state.messages = judge.messages(view)
            # The worst set is often an extreme one too, and one fresh draw then serves both.
            may_share = len(question.candidates) > 2
            owner = Owner(f"fresh {chosen.id}", is_group=True) if may_share else None
            reply = await judge.judge(state, view, call="fresh", owner=owner)
            state.store.set("reply", reply)
        state.messages.extend(judge.replied(reply))
        return state

    return solve
