"""The corrected rate's coverage on LLMBar, which VOIRDIRE_REFERENCE_DATA has.

python -m tests.speed.verdicts
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from tests.verdicts.test_published import corrected_rates

if __name__ == "__main__":
    table = pd.read_csv(Path(os.environ["VOIRDIRE_REFERENCE_DATA"]) / "llmbar/verdicts.csv")
    for judge, rows in table.groupby("judge"):
        rates = list(corrected_rates(rows, "item"))
        covered = np.mean([rate.low <= rows["label"].mean() <= rate.high for rate in rates])
        print(f"{judge}: covers {covered:.1%}, width {np.mean([r.high - r.low for r in rates]):.3f}")
