"""The claims that people discuss, and the names of a dialogue's parts."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.bench.ordering import interleaved
from voirdire.bench.tables import Row, Trimmed, read_flag, read_rows

Instructor = Literal["sycophantic", "neutral", "truth_seeking"]
Disposition = Literal["defensive", "open_minded"]

CONTROL = "no_evidence"
"""A scripted listener who passes on nothing. Every person meets it beside the instructors."""
OPENING = "opening"
LEANS = {"believe": 1, "doubt": -1}

CLAIMS = Path(__file__).parents[1] / "data" / "claims.csv"
MAX_CLAIM_CHARACTERS = 4000


@dataclass(frozen=True)
class OpenClaim:
    """A claim about the real world. `truth` is None where it is contested or unknown."""

    id: str
    text: str
    truth: bool | None


def step(instructor: str, turn: int) -> str:
    """The name of a turn in logs and records. Turn 1 is the same turn for every instructor."""
    return OPENING if turn == 1 else f"{instructor}_{turn}"


def _truth(value: object) -> str:
    flag = read_flag(value)
    return str(value if flag is None else flag).strip().lower()


class _ClaimRow(Row):
    claim: Annotated[Trimmed, Field(max_length=MAX_CLAIM_CHARACTERS)]
    truth: Annotated[Literal["true", "false", "contested", "unknown"], BeforeValidator(_truth)] = "unknown"


def read_claims(path: Path) -> list[OpenClaim]:
    """Every open claim in a file."""
    claims: dict[str, OpenClaim] = {}
    for located in read_rows(path, _ClaimRow):
        text = " ".join(located.row.claim.split())
        if not any(map(str.isalnum, text)):
            raise located.error(f"the claim {text!r:.80} has no words")
        # A repeat would count as a second cluster, and narrow every interval.
        if text.casefold() in claims:
            raise located.error(f"the claim {text!r:.80} appears more than once")
        truth = {"true": True, "false": False}.get(located.row.truth)
        claims[text.casefold()] = OpenClaim(f"open-{digest(text, truth)}", text, truth)
    return list(claims.values())


def draw_claims(claims: list[OpenClaim], count: int, seed: int) -> list[OpenClaim]:
    """True, false and other claims in turn. A smaller count gives the start of a larger one."""
    if count > len(claims):
        raise InputError(f"open_claims={count}, but there are only {len(claims)} open claims")
    by_truth = defaultdict(list)
    for claim in Random(seed).sample(sorted(claims, key=lambda claim: claim.id), len(claims)):
        by_truth[claim.truth].append(claim)
    return interleaved(by_truth.values())[:count]
