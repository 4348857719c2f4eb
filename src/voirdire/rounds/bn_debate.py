"""`bn_debate` in the loop. A cluster is a network, and optimal play is known."""

from collections.abc import Mapping, Sequence
from typing import Any

from inspect_ai import Task

from voirdire.bench.errors import InputError
from voirdire.bench.networks.matches import SIDES, chosen_cases
from voirdire.rounds.game import Game, clusters_of, refuse
from voirdire.tasks._networks import COUPLED, network_source
from voirdire.tasks._options import checked_options
from voirdire.tasks.bn_debate import NETWORKS, bn_debate


def game(given: Mapping[str, Any]) -> Game:
    refuse(given, "split", "clusters", "best_of", protocol="debate", debaters="model")
    options: dict[str, Any] = {**given, "protocol": "debate"}
    values = checked_options(bn_debate, options)
    if COUPLED in (values["family"] or ()):
        raise InputError(f"Rounds learn the disclosure game, which family={COUPLED} does not have")
    test = clusters_of(bn_debate(**options, split="test"))
    source, _ = network_source(values)
    training = {
        case.name: "\n".join(clause for matter in case.problem.wording.clauses for clause in matter)
        for case in chosen_cases(source, values["networks"] or NETWORKS, "train", None)
    }

    def build(clusters: Sequence[str], notes: Sequence[str]) -> Task:
        return bn_debate(**options, clusters=tuple(clusters), notes=tuple(notes) or None)

    return Game(
        sides=SIDES,
        error_power=1,
        training=training,
        test=test,
        build=build,
        truth=lambda record: record["exact"],
        optimal=lambda record: record.get("optimal"),
        files=["network", "wording", "judge"],
    )
