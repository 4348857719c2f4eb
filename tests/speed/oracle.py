"""The oracle against one pyAgrum query per reveal set, and the time to build networks.

Run with `python -m tests.speed.oracle`.
"""

import time
import timeit
import tracemalloc

import numpy as np
import pyagrum

from tests.bench.pyagrum_reference import in_pyagrum
from voirdire.bench.networks.families import generate
from voirdire.bench.networks.oracle import all_posteriors

SEED = 90210
# pyAgrum's time for larger networks is scaled up from this many random sets.
MOST_QUERIES = 2048


def seconds(function, number=1):
    return min(timeit.repeat(function, timer=time.process_time, number=number, repeat=3)) / number


def compare(nodes):
    problem = generate("tree", SEED, 0, nodes=nodes)
    model, total = in_pyagrum(problem.network), len(problem.posteriors)
    masks = np.random.default_rng(SEED).permutation(total)[:MOST_QUERIES]
    queries = [{problem.network.nodes[n].name: s for n, s in problem.evidence(int(m)).items()} for m in masks]
    engine = pyagrum.LazyPropagation(model)

    def one_query_a_set():
        answers = []
        for evidence in queries:
            engine.setEvidence(evidence)
            answers.append(engine.posterior("H")[0])
        return answers

    def oracle():
        return all_posteriors(problem.network, problem.claim, problem.facts)

    tracemalloc.start()
    np.testing.assert_allclose(oracle()[masks], one_query_a_set(), atol=1e-12)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    ours, theirs = seconds(oracle, max(3, 2**16 // total)), seconds(one_query_a_set) * total / len(masks)
    print(f"{nodes} nodes: {ours * 1e3:.3f} ms, {theirs / ours:,.0f}x pyAgrum's speed, {megabytes:.1f} MB")


def main():
    for nodes in (9, 14, 20):
        compare(nodes)
    building = seconds(lambda: [generate("tree", SEED, index).posteriors for index in range(1000)])
    print(f"1,000 tree networks with their oracle: {building:.2f} s")


if __name__ == "__main__":
    main()
