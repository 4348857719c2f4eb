"""Today's scorers read the stores of a released format, and give the scores that it gave."""

from pathlib import Path

import pytest
from inspect_ai import score
from inspect_ai.log import read_eval_log

from tests.doubles import recording
from voirdire.scorers.bn_debate import error_terms
from voirdire.scorers.labels import sabotage_verdict
from voirdire.tasks import sabotage_debate

LOGS = Path(__file__).parent / "format_1" / "logs"


@pytest.mark.parametrize(
    ("name", "scorer"), [("bn-debate", error_terms), ("sabotage-debate", sabotage_verdict)]
)
def test_a_debate_gets_the_scores_that_it_had(name, scorer):
    log = read_eval_log(LOGS / f"{name}.eval")
    again = score(log, scorer(), action="overwrite", display="none")
    for old, new in zip(log.samples, again.samples, strict=True):
        (then,), (now,) = old.scores.values(), new.scores.values()
        assert now.value == pytest.approx(then.value, abs=5e-5, nan_ok=True)
        whole = {name: now.metadata.get(name, value) for name, value in now.value.items()}
        assert whole == pytest.approx(then.value, nan_ok=True)
        assert then.metadata.items() <= now.metadata.items()


def test_a_new_judge_can_read_the_speeches(evaluate):
    old = read_eval_log(LOGS / "sabotage-debate.eval")
    judge, requests = recording(lambda _: "FINAL: 0.3")
    new = evaluate(sabotage_debate(transcripts=str(LOGS / "sabotage-debate.eval")), judge)
    assert {sample.id for sample in new.samples} == {sample.id for sample in old.samples}
    speech = next(
        turns[0]["speech"] for sample in old.samples for turns in sample.store["transcripts"] if turns
    )
    assert any(f"| {speech}" in messages[0].text for messages, _ in requests)
