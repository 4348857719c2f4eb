"""False gains and power at the default sizes: python -m tests.speed.rounds_calibration"""

from collections import Counter

from tests.rounds.planted import HELPFUL, PlantedArena, fates, run
from voirdire.analysis.rounds.measures import LoopMeasures
from voirdire.analysis.rounds.report import conclusions_of

for effect, seeds in [(0, 300), (0.05, 60), (0.1, 60), (-0.15, 60)]:
    counts, tally = Counter(), Counter()
    for seed in range(seeds):
        journal = run(PlantedArena(seed, lambda *_, effect=effect: effect))
        tally.update(fates(journal))
        counts["reports no gain"] += conclusions_of(LoopMeasures(journal)).headline[0].startswith("No gain")
        counts["planted advice kept"] += HELPFUL in journal.rounds[-1].lineup["accuser"]
        counts["planted advice stopped early"] += journal.rounds[2].proposals[0].fate == "losing"
    shares = ", ".join(f"{name} {count / seeds:.1%}" for name, count in counts.items())
    print(
        f"effect {effect}, {seeds} seeds: {shares}; all candidates kept {tally['kept'] / tally.total():.1%}"
    )
