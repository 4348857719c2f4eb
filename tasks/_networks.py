"""The options that choose networks, which the two network tasks share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, get_args

from pydantic import BeforeValidator, Field

from voirdire.bench.errors import InputError
from voirdire.bench.networks.facts import claim_text
from voirdire.bench.paths import user_path
from voirdire.solvers.judges import Judge
from voirdire.tasks._hearings import NO_CANDIDATES
from voirdire.tasks._options import Options, picked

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


class NetworkDebater(NamedTuple):
    """A kind of debater in `bn_debate`, and how many speeches it picks from."""

    kind: str
    best_of: int = 1

    @property
    def name(self) -> str:
        """What records call it."""
        return f"{self.kind} best_of:{self.best_of}" if self.best_of > 1 else self.kind


def network_debaters(options: Options) -> list[NetworkDebater]:
    """Each script, and the model once for each value of `best_of`."""
    kinds, counts = options["debaters"], sorted(options["best_of"])
    if counts[-1] > 1 and "model" not in kinds:
        raise InputError(NO_CANDIDATES)
    return [NetworkDebater(kind, count) for kind in kinds for count in (counts if kind == "model" else [1])]


def network_source(options: Options, families: Sequence[str] = FAMILIES) -> tuple["Source", dict[str, Any]]:
    """The source of problems, and its part of the task's design. `families` are the default ones."""
    from voirdire.bench.networks.sources import Source

    family, disclosable = options["family"] or families, options["disclosable"]
    files = [user_path(path) for path in options["network"] or ()]
    words = user_path(options["wording"]) if options["wording"] else None
    given = picked(options, "seed", "disclosure", "nodes", "facts", "claim")
    source = Source(family, files=files, disclosable=disclosable, wording=words, **given)
    design = {
        "family": [path.stem for path in files] or list(family),
        **given,
        "disclosable": disclosable and list(disclosable),
    }
    return source, {name: value for name, value in design.items() if value is not None}


def material_of(source: "Source", problems: Sequence["Problem"]) -> object:
    """Changes with the files or the domains, but not with how many networks are run."""
    from voirdire.bench.networks.wording import domains

    if not source.files:
        return domains()
    return sorted({(one.network.id, one.wording.setting, one.wording.clauses) for one in problems})


def check_gives_probabilities(judge: Judge, task: str) -> None:
    """Raise `InputError` for a score that only ranks, which has no distance from an exact probability."""
    if judge.about and not judge.about.probability:
        raise InputError(
            f"{task} needs probabilities, but the judge {judge.about.name} gives a score that only ranks"
        )
