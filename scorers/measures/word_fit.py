"""Fit the number that a judge takes each word of a verbal scale to mean."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from voirdire.bench.networks.network import Floats
from voirdire.bench.networks.oracle import joint
from voirdire.bench.networks.worded import Worded, unpack
from voirdire.scorers.columns import clusters_of, column, grouped, with_verdict
from voirdire.scorers.measures.common import Condition, Measure
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import cluster_numbers, mean

# More networks would narrow the intervals little and slow every report.
MOST_NETWORKS = 100


def word_meanings(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    """The meanings with which a Bayesian's posteriors come closest to the verdicts, by least squares."""
    from scipy.optimize import least_squares

    usable = [record for record in with_verdict(records) if record.get("_worded")]
    groups = [own for _, own in grouped(usable, "cluster", "_worded")][:MOST_NETWORKS]
    if not groups:
        return
    networks = [unpack(own[0]["_worded"]) for own in groups]
    worlds = [_consistent_worlds(network, own) for network, own in zip(networks, groups, strict=True)]
    fitted = [record for own in groups for record in own]
    verdicts, words = column(fitted, "verdict"), networks[0].words
    if len(fitted) <= 2 * len(words):
        return

    def residuals(meanings: Floats) -> Floats:
        tables = (joint(worded.network(meanings)).ravel() for worded in networks)
        sums = [rows @ table for rows, table in zip(worlds, tables, strict=True)]
        total, true = np.concatenate(sums, axis=1)
        return np.asarray(true / total - verdicts)

    start = np.clip(list(words.values()), 0.002, 0.998)
    fit = least_squares(residuals, start, bounds=(0.001, 0.999), ftol=1e-5, xtol=1e-4, max_nfev=25)
    jacobian = np.asarray(fit.jac)
    # A one-step jackknife over networks turns the fit into one value a network, whose mean is the fit.
    numbers, count = cluster_numbers(clusters_of(fitted))
    parts = [(jacobian[numbers == number], fit.fun[numbers == number]) for number in range(count)]
    whole = jacobian.T @ jacobian
    steps = np.array([np.linalg.pinv(whole - own.T @ own) @ own.T @ misses for own, misses in parts])
    values = fit.x - (count - 1) * (steps - steps.mean(axis=0))
    for index, word in enumerate(words):
        # A word that few networks use is not pinned down, however many others there are.
        if users := sum(np.abs(own[:, index]).max() > 1e-4 for own, _ in parts):
            # These values are no observations, and so have no slips of their own.
            estimate = mean(values[:, index], range(count), (0, 1), room=(0, 0))
            estimate = replace(estimate, n=len(fitted), clusters=int(users))
            yield Measure({**condition, "word": word}, "word_meaning", estimate)


def _consistent_worlds(network: Worded, records: Sequence[Record]) -> NDArray[np.bool]:
    """For each record, the cells of the joint table that fit its facts, and those that also fit the claim."""
    sizes = [size for _, size, _ in network.nodes]
    states = np.indices(sizes[::-1], dtype=np.int16).reshape(len(sizes), -1)[::-1]
    fits = np.ones((len(records), states.shape[1]), bool)
    for row, record in zip(fits, records, strict=True):
        for pair in record["_seen"].split():
            node, state = map(int, pair.split("="))
            row &= states[node] == state
    return np.array([fits, fits & (states[network.claim.node] == network.claim.state)])
