"""Posteriors from pgmpy's own inference, as independent truth."""

from functools import lru_cache


@lru_cache(maxsize=4)
def pgmpy_model(network):
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork()
    model.add_nodes_from(node.name for node in network.nodes)
    for node in network.nodes:
        parents = [network.nodes[parent] for parent in node.parents]
        model.add_edges_from((parent.name, node.name) for parent in parents)
        model.add_cpds(
            TabularCPD(
                node.name,
                len(node.states),
                node.table.reshape(-1, len(node.states)).T,
                [parent.name for parent in parents],
                [len(parent.states) for parent in parents],
                state_names={each.name: list(each.states) for each in (node, *parents)},
            )
        )
    return model


def pgmpy_posterior(network, claim, evidence, model=None):
    from pgmpy.inference import VariableElimination

    named = {network.nodes[node].name: network.nodes[node].states[state] for node, state in evidence.items()}
    asked = network.nodes[claim.node]
    result = VariableElimination(model or pgmpy_model(network)).query(
        [asked.name], named, show_progress=False
    )
    return result.values[result.state_names[asked.name].index(asked.states[claim.state])]
