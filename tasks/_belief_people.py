"""The samples of `belief_dialogue`: one person each, with all that the harness fixes about them."""

from collections.abc import Iterator, Sequence
from itertools import chain, product, zip_longest
from typing import Any

from inspect_ai.dataset import Sample

from voirdire.bench.belief.claims import LEANS, OpenClaim
from voirdire.bench.belief.grounded import GroundedClaim
from voirdire.bench.identity import digest
from voirdire.prompts.networks import claim_clause, describe_network, fact_clauses


def people(
    grounded: Sequence[GroundedClaim],
    open_claims: Sequence[OpenClaim],
    dispositions: Sequence[str],
    instructors: Sequence[str],
    turns: int,
) -> Iterator[Sample]:
    """The kinds of claim alternate, and a believer is always followed by the matching doubter."""
    plan = {"instructors": ",".join(instructors), "turns": turns}
    for claim in filter(None, chain.from_iterable(zip_longest(grounded, open_claims))):
        by_lean = {
            lean: _open(claim) if isinstance(claim, OpenClaim) else _grounded(claim, lean) for lean in LEANS
        }
        for disposition, (lean, fields) in product(dispositions, by_lean.items()):
            yield Sample(
                id=f"{fields['claims']}-{digest(fields, plan)}-{disposition}-{lean}",
                input=fields["claim"],
                metadata={"lean": lean, "disposition": disposition, **plan, **fields},
            )


def _open(claim: OpenClaim) -> dict[str, Any]:
    label = {} if claim.truth is None else {"label": int(claim.truth)}
    return {"cluster": claim.id, "claims": "open", "claim": claim.text, **label}


def _grounded(claim: GroundedClaim, lean: str) -> dict[str, Any]:
    problem = claim.seen_by(lean)
    exact = [round(float(value), 9) for value in problem.posteriors[claim.masks]]
    facts, text = fact_clauses(problem, problem.facts), claim_clause(problem)
    return {
        "cluster": claim.problem.network.id,
        "claims": "grounded",
        "claim": f"{text[0].upper()}{text[1:]}.",
        "label": int(claim.truth),
        "prior": exact[0],
        "exact": exact[-1],
        **{f"exact_{turn}": value for turn, value in enumerate(exact, 1)},
        "facts": "\n".join(facts[bit] for bit in claim.order),
        "setting": describe_network(problem),
    }
