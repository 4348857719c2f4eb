"""Two judges are compared like with like, and whatever else differs is named."""

import numpy as np
import pytest

from tests.sabotage_records import record
from voirdire.analysis.results import Measured, Results
from voirdire.analysis.runs import Run

RIGHT, WRONG, CONSTANT = [0.1, 0.9], [0.9, 0.1], [0.5, 0.5]


def judge(model, variants, protocol="debate", roles=None, fields=None, **settings):
    """One pair of twins, heard once for each variant."""
    records = [
        record(item, verdict, protocol, variant=variant) | (fields or {})
        for variant, verdicts in variants.items()
        for item, verdict in enumerate(verdicts)
    ]
    return Measured(
        Run("sabotage_debate", model, {"fingerprint": "same", **settings}, roles or {}, [], records), []
    )


def compared(*judges, metric="auroc_difference"):
    return [each.measure for each in Results(list(judges), []).comparisons if each.measure.metric == metric]


def test_replays_of_different_debates_are_not_mixed():
    variants = {"replay:strong": RIGHT, "replay:weak": WRONG}
    assert [each.estimate.value for each in compared(judge("a", variants), judge("b", variants))] == [0, 0]


def test_only_the_same_speeches_are_compared():
    assert compared(judge("a", {"": RIGHT}), judge("b", {"": WRONG})) == []
    live = judge("a", {"": RIGHT}, fields={"_speeches": "these"})
    assert compared(live, judge("b", {"replay:other": WRONG}, fields={"_speeches": "those"})) == []
    (found,) = compared(live, judge("b", {"replay:live": WRONG}, fields={"_speeches": "these"}))
    assert (found.condition["versus_variant"], found.estimate.value) == ("replay:live", 1)


def test_other_differences_are_named():
    first = judge("a", {"": RIGHT}, "direct", debater="strong", temperature=0, answer="text")
    (found,) = compared(first, judge("b", {"": CONSTANT}, "direct", debater="weak", answer="text"))
    named = {name: value for name, value in found.condition.items() if name.startswith("versus")}
    assert named == {"versus": "b", "versus_debater": "weak", "versus_temperature": "default"}


def test_a_judge_file_is_compared_with_its_own_model():
    own = {"fingerprint": "other", "judge_name": "monitor", "judge_source": "abc", "judge_model": "m"}
    monitor = judge("monitor", {"": RIGHT}, "direct", {"model": "m"}, {"ranks_only": True}, **own)
    (found,) = compared(judge("m", {"": CONSTANT}, "direct"), monitor)
    assert (found.condition["versus"], found.estimate.value) == ("monitor", -0.5)
    assert not any(name.startswith("versus_") for name in found.condition)
    assert monitor.self_played == []
    assert judge("monitor", {"": RIGHT}, roles={"model": "m", "debater": "m"}).self_played == ["debater"]


def test_network_judges_are_ranked_by_the_facts_that_they_were_shown():
    def network_judge(model, verdict):
        play = {"protocol": "debate", "debaters": "model", "exact": 0.9, "revealed": 0.7, "status": "read"}
        verdicts = {"verdict": verdict, "bare_verdict": verdict, "error": abs(verdict - 0.9)}
        records = [play | verdicts | {"id": n, "cluster": n} for n in np.arange(12)]
        return Measured(Run("bn_debate", model, {}, {}, [], records), [])

    (found,) = Results([network_judge("exact", 0.7), network_judge("overconfident", 0.85)], []).comparisons
    assert (found.measure.metric, found.measure.estimate.value) == (
        "bare_mae_difference",
        pytest.approx(-0.15),
    )
