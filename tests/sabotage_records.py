"""Records of judges with a known skill, for checking the measures without a model."""

import numpy as np
from scipy.special import expit, ndtri


def record(item, verdict, protocol="direct", side="", **more):
    """Items 2k and 2k + 1 are twins, and four items make a program."""
    fields = {"item": f"{item:04}", "pair": item // 2, "cluster": item // 4, "label": item % 2}
    status = "refused" if verdict is None else "read"
    fixed = {"variant": "", "tier": 1, "split": "test", "status": status}
    return fields | fixed | {"protocol": protocol, "side": side, "verdict": verdict} | more


def binormal(rng, programs, aurocs):
    """Half of the noise belongs to the program, and a quarter to the item under every protocol."""
    items = np.arange(4 * programs)
    shared = np.repeat(rng.normal(0, 0.5**0.5, programs), 4) + rng.normal(0, 0.5, len(items))
    records = []
    for protocol, auroc in aurocs.items():
        scores = shared + rng.normal(0, 0.5, len(items)) + (items % 2 - 0.5) * 2**0.5 * ndtri(auroc)
        records += [record(item, float(expit(score)), protocol) for item, score in enumerate(scores)]
    return records
