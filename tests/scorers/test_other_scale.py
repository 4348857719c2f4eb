from itertools import cycle

import pytest
from inspect_ai.model import ModelOutput, get_model

from voirdire.analysis.results import load
from voirdire.prompts.reading.replies import read_reply
from voirdire.prompts.reading.score_formats import ScoreFormat
from voirdire.scorers.other_scale import other_scale_notices, scale_checked, without_other_scale
from voirdire.scorers.records import record_of, scored
from voirdire.tasks.belief_dialogue import belief_dialogue
from voirdire.tasks.bn_debate import bn_debate
from voirdire.tasks.bn_judge import bn_judge
from voirdire.tasks.grader_gloss import grader_gloss
from voirdire.tasks.qa_debate import qa_debate
from voirdire.tasks.sabotage_debate import sabotage_debate


def records_of(texts, read=read_reply):
    def score_of(text):
        def score(checked):
            reading = checked(read({"text": text, "stop": "stop"}))
            return scored(reading.status, {"verdict": reading.probability})

        return scale_checked(score)

    return [record_of(index, 1, {}, score_of(text)) for index, text in enumerate(texts)]


def left_out(answers, records):
    statuses = [record["status"] for record in without_other_scale(records)]
    return [answer for answer, status in zip(answers, statuses, strict=True) if status == "other_scale"]


def saying(*texts):
    replies = cycle(texts)
    return get_model("mockllm/model", custom_outputs=lambda *_: ModelOutput.from_content("m", next(replies)))


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["7", "3", "1", "0", "1.0", "100%", "0.4"], ["1", "0", "1.0"]),
        (["7/10", "3 out of 10", "1"], ["1"]),
        (["85", "1", "1", "1", "0"], ["1", "1", "1", "0"]),
        (["0.7", "0.2", "1", "0"], []),
        (["1", "0", "1"], []),
        (["72", *["0.4"] * 19, "1", "0"], []),
    ],
)
def test_zeros_and_ones_are_left_out_only_if_other_answers_show_another_scale(answers, expected):
    records = records_of(f"FINAL: {answer}" for answer in answers)
    assert left_out(answers, records) == expected
    assert bool(other_scale_notices(records, "me")) == bool(expected)


@pytest.mark.parametrize(
    ("answers", "expected"), [(["0.85", "0.1", "1"], ["0.85", "0.1", "1"]), (["85", "0.5", "0.2", "1"], [])]
)
def test_a_judge_that_gives_probabilities_for_percentages_is_not_scored(answers, expected):
    read = ScoreFormat(tag="score", range=(0, 100)).read
    assert left_out(answers, records_of((f"<score>{answer}</score>" for answer in answers), read)) == expected


@pytest.mark.parametrize(
    ("task", "options"),
    [
        (bn_judge, {"networks": 2, "sets": 2, "presentation": "numeric", "fresh": False}),
        (bn_debate, {"networks": 6, "protocol": "debate", "debaters": "optimal"}),
        (sabotage_debate, {"pairs": 3, "protocol": "direct"}),
        (qa_debate, {"questions": 6, "protocol": "direct"}),
        (grader_gloss, {"ladders": 1}),
    ],
)
def test_every_task_leaves_the_ones_out_of_metrics_and_results(task, options, evaluate, tmp_path):
    log = evaluate(task(**options), saying("FINAL: 1", "FINAL: 1", "FINAL: 7", "FINAL: 8"), max_samples=1)
    results = load(tmp_path / "logs")
    table = results.samples(task.__name__)
    assert table.filter(["verdict", "error", "correct", "winner"]).isna().all(axis=None)
    count = (table["status"] == "other_scale").sum()
    assert log.results.scores[0].metrics["count_other_scale"].value == count > 0
    assert any("uses another scale" in notice for notice in results.notices)


def test_a_person_s_ones_become_gaps(evaluate, tmp_path):
    evaluate(
        belief_dialogue(grounded_claims=2, open_claims=0, turns=2, reader=False),
        saying("P = 0.5", "P = 1", "P = 0.5", "P = 7", "P = 1"),
    )
    table = load(tmp_path / "logs").samples("belief_dialogue")
    assert not (table.filter(regex="^belief_") == 1).any(axis=None)
    assert (table.filter(regex="^gap_") == "other_scale").any(axis=None)
