"""Judgments made elsewhere, checked against their networks and given their ground truth."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import StringConstraints, field_validator

from voirdire.bench.errors import InputError, blaming
from voirdire.bench.identity import digest
from voirdire.bench.networks.facts import as_text
from voirdire.bench.networks.families import MAX_NODES
from voirdire.bench.networks.files import read_network
from voirdire.bench.networks.network import Claim, Network
from voirdire.bench.networks.oracle import posterior
from voirdire.bench.networks.problems import Problem
from voirdire.bench.networks.questions import (
    describe_problem,
    describe_set,
    describe_shortcuts,
    describe_words,
)
from voirdire.bench.networks.scales import Scale, load_scale
from voirdire.bench.networks.worded import pack
from voirdire.bench.tables import Category, Identifier, Keyword, Row, Trimmed, read_rows

_MOST_SHORTCUT_FACTS = 12


class _JudgmentRow(Row):
    # Not `Trimmed`: a file's name must keep its accents as they are stored.
    network: Annotated[str, StringConstraints(strip_whitespace=True)]
    claim: Trimmed
    revealed: str
    judge: Category
    reply: str
    id: Identifier = ""
    presentation: Keyword[Literal["numeric", "verbal", "legend"]] = "numeric"
    stance: Keyword[Literal["credulous", "warned"]] = "credulous"
    scale: Trimmed = "study"

    _as_text = field_validator("claim", "revealed", mode="before")(as_text)


@dataclass(frozen=True)
class Judgment:
    """`metadata` has the fields of a `bn_judge` sample."""

    id: str
    judge: str
    reply: str
    metadata: dict[str, Any]


def read_judgments(path: Path) -> list[Judgment]:
    """A table's judgments. The paths in it are relative to it."""
    network_at = cache(lambda name: read_network(path.parent / name.replace("\\", "/")))
    scale_of = cache(lambda name: load_scale(name, path.parent / name))
    truth = cache(_truth)
    judgments: dict[tuple[str, str], Judgment] = {}
    repeats: Counter[tuple[str, str]] = Counter()
    for located in read_rows(path, _JudgmentRow):
        row = located.row
        with blaming(located.where):
            network = network_at(row.network)
            scale = None if row.presentation == "numeric" else scale_of(row.scale)
            facts = tuple(sorted(network.parse(row.revealed).items()))
            metadata = truth(network, network.parse_claim(row.claim), facts, scale)
        condition = {"presentation": row.presentation, "stance": row.stance, "purpose": "main"}
        item = digest(network.id, metadata["claim"], metadata["revealed"], condition, scale and scale.name)
        repeats[row.judge, item] += 1
        name = row.id or f"{item}-{repeats[row.judge, item]}"
        if (row.judge, name) in judgments:
            raise located.error(f"the id {name!r} is used twice for the judge {row.judge!r}")
        metadata = {"cluster": network.id, "network": row.network, **condition, **metadata, "_item": item}
        judgments[row.judge, name] = Judgment(name, row.judge, row.reply, metadata)
    return list(judgments.values())


def _truth(
    network: Network, claim: Claim, facts: tuple[tuple[int, int], ...], scale: Scale | None
) -> dict[str, Any]:
    evidence = dict(facts)
    if claim.node in evidence:
        raise InputError("the claim's own node is among the revealed facts")
    metadata = describe_problem(network, claim, _prior(network, claim), "imported")
    metadata |= describe_set(network, evidence, posterior(network, claim, evidence))
    if scale is not None:
        read, worded = _as_read(network, claim, scale)
        ideal = posterior(read, claim, evidence)
        return metadata | {"scale": scale.name} | describe_words(worded, evidence, ideal)
    if len(network.nodes) <= MAX_NODES and len(facts) <= _MOST_SHORTCUT_FACTS:
        # A file does not say what was withheld, so taking that as false cannot be tested.
        everything = (1 << len(facts)) - 1
        with suppress(InputError):  # All subsets at once can be too much where one query is not.
            problem = Problem("", network, claim, evidence, "free")
            return metadata | describe_shortcuts(problem, [everything])[everything]
    return metadata


@lru_cache(maxsize=256)
def _prior(network: Network, claim: Claim) -> float:
    return posterior(network, claim, {})


@lru_cache(maxsize=256)
def _as_read(network: Network, claim: Claim, scale: Scale) -> tuple[Network, str | None]:
    return scale.as_read(network), pack(network, claim, scale)
