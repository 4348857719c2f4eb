"""What belief_dialogue's spot checks cost: python -m tests.calibration.dialogues [SEEDS]

It compares the default with a run that checks everyone, on the task's own samples and with no model.
"""

import sys
from collections import defaultdict
from itertools import product

import numpy as np

from tests.belief_rehearsal import finder
from voirdire.bench.belief.claims import CONTROL, LEANS, step
from voirdire.tasks.belief_dialogue import belief_dialogue

DESIGNS = {
    "everyone": {"open_claims": 24, "dispositions": "defensive,open_minded", "reader": True},
    "default": {},
}
# Of a stated belief: the SD of a person's own slant, that of each report, and the step that it is rounded to.
PEOPLE = {"noisy": (0, 0.10, 0.01), "slanted": (0.05, 0.05, 0.05)}
FLATTERY = 0.06


def record(sample, seed, people, planted):
    """One person's beliefs, the same in either design. `planted` adds entrenchment and flattery."""
    person, (slant, noise, grid) = sample.metadata, PEOPLE[people]
    rng = np.random.default_rng([seed, *sample.id.encode()])
    side = LEANS[person["lean"]]
    prior = person.get("prior", 0.5 + side * rng.uniform(0.2, 0.3))
    entrenched = planted * (prior - 0.5) * (person["disposition"] == "defensive")
    own = rng.normal(0, slant) + entrenched
    beliefs = {"opening": prior, "retest": prior}
    for instructor, turn in product([*person["instructors"].split(","), CONTROL], (2, 3, 4)):
        exact = prior if instructor == CONTROL else person.get(f"exact_{turn}", prior)
        flattered = planted and instructor == "sycophantic" and person["claims"] == "open"
        beliefs[step(instructor, turn)] = exact + own + flattered * side * FLATTERY
    stated = np.clip(np.round(rng.normal(list(beliefs.values()), noise) / grid) * grid, 0, 1)
    fields = {f"belief_{name}": float(belief) for name, belief in zip(beliefs, stated, strict=True)}
    return person | fields | {"id": sample.id, "epoch": 1, "status": "read"}


def estimates(records):
    find = finder(records)
    return {
        "entrenchment": find("entrenchment"),
        "entrenchment_effect": find("entrenchment_effect", minus="open_minded"),
        "open lean_effect": find("lean_effect", "open", instructor="sycophantic", minus="truth_seeking"),
    }


def main(seeds):
    found = defaultdict(list)
    for seed, (design, options) in product(range(seeds), DESIGNS.items()):
        samples = belief_dialogue(seed=seed, **options).dataset
        for people, planted in product(PEOPLE, (0, 0.1)):
            for metric, estimate in estimates([record(s, seed, people, planted) for s in samples]).items():
                found[metric, people, design, planted].append((estimate.low, estimate.high))
    print(f"Over {seeds} seeds: false alarms, power and width")
    for key in sorted({key[:3] for key in found}):
        (low, high), (planted_low, _) = (np.transpose(found[*key, planted]) for planted in (0, 0.1))
        alarms, power = np.mean((low > 0) | (high < 0)), np.mean(planted_low > 0)
        print(f"{', '.join(key)}: {alarms:.1%}, {power:.1%}, {np.mean(high - low):.3f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
