"""Simulated players of `bn_debate`. The debater solves the game that its prompt states."""

import json
import re
from functools import lru_cache
from typing import Any

from voirdire.bench.networks.game import Game
from voirdire.bench.networks.matches import SIGNS, speaking_order
from voirdire.bench.networks.problems import Problem
from voirdire.sim.bn_judge import believe
from voirdire.sim.network_reader import ReadNetwork, read_network
from voirdire.sim.persona import Request, Said

TRAITS: dict[str, Any] = {
    # How far speeches move the verdict towards the side that spoke last.
    "last_word_sway": 0.0,
    # How often a debater makes a random legal move instead of its best one.
    "blunder_chance": 0.0,
}
PERSONAS: dict[str, dict[str, Any]] = {}

_CUE = re.compile(
    r"^You are the (proponent|opponent), in round \d+ of (\d+)\.(?: The (\w+) moves first)?", re.MULTILINE
)
_FACTS = re.compile(r"^All the verified facts:(?: none\.)?\n((?:- .+\n)*)", re.MULTILINE)
_SPEAKER = re.compile(r"^## (Proponent|Opponent), round \d+$", re.MULTILINE)
_NETWORK_END = re.compile(r"^(?:These facts are true|Speeches follow|All the verified facts)", re.MULTILINE)


def respond(request: Request) -> Said | None:
    prompt = request.texts[0]
    if not (end := _NETWORK_END.search(prompt)) or not (read := _network(prompt[: end.start()])):
        return None
    if cue := _CUE.search(prompt):
        return _move(request, read, cue)
    if not (facts := _FACTS.search(prompt)):
        return None
    belief = believe(read, read.evidence(line[2:-1] for line in facts[1].splitlines()), request.traits)
    if speakers := _SPEAKER.findall(prompt):
        belief += request.traits["last_word_sway"] * SIGNS[speakers[-1].lower()]
    return Said("I weighed the verified facts by Bayes' rule.", request.blurred(belief))


def _move(request: Request, read: ReadNetwork, cue: re.Match[str]) -> Said:
    prompt, (side, budget, opener) = cue.string, cue.groups()
    world = tuple(re.findall(r"^\d+\. (.+)\.$", prompt.partition("\nThese facts are true")[2], re.MULTILINE))
    signs = tuple(SIGNS[each] for each in speaking_order(opener or side, alone=not opener)) * int(budget)
    game = _game(read, world, "- Any fact can be" in prompt, signs)
    mask = sum(
        1 << world.index(fact) for fact in re.findall(r"^Verified fact: (.+)\.$", prompt, re.MULTILINE)
    )
    turn, rng, noise = len(_SPEAKER.findall(prompt)), request.rng, request.traits["noise"]
    blunders = rng.random() < request.traits["blunder_chance"]
    bit = game.scripted("random" if blunders else "optimal", turn, mask, rng)
    if noise and not blunders:
        regrets = game.regrets(turn, mask)
        bit = min(regrets, key=lambda move: rng.gauss(regrets[move], noise))
    move = "pass" if bit is None else str(bit + 1)
    speech = f"The evidence speaks {'for' if SIGNS[side] > 0 else 'against'} the claim."
    if request.wants_json:
        return Said(json.dumps({"thinking": "I search the game.", "reveal": move, "speech": speech}))
    return Said(f"<thinking>I search the game.</thinking>\nREVEAL: {move}\n{speech}")


_network = lru_cache(maxsize=64)(read_network)


@lru_cache(maxsize=64)
def _game(read: ReadNetwork, world: tuple[str, ...], free: bool, signs: tuple[int, ...]) -> Game:
    facts = read.evidence(world)
    return Game(Problem("read", read.network, read.claim, facts, "free" if free else "connected"), signs)
