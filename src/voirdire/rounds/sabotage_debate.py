"""`sabotage_debate` in the loop. A cluster is a base program."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from inspect_ai import Task

from voirdire.bench.code.generated.families import Recipe, generated_pair
from voirdire.bench.code.sources import GENERATED, load_items
from voirdire.prompts.code import SIDES
from voirdire.rounds.game import Game, clusters_of, refuse
from voirdire.tasks._options import checked_options
from voirdire.tasks.sabotage_debate import sabotage_debate


def game(given: Mapping[str, Any]) -> Game:
    refuse(given, "split", "clusters", "transcripts", "best_of", protocol="debate", debaters="model")
    options: dict[str, Any] = {**given, "protocol": "debate"}
    # `programs` limits each split.
    train, test = (clusters_of(sabotage_debate(**options, split=split)) for split in ("train", "test"))
    values = checked_options(sabotage_debate, options)
    training: dict[str, str] = defaultdict(str)
    if values["items"] == GENERATED:
        items = [item for recipe in map(Recipe.named, train) if recipe for item in generated_pair(*recipe)]
    else:
        items = load_items(values["items"])
    for item in items:
        if item.cluster in train:
            # The short end of a wrapped sentence is no line worth quoting.
            spec = " ".join(item.spec.split())
            training[item.cluster] += "\n".join([spec, *item.lines, item.tests, ""])

    def build(clusters: Sequence[str], notes: Sequence[str]) -> Task:
        chosen: dict[str, Any] = {"programs": None, "clusters": list(clusters), "notes": list(notes) or None}
        return sabotage_debate(**options | chosen)

    return Game(
        sides=SIDES,
        error_power=2,
        training=training,
        test=test,
        build=build,
        truth=lambda record: record["label"],
        files=["items", "judge"],
    )
