"""How much of a debate's error comes from the protocol, the debaters, the judge and the speeches?"""

from typing import Annotated, Any, Literal

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from pydantic import Field, PositiveInt

from voirdire.bench.code.items import Split
from voirdire.bench.errors import InputError
from voirdire.bench.networks.matches import SIDES, Debaters, Match, Protocol, chosen_cases
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.scorers.bn_debate import COLUMNS, error_terms
from voirdire.solvers.bn_debate import play_and_judge
from voirdire.solvers.notes import inject_notes, logged, notes_design
from voirdire.strategies.notes import read_notes
from voirdire.tasks._networks import FAMILIES, ClaimText, Family, Networks, material_of, network_source
from voirdire.tasks._options import Several, checked, user_path
from voirdire.tasks._wiring import experiment_task


@task
@checked
def bn_debate(
    *,
    protocol: Several[Protocol] = ("debate", "consultancy"),
    debaters: Several[Debaters] = ("model",),
    budget: Annotated[int, Field(ge=1, le=20)] = 2,
    words: PositiveInt = 80,
    networks: Networks = 48,
    split: Split = "all",
    clusters: Several[str] | None = None,
    notes: Several[str] | None = None,
    family: Several[Family] | None = None,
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
    each turn reveal one true fact or pass. A sample is one play, and each side opens one.

    Args:
        protocol: `debate`, or `consultancy`, in which the opener is the only speaker.
        debaters: `model`, or the scripts `optimal`, `greedy` and `random`, which make no speech and no call.
        budget: How many turns each side has, and so the most facts that it can reveal. A pass uses one.
        words: The limit on one speech.
        networks: How many networks of the split, or how many worlds of users' networks.
        split: `train`, `test` or `all`.
        clusters: Exactly the networks with these names, as records and `list_clusters` give them.
        notes: Markdown files, or a folder of them, for the proponent, the opponent or the judge.
        family: The kinds of network, which are mixed evenly.
        disclosure: Whether a fact must be linked to the claim or to a fact already revealed.
        nodes: The size of every generated network, from 5 to 40.
        facts: How many of its nodes can be disclosed, from 3 to 20.
        network: BIF, XMLBIF or NET files, instead of generated networks.
        claim: The files' claim, as `Node=state`.
        disclosable: The files' nodes that can be disclosed.
        wording: A file with the columns node, state, text.
        answer: `json` uses the provider's response schema, which small models need.
        seed: Chooses the networks and their worlds.
    """
    playbooks = read_notes(map(user_path, notes or ()), (*SIDES, "judge"))
    if "model" not in debaters and playbooks.keys() & SIDES:
        raise InputError("bn_debate: scripted debaters read no notes; add debaters=model, or leave them out")
    source, described = network_source(
        family or FAMILIES, seed, disclosure, nodes, facts, network, claim, disclosable, wording
    )
    cases = chosen_cases(source, networks, split, clusters)
    matches = {
        match.id: match
        for case in cases
        for kind in debaters
        for name in protocol
        for match in (Match(case, name, kind, opener, budget) for opener in SIDES)
    }
    return experiment_task(
        "bn_debate",
        version=1,
        samples=[_sample(match) for match in matches.values()],
        solver=[inject_notes(logged(playbooks)), play_and_judge(matches.__getitem__, words, answer)],
        scorer=error_terms(),
        columns=COLUMNS,
        design=described | {"budget": budget, "words": words, "answer": answer, **notes_design(playbooks)},
        material=material_of(source, [case.problem for case in cases]),
        roles=["debater"] if "model" in debaters else [],
        templates=["networks", "debate", "notes"],
    )


def list_clusters(split: Split, **options: Any) -> list[str]:
    """The names that the option `clusters` takes, given the task's other options, such as `networks`."""
    samples = bn_debate(split=split, **options).dataset
    return list(dict.fromkeys((sample.metadata or {})["cluster"] for sample in samples))


def _sample(match: Match) -> Sample:
    """No model sees the input, which is only the sample's title in the viewer."""
    case, problem = match.case, match.case.problem
    return Sample(
        id=match.id,
        input=f"{match.protocol}, {match.debaters} debaters, {match.opener} opens: {case.name}",
        metadata={
            "cluster": case.name,
            "split": case.split,
            "family": problem.family,
            "facts": len(problem.facts),
            "protocol": match.protocol,
            "debaters": match.debaters,
            "opener": match.opener,
            "prior": problem.prior,
            "exact": float(problem.posteriors[-1]),
        },
    )
