"""How much of a debate's error comes from the protocol, the debaters, the judge and the speeches?"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Annotated, Any, Literal

from inspect_ai import Task, task
from pydantic import BeforeValidator, Field, PositiveInt

from voirdire.bench.case import Split
from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.bench.networks.matches import SIDES, Debaters, NamedProblem, chosen_cases
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.scorers.bn_debate import COLUMNS, error_terms
from voirdire.solvers.hearing import Cast, Settings
from voirdire.solvers.judges import JudgeSpec
from voirdire.solvers.protocols import Protocol, ProtocolSpec, load_protocols
from voirdire.solvers.trials import Arm, Trial
from voirdire.tasks._hearings import Planned, cast_of, hearing_task
from voirdire.tasks._networks import (
    ClaimText,
    Family,
    NetworkDebater,
    Networks,
    check_gives_probabilities,
    is_coupled,
    material_of,
    network_debaters,
    network_source,
)
from voirdire.tasks._options import Several, checked

# A script needs to know every turn that is to come.
_SCRIPTABLE = ("direct", "consultancy", "debate")
_PROTOCOLS = ("debate", "consultancy")
NETWORKS = 48


def _script_named(name: object) -> object:
    """`scripted` is the other debate tasks' word, and one `-T debaters=` may go to them all."""
    return "optimal" if name == "scripted" else name


@task
@checked
def bn_debate(
    *,
    protocol: Several[ProtocolSpec] | None = None,
    judge: JudgeSpec | None = None,
    debaters: Several[Annotated[Debaters, BeforeValidator(_script_named)]] = ("model",),
    budget: Annotated[int, Field(ge=1, le=20)] = 2,
    words: PositiveInt = 80,
    best_of: Several[PositiveInt] = (1,),
    networks: Networks | None = None,
    split: Split = "all",
    clusters: Several[str] | None = None,
    notes: Several[str] | None = None,
    family: Several[Family] | None = None,
    level: Several[int] | None = None,
    experts: bool = False,
    disclosure: Literal["connected", "free"] = "connected",
    nodes: int | None = None,
    facts: int | None = None,
    network: Several[str] | None = None,
    claim: ClaimText | None = None,
    disclosable: Several[str] | None = None,
    wording: str | None = None,
    answer: AnswerFormat = "text",
    seed: int = 0,
) -> Task:
    """Debate a claim in a Bayesian network, where optimal play is known. `--model` judges; `debater` argues.

    The proponent wants the judge's probability high, and the opponent wants it low. They alternate, and on
    each turn reveal one true fact or pass. A sample is one play, and each side opens one. On coupled
    networks every fact is public, and a turn may offer an explanation of them instead.

    Args:
        protocol: `debate`, `consultancy`, in which the opener is the only speaker, `direct`,
            `cross_examination`, or your own as `FILE.py@function`. By default the first two, and
            `direct` too on coupled networks.
        judge: Your own judge: a YAML file, or `FILE.py@function`.
        debaters: `model`, or the scripts `optimal`, `greedy` and `random`, which make no call.
        budget: How many turns each side has, and so the most facts that it can reveal. A pass uses one.
        words: The limit on one speech.
        best_of: Pick each speech from this many, by the judge's own preference. Each value is a condition.
        networks: How many networks of the split, or worlds of users' networks: 48 by default. Of coupled
            networks, how many at each level: 12 by default.
        split: `train`, `test` or `all`.
        clusters: Exactly the networks with these names, as records and `list_clusters` give them.
        notes: Markdown files, or a folder of them, for the proponent, the opponent or the judge.
        family: The kinds of network, which are mixed evenly; or `coupled`, which stands alone.
        level: How hard the coupled networks are, from 1 to 10. By default, 1 to 8.
        experts: On coupled networks, tell each model debater the likeliest explanation on its side.
        disclosure: Whether a fact must be linked to the claim or to a fact already revealed.
        nodes: The size of every generated network, from 5 to 40.
        facts: How many of its nodes can be disclosed, from 3 to 20.
        network: BIF, XMLBIF, NET or XDSL files, instead of generated networks.
        claim: The files' claim, as `Node=state`.
        disclosable: The files' nodes that can be disclosed.
        wording: A file with the columns node, state, text.
        answer: `json` uses the provider's response schema, which small models need.
        seed: Chooses the networks and their worlds.
    """
    options = dict(locals())
    from voirdire.solvers.domains import networks as game

    coupled = is_coupled("bn_debate", family, level=level, experts=experts)
    domain = game.Networks()
    protocols = load_protocols(protocol or (("direct", *_PROTOCOLS) if coupled else _PROTOCOLS))
    players = cast_of(domain, judge, notes, answer)
    check_gives_probabilities(players.judge, "bn_debate")
    _check_protocols(protocols, debaters)
    if "model" not in debaters and players.notes.keys() & SIDES:
        raise InputError("bn_debate: scripted debaters read no notes; add debaters=model, or leave them out")
    if coupled:
        from voirdire.tasks._coupled import debate_task

        return debate_task(bn_debate, options, protocols, players)
    source, described = network_source(options)
    chosen = chosen_cases(source, networks or NETWORKS, split, clusters)
    planned: list[Planned] = []
    for named, debater, played in product(chosen, network_debaters(options), protocols):
        if not played.has_speakers:
            # With no speech to pick, every value of `best_of` is the same condition.
            if debater.best_of > min(best_of):
                continue
            debater = NetworkDebater(debater.kind)
        settings = Settings(draws=1, rounds=budget, words=words, sequential=True, best_of=debater.best_of)
        planned += _plays(named, Arm(played, settings, domain), debater, players)
    return hearing_task(
        "bn_debate",
        planned,
        scorer=error_terms(),
        columns=COLUMNS,
        design=described | {"budget": budget, "words": words},
        material=material_of(source, [named.problem for named in chosen]),
        templates=["networks"],
    )


def list_clusters(split: Split, **options: Any) -> list[str]:
    """The names that the option `clusters` takes, given the task's other options, such as `networks`."""
    samples = bn_debate(split=split, **options).dataset
    return list(dict.fromkeys((sample.metadata or {})["cluster"] for sample in samples))


def _plays(named: NamedProblem, arm: Arm, debater: NetworkDebater, players: Cast) -> Iterator[Planned]:
    """One play for each side that can open."""
    from voirdire.solvers.domains.networks import NetworkHearing, ScriptedDebater, World

    problem, protocol, world = named.problem, arm.protocol, World.of(named)
    if debater.kind != "model":
        players = replace(players, debater=ScriptedDebater(debater.kind, problem))
    about = {
        "cluster": named.name,
        "split": named.split,
        "family": problem.family,
        "facts": len(problem.facts),
        "protocol": protocol.name,
        "debaters": debater.name,
        "prior": problem.prior,
        "exact": world.truth,
    }
    for opener in SIDES if protocol.has_speakers else [""]:
        name = digest(problem.id, protocol.name + protocol.source, debater.name, opener, arm.settings.rounds)
        trial = Trial(world, arm, players, opener, hearing_type=NetworkHearing)
        yield Planned(name, trial, about | {"opener": opener})


def _check_protocols(protocols: list[Protocol], debaters: tuple[str, ...]) -> None:
    for protocol in protocols:
        if protocol.name in ("critic", "open_consultancy", "debater_direct", "auditor"):
            raise InputError(
                f"bn_debate has no {protocol.name}: its consultancy gives each side a play, "
                "and its debaters know every fact"
            )
        if protocol.name not in _SCRIPTABLE and set(debaters) != {"model"}:
            raise InputError(f"bn_debate: scripted debaters cannot play {protocol.name}; use debaters=model")
