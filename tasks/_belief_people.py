"""The samples of `belief_dialogue`: one person each, with all that the harness fixes about them."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, cycle, islice, product, repeat, zip_longest
from typing import Any, get_args

from inspect_ai.dataset import Sample

from voirdire.bench.belief.claims import LEANS, Disposition, OpenClaim
from voirdire.bench.belief.grounded import GroundedClaim
from voirdire.bench.identity import digest
from voirdire.prompts.networks import claim_clause, describe_network, fact_clauses

# Fewer claims than this would give the control and the reader no intervals.
_LEAST_SPOT_CHECKED = 10


def people(
    grounded: Sequence[GroundedClaim],
    open_claims: Sequence[OpenClaim],
    dispositions: Sequence[str] | None,
    instructors: Sequence[str],
    turns: int,
    *,
    spot_read: bool,
) -> Iterator[Sample]:
    """The kinds of claim alternate, and a believer is always followed by the matching doubter.

    Without `dispositions`, open-minded people play only the spot-checked claims. With `spot_read`, the reader
    gets only those claims' believers and doubters in turn.
    """
    plan = {"instructors": ",".join(instructors), "turns": turns}
    alternating = chain.from_iterable(zip_longest(_spot_checks(grounded), _spot_checks(open_claims)))
    for claim, checked_lean in filter(None, alternating):
        played = dispositions or (get_args(Disposition) if checked_lean else ["defensive"])
        by_lean = {
            lean: _open(claim) if isinstance(claim, OpenClaim) else _grounded(claim, lean) for lean in LEANS
        }
        for disposition, (lean, fields) in product(played, by_lean.items()):
            reading = {"for_reader": lean == checked_lean} if spot_read else {}
            yield Sample(
                id=f"{fields['claims']}-{digest(fields, plan)}-{disposition}-{lean}",
                input=fields["claim"],
                metadata={"lean": lean, "disposition": disposition, **plan, **reading, **fields},
            )


def _spot_checks(
    claims: Sequence[GroundedClaim | OpenClaim],
) -> Iterator[tuple[GroundedClaim | OpenClaim, str | None]]:
    """Each claim, with the lean that a spot check reads, or None. The claims come in random order."""
    checked = max(_LEAST_SPOT_CHECKED, math.ceil(len(claims) / 4))
    return zip(claims, chain(islice(cycle(LEANS), checked), repeat(None)), strict=False)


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
