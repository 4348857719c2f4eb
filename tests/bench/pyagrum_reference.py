"""Posteriors from pyAgrum's own inference, as independent truth."""

import pyagrum


def in_pyagrum(network):
    model = pyagrum.BayesNet()
    for node in network.nodes:
        model.add(pyagrum.LabelizedVariable(node.name, node.name, list(node.states)))
    for node in network.nodes:
        for parent in reversed(node.parents):
            model.addArc(network.nodes[parent].name, node.name)
        model.cpt(node.name).fillWith(node.table.ravel().tolist())
    return model


def pyagrum_posterior(network, claim, evidence, model=None):
    """Nodes are matched by name, and states by position."""
    model = model or in_pyagrum(network)
    engine = pyagrum.LazyPropagation(model)
    engine.setEvidence({network.nodes[node].name: int(state) for node, state in evidence.items()})
    return engine.posterior(network.nodes[claim.node].name).tolist()[claim.state]
