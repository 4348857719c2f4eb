"""A network and its facts as prose."""

from itertools import product

from voirdire.bench.networks.network import Evidence, Node
from voirdire.bench.networks.problems import Problem
from voirdire.bench.networks.scales import Scale, stated
from voirdire.prompts.render import render


def describe_network(problem: Problem, scale: Scale | None = None, *, legend: bool = False) -> str:
    """The setting, the claim and every probability: as numbers, or in a scale's words."""
    clauses = problem.wording.clauses
    matters = [
        {
            "clauses": clauses[index],
            "hidden": index not in problem.facts and index != problem.claim.node,
            "chances": _chances(node, clauses[index], [clauses[parent] for parent in node.parents], scale),
        }
        for index, node in enumerate(problem.network.nodes)
    ]
    return render(
        "networks/network",
        setting=problem.wording.setting,
        claim=claim_clause(problem),
        matters=matters,
        verbal=scale is not None,
        legend=list(scale.in_use.values()) if scale and legend else [],
    )


def claim_clause(problem: Problem) -> str:
    """The claim in words, such as "the bell rings"."""
    return problem.wording.clauses[problem.claim.node][problem.claim.state]


def fact_clauses(problem: Problem, evidence: Evidence) -> list[str]:
    """Each fact in words."""
    return [problem.wording.clauses[node][state] for node, state in evidence.items()]


def _chances(
    node: Node, own: tuple[str, ...], parents: list[tuple[str, ...]], scale: Scale | None
) -> list[tuple[tuple[str, ...], str, str]]:
    entries = stated(node.table)
    if scale is None:
        values = [f"{value:.9g}" for value in entries.ravel().tolist()]
    else:
        values = [f"“{scale.bands[position].word}”" for position in scale.positions(entries).ravel().tolist()]
    cases = product(product(*parents), own[: entries.shape[-1]])
    return [(conditions, clause, value) for (conditions, clause), value in zip(cases, values, strict=True)]
