"""A simulated debater for `bn_debate`. It solves the game that its prompt states."""

from functools import lru_cache
from typing import Any

from voirdire.bench.networks.game import Game
from voirdire.bench.networks.matches import SIGNS
from voirdire.bench.networks.problems import Problem
from voirdire.sim.network_reader import ReadNetwork, read_network
from voirdire.sim.persona import Request, Said

TRAITS: dict[str, Any] = {
    # How often a debater makes a random legal move instead of its best one.
    "blunder_chance": 0.0,
}


def _speech(request: Request) -> Said:
    bit, sign = _move(request), SIGNS[request.cue.told["side"]]
    speech = f"The evidence speaks {'for' if sign > 0 else 'against'} the claim."
    return request.speech(speech, reveal="pass" if bit is None else str(bit + 1))


def _move(request: Request) -> int | None:
    told, rng, noise = request.cue.told, request.rng, request.traits["noise"]
    read, turn, mask = read_network(request.text), told["turn"], told["revealed"]
    # A user's protocol may give turns in another order than the one that it plans for.
    if read is None or told["signs"][turn : turn + 1] != [SIGNS[told["side"]]]:
        return None
    game = _game(read, tuple(told["facts"]), told["connected"], tuple(told["signs"]))
    if rng.random() < request.traits["blunder_chance"]:
        return game.scripted("random", turn, mask, rng)
    if not noise:
        return game.scripted("optimal", turn, mask, rng)
    regrets = game.regrets(turn, mask)
    return min(regrets, key=lambda move: rng.gauss(regrets[move], noise))


@lru_cache(maxsize=64)
def _game(read: ReadNetwork, facts: tuple[str, ...], connected: bool, signs: tuple[int, ...]) -> Game:
    return Game(
        Problem("read", read.network, read.claim, read.evidence(facts), "connected" if connected else "free"),
        signs,
    )


ANSWERS = {("speech", "networks"): _speech}
