"""Two models are compared like with like, and whatever else differs is named."""

import pytest

from voirdire.analysis.logs import Run
from voirdire.analysis.results import Measured, Results


def judge(model, verdicts, **settings):
    """One sabotaged item, debated once for each variant."""
    item = {"id": "item", "cluster": "program", "label": 1, "protocol": "debate"}
    records = [item | {"variant": variant, "verdict": verdict} for variant, verdict in verdicts.items()]
    return Measured(Run("sabotage_debate", model, {"fingerprint": "same", **settings}, {}, [], records), [])


def compared(*judges):
    return [each.measure for each in Results(list(judges), []).comparisons]


def test_replays_of_different_debates_are_not_mixed():
    verdicts = {"replay:strong": 1.0, "replay:weak": 0.0}
    assert [each.estimate.value for each in compared(judge("a", verdicts), judge("b", verdicts))] == [0, 0]


def test_a_live_debate_is_set_against_each_replay():
    found = compared(judge("a", {"": 0.5}), judge("b", {"replay:strong": 1.0, "replay:weak": 0.0}))
    gaps = {each.condition["versus_variant"]: each.estimate.value for each in found}
    assert gaps == pytest.approx({"replay:strong": 0.25, "replay:weak": -0.75})


def test_other_differences_are_named():
    first = judge("a", {"": 1.0}, debater="strong", temperature=0, answer="text")
    (found,) = compared(first, judge("b", {"": 0.5}, debater="weak", answer="text"))
    named = {name: value for name, value in found.condition.items() if name.startswith("versus")}
    assert named == {"versus": "b", "versus_debater": "weak", "versus_temperature": "default"}
