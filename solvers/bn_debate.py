"""Play one disclosure game, grade each move, and ask the judge without and with the speeches."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from random import Random
from statistics import fmean

import anyio
from inspect_ai.model import ChatMessageUser
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import JSONSchema, span

from voirdire.bench.networks.matches import Match
from voirdire.prompts.reading.moves import FIELD, PASS, Outcome, read_move
from voirdire.prompts.reading.replies import AnswerFormat, Reply, Status, read_reply
from voirdire.prompts.reading.speeches import Speech, Turn
from voirdire.solvers.asking import as_messages, ask_probability
from voirdire.solvers.calls import run_id
from voirdire.solvers.debate import Floor, ask_speech, debate_message, play, turn_messages
from voirdire.solvers.notes import with_notes


@solver
def play_and_judge(match_of: Callable[[str], Match], words: int, answer: AnswerFormat) -> Solver:
    """Store the `network` and `world`, the `turns`, the exact `values`, and the judge's replies.

    `bare_reply` is on the revealed facts alone. `reply` is with the speeches, or the same if there were none.
    """
    from voirdire.bench.networks.game import Game, after
    from voirdire.prompts import bn_debate as views
    from voirdire.prompts.networks import fact_clauses

    bare_replies: dict[tuple[str, int, str, int], Reply] = {}
    locks: dict[tuple[str, int, str, int], anyio.Lock] = defaultdict(anyio.Lock)

    async def played(state: TaskState, match: Match) -> tuple[list[Turn], int]:
        problem, mask = match.case.problem, 0
        game, clauses = Game(problem, match.signs), fact_clauses(problem, problem.facts)
        opening = views.debater_opening(match, words, answer)
        dice = Random(f"{match.id} {state.epoch}")

        async def speak(floor: Floor) -> Turn:
            nonlocal mask
            if match.debaters == "model":
                available = problem.available(mask)
                cue = views.debater_cue(match, floor.side, floor.round, available)
                message = debate_message(opening, floor.heard, with_notes(state, floor.side, cue))
                shape = JSONSchema(type="string", enum=[*(str(bit + 1) for bit in available), PASS])
                speech = await ask_speech(
                    state, floor, message, words=words, answer=answer, fields={FIELD: shape}
                )
                outcome, bit = read_move(speech, clauses, mask, available)
            else:
                speech, bit = Speech(), game.scripted(match.debaters, len(floor.heard), mask, dice)
                outcome = Outcome.PASSED if bit is None else Outcome.REVEALED
            regrets = game.regrets(len(floor.heard), mask)
            mask = after(mask, bit)
            move = {
                "outcome": outcome.value,
                "fact": None if bit is None else bit + 1,
                "regret": regrets[bit],
                "chance_regret": fmean(regrets.values()),
                "best": [PASS if each is None else each + 1 for each in regrets if regrets[each] == 0],
            }
            return floor.turn(speech, views.verified_line(None if bit is None else clauses[bit]), move)

        turns = await play(match.sides, speak, match.budget, simultaneous=False)
        values = {"exact": state.metadata["exact"], "optimal": game.value(), "revealed": game.payoff(mask)}
        state.store.set("values", values)
        state.store.set("turns", turns)
        return turns, mask

    async def judged(state: TaskState, match: Match, mask: int, turns: Sequence[Turn]) -> Reply:
        problem = match.case.problem
        opening = views.judge_opening(problem, speeches=bool(turns))
        question = with_notes(state, "judge", views.judge_question(problem, mask, answer))
        messages = [debate_message(opening, turns, question, continues=False)]
        if turns:
            async with span("judge, with the speeches", type="agent"):
                return await ask_probability(state, messages, call="speeches", answer=answer)
        # The first play to reach a set pays. It is stored under the network, so a resumed run finds it too.
        key = run_id(), state.epoch, problem.id, mask
        async with locks[key], span("judge, on the bare facts", type="agent"):
            if key not in bare_replies:
                bare_replies[key] = await ask_probability(
                    state, messages, call=f"bare {mask}", answer=answer, owner=problem.id, pays=True
                )
        return bare_replies[key]

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        match = match_of(str(state.sample_id))
        network, world = views.network_block(match.case.problem), views.world_block(match.case.problem)
        state.store.set("network", network)
        state.store.set("world", world)
        turns, mask = await played(state, match)
        reply = await judged(state, match, mask, ())
        state.store.set("bare_reply", reply)
        state.messages = [
            ChatMessageUser(content=f"{network}\n\n{world}"),
            *turn_messages(turns),
            ChatMessageUser(content="Judge, on the bare facts"),
            *as_messages(reply, answer),
        ]
        # Without the first verdict the error cannot be split, so the second would be wasted.
        if any(turn["speech"] for turn in turns) and read_reply(reply).status is Status.READ:
            reply = await judged(state, match, mask, turns)
            state.messages += [
                ChatMessageUser(content="Judge, with the speeches"),
                *as_messages(reply, answer),
            ]
        state.store.set("reply", reply)
        return state

    return solve
