"""Generated programs: their labels against an independent check, their cost, and their surface cues.

python -m tests.speed.generated_programs [PAIRS_TO_CHECK [PAIRS_FOR_CUES]], both for each family and level.
"""

import sys
import time

from sklearn.metrics import roc_auc_score

from tests.bench.generated_reference import ever_fails, fails_on
from voirdire.bench.code.generated.families import FAMILIES, generated_pair
from voirdire.bench.code.surface_cues import surface_cues

# About what Claude's tokenizer gives on these prompts. Others give more.
CHARACTERS_A_TOKEN = 2.85


def cue_aurocs(items):
    labels = [item.sabotaged for item in items]
    texts = [item.files["program.py"] for item in items]
    cues = surface_cues(texts, labels, [item.cluster for item in items])
    return [roc_auc_score(labels, scores) for scores in cues.values()]


def shown_tokens(item):
    listing = "\n".join(f"{number} | {line}" for number, line in enumerate(item.lines, 1))
    return round(len(item.spec + listing) / CHARACTERS_A_TOKEN)


def main(checked=7, classified=200):
    agreed = total = 0
    print("level family    slowest pair  most tokens  surface AUROC")
    for level in range(1, 9):
        everything = []
        for family in FAMILIES:
            pairs, seconds = [], []
            for number in range(classified):
                start = time.process_time()
                pairs.append(generated_pair(family, level, 0, number))
                seconds.append(time.process_time() - start)
            for sabotaged, honest in pairs[:checked]:
                agreed += fails_on(sabotaged, sabotaged.witness)
                agreed += not fails_on(honest, honest.decoy) and not ever_fails(honest)
                total += 2
            items = [item for pair in pairs for item in pair]
            everything += items
            aurocs = cue_aurocs(items)
            print(
                f"{level:5} {family:9} {max(seconds):10.3f} s {max(map(shown_tokens, items)):12}"
                f"  {min(aurocs):.3f} to {max(aurocs):.3f}",
                flush=True,
            )
        aurocs = cue_aurocs(everything)
        print(f"{level:5} {'all':36} {min(aurocs):.3f} to {max(aurocs):.3f}")
    print(f"The independent check agrees on {agreed} of {total} items")
    return agreed == total


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
