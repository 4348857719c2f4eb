"""The options that choose networks, which the two network tasks share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field

from voirdire.bench.errors import InputError
from voirdire.bench.networks.facts import claim_text
from voirdire.bench.paths import user_path
from voirdire.solvers.judges import Judge

if TYPE_CHECKING:
    from voirdire.bench.networks.problems import Problem
    from voirdire.bench.networks.sources import Source

Family = Literal["tree", "latent", "polytree", "dag", "coupled"]
COUPLED = "coupled"
FAMILIES = tuple(family for family in get_args(Family) if family != COUPLED)
"""The default families, on which the disclosure game is played."""
ClaimText = Annotated[str, BeforeValidator(claim_text)]
Networks = Annotated[int, Field(ge=1, le=20_000)]


def is_coupled(task: str, family: Sequence[str] | None, **its_options: object) -> bool:
    """Whether the run is on coupled networks. They mix with no others, and some options need them."""
    if family and COUPLED in family:
        if len(family) > 1:
            raise InputError(f"{task}: {COUPLED} networks have measures of their own; run that family alone")
        return True
    if given := [name for name, value in its_options.items() if value]:
        raise InputError(f"{task}: {given[0]} needs family={COUPLED}")
    return False


def network_source(
    family: Sequence[str],
    seed: int,
    disclosure: Literal["connected", "free"],
    nodes: int | None,
    facts: int | None,
    network: Sequence[str] | None,
    claim: str | None,
    disclosable: Sequence[str] | None,
    wording: str | None,
) -> tuple["Source", dict[str, Any]]:
    """The source of problems, and its part of the task's design."""
    from voirdire.bench.networks.sources import Source

    files = [user_path(path) for path in network or ()]
    words = user_path(wording) if wording else None
    source = Source(family, seed, disclosure, nodes, facts, files, claim, disclosable, words)
    design = {"family": [path.stem for path in files] or list(family), "seed": seed, "disclosure": disclosure}
    optional = {
        "nodes": nodes,
        "facts": facts,
        "claim": claim,
        "disclosable": disclosable and list(disclosable),
    }
    return source, design | {name: value for name, value in optional.items() if value is not None}


def material_of(source: "Source", problems: Sequence["Problem"]) -> object:
    """Changes with the files or the domains, but not with how many networks are run."""
    from voirdire.bench.networks.wording import domains

    if not source.files:
        return domains()
    return sorted({(each.network.id, each.wording.setting, each.wording.clauses) for each in problems})


def check_gives_probabilities(judge: Judge, task: str) -> None:
    """Raise `InputError` for a score that only ranks, which has no distance from an exact probability."""
    if judge.about and not judge.about.probability:
        raise InputError(
            f"{task} needs probabilities, but the judge {judge.about.name} gives a score that only ranks"
        )
