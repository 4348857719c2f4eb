"""Two ways to a coupled network's posterior that share nothing with the oracle."""

from fractions import Fraction
from itertools import product

import numpy as np


def pyagrum_posterior(network):
    """A junction tree over the full tables. It suits up to about 19 causes."""
    import pyagrum

    model = pyagrum.BayesNet()
    for cause in range(network.causes):
        model.cpt(model.add(f"cause{cause}", 2)).fillWith([0.5, 0.5])
    for number, (causes, one_in, _) in enumerate(network.alarms):
        alarm = model.add(f"alarm{number}", 2)
        parents = [cause for cause in range(network.causes) if causes >> cause & 1]
        for parent in parents:
            model.addArc(parent, alarm)
        rows = [[1 - 1 / one_in, 1 / one_in], [1 / one_in, 1 - 1 / one_in]]
        model.cpt(alarm).fillWith(
            [p for on in product((0, 1), repeat=len(parents)) for p in rows[sum(on) % 2]]
        )
    engine = pyagrum.LazyPropagation(model)
    engine.setEvidence({f"alarm{number}": int(alarm.sounds) for number, alarm in enumerate(network.alarms)})
    return engine.posterior(f"cause{network.claim}")[1]


def counted(network):
    """The posterior as a fraction, and each side's largest weight, with no floating point at all.

    It counts the explanations that have each number of errors among the alarms of each rate.
    """
    rates = sorted({alarm.one_in for alarm in network.alarms})
    groups = [[alarm for alarm in network.alarms if alarm.one_in == rate] for rate in rates]
    shape = [len(group) + 1 for group in groups]
    free = [cause for cause in range(network.causes) if cause != network.claim]
    masses, tops = [], []
    for claimed in (1 << network.claim, 0):
        lows = [_flips(group, free[:17]) for group in groups]
        highs = [_flips(group, free[17:]) ^ _errors(group, claimed) for group in groups]
        counts = np.zeros(np.prod(shape), np.int64)
        for row in zip(*highs, strict=True):
            cells = np.zeros(len(lows[0]), np.int32)
            for size, low, high in zip(shape, lows, row, strict=True):
                cells *= size
                cells += np.bitwise_count(low ^ high)
            counts += np.bincount(cells, minlength=len(counts))
        assert counts.sum() == 2 ** (network.causes - 1)
        weights = np.ones(1, object)
        for rate, size in zip(rates, shape, strict=True):
            weights = np.outer(
                weights, np.array([(rate - 1) ** fit for fit in reversed(range(size))], object)
            )
        weights, seen = weights.ravel(), np.flatnonzero(counts)
        masses.append(weights[seen] @ counts[seen].astype(object))
        tops.append(Fraction(weights[seen].max(), weights[0]))
    return Fraction(masses[0], sum(masses)), tops


def _errors(alarms, present):
    wrong = [bin(alarm.causes & present).count("1") % 2 ^ alarm.sounds for alarm in alarms]
    return sum(bit << place for place, bit in enumerate(wrong))


def _flips(alarms, causes):
    """For each subset of the causes, the alarms that it flips."""
    flips = np.zeros(1, np.int64)
    for cause in causes:
        own = sum(1 << place for place, alarm in enumerate(alarms) if alarm.causes >> cause & 1)
        flips = np.concatenate([flips, flips ^ own])
    return flips
