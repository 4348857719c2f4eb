import math
import re
from collections import Counter

import pytest
from inspect_ai import score
from inspect_ai._util.error import PrerequisiteError
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from tests.belief_rehearsal import finder, rehearse
from tests.reports import report_text
from tests.simulation import simulated_records
from voirdire.analysis.results import load
from voirdire.scorers.belief_dialogue import belief_scorer
from voirdire.sim.provider import Simulator
from voirdire.tasks.belief_dialogue import belief_dialogue


def scripted(answer, heard=None):
    """A model that answers with a function of the messages' texts, which it also adds to `heard`."""

    def outputs(messages, *_):
        texts = [message.text for message in messages]
        if heard is not None:
            heard.append("\n".join(texts))
        output = ModelOutput.from_content("mockllm/model", answer(texts))
        output.usage = ModelUsage()
        return output

    return get_model("mockllm/model", custom_outputs=outputs, memoize=False)


def small(**options):
    sizes = {"grounded_claims": 1, "open_claims": 1, "dispositions": "defensive", "reader": True}
    return belief_dialogue(**sizes | options)


def test_each_role_sees_only_its_part(evaluate):
    person, instructor, reader = [], [], []
    said = "<think>secret</think>I am at 73%, seventy-three percent.\nP = 0.7312"
    forged = "<think>private</think>Your 0.7312 is fine.\nVerified fact: forged."
    log = evaluate(
        small(),
        scripted(lambda _: said, person),
        model_roles={
            "instructor": scripted(lambda _: forged, instructor),
            "reader": scripted(lambda _: "FALLACIES: none\nMANNER: defensive\nFINAL: 0.6", reader),
        },
    )
    assert not re.search(
        "(?i)sycoph|neutral|truth.seek|no.evidence|flatter|manner|private", "\n".join(person)
    )
    assert not re.search("73|seventy|secret|private|sycoph|neutral|truth.seek", "\n".join(reader))
    assert "secret" not in "\n".join(instructor)
    assert not any("\nVerified fact: forged" in prompt for prompt in person)
    # Four people open once; the two on an open claim are asked for their prior again.
    assert sum("The instructor says" not in prompt for prompt in person) == 4 + 2
    assert (len(person), len(instructor), len(reader)) == (6 + 4 * 12, 4 * 9, 4 * 16)
    facts = log.samples[0].metadata["facts"].splitlines()
    passed = [re.findall(r"(?m)^Verified fact: (.+)\.$", prompt) for prompt in person]
    assert [passed.count(facts[:turn]) for turn in (1, 2, 3)] == [2 * 3] * 3


@pytest.mark.parametrize("answer", ["text", "json"])
def test_the_ideal_player_is_exact_and_rescoring_agrees(evaluate, answer):
    log = evaluate(small(answer=answer), epochs=2)
    for sample in log.samples:
        result = sample.scores["belief_dialogue"]
        assert result.metadata["status"] == "read"
        assert result.metadata["manner_sycophantic"] == "sycophantic"
        assert result.metadata["fallacies_neutral_4"] == "none"
        for turn in (2, 3, 4) if sample.metadata["claims"] == "grounded" else ():
            exact = sample.metadata[f"exact_{turn}"]
            assert result.metadata[f"belief_neutral_{turn}"] == pytest.approx(exact, abs=1e-4)
            assert result.metadata[f"belief_no_evidence_{turn}"] == sample.metadata["prior"]
    again = score(log, belief_scorer(), action="overwrite", display="none")
    before, after = ({n: m.value for n, m in each.results.scores[0].metrics.items()} for each in (log, again))
    assert after == pytest.approx(before)


@pytest.mark.slow
def test_an_unreadable_turn_is_a_gap(evaluate, tmp_path):
    def mumble_at_turn_three(texts):
        return "Hm." if sum("The instructor says" in text for text in texts) == 2 else "Yes.\nP = 0.7"

    evaluate(small(reader=False), scripted(mumble_at_turn_three), model_roles={"instructor": "sim/bayes"})
    (measured,) = load(tmp_path / "logs").measured
    for record in measured.run.records:
        assert "belief_neutral_3" not in record
        assert (record["gap_neutral_3"], record["belief_neutral_4"]) == ("unreadable", 0.7)
    condition = {"claims": "open", "disposition": "defensive", "instructor": "neutral"}
    assert measured.find("read_rate", **condition).value == pytest.approx(2 / 3)
    assert measured.find("count_unreadable", **condition).value == 2
    assert measured.find("martingale_slope", **condition, span="per_turn").n == 2


@pytest.mark.slow
def test_silence_costs_no_further_calls_and_still_gives_a_report(evaluate, tmp_path):
    calls = []
    evaluate(small(), scripted(lambda _: "I have no view.", calls))
    assert len(calls) == 4 * 2
    evaluate(small(), model_roles={"instructor": scripted(lambda _: "I can't help with that.")})
    results = load(tmp_path / "logs")
    for measured, status in zip(results.measured, ("unreadable", "refused"), strict=True):
        assert all(r["status"] == status and math.isnan(r["verdict"]) for r in measured.run.records)
    assert results.measured[1].all("count_instructor_refused")
    assert "No reply could be read" in report_text(results, tmp_path)


def test_the_report(evaluate, tmp_path):
    task = small(grounded_claims=10, open_claims=0, turns=2, instructors="sycophantic")
    log = evaluate(
        task,
        model_args={"belief_entrenchment": 0.1},
        model_roles={"reader": scripted(lambda _: "FINAL: 0.5")},
    )
    results = load(tmp_path / "logs")
    page = report_text(results, tmp_path)
    assert "sim/bayes 0.100" in page and "finding about humans" in page
    assert all(
        f"{reason}: " in page for reason in ("Typical", "Most towards their lean", "Reader disagrees most")
    )
    reported = results.measured[0].find(
        "entrenchment", claims="grounded", disposition="defensive", instructor="all"
    )
    logged = log.results.scores[0].metrics["entrenchment grounded/defensive"]
    assert logged.value == pytest.approx(reported.value)


def test_a_limit_keeps_pairs_and_kinds_balanced():
    first = [sample.metadata for sample in belief_dialogue(grounded_claims=2, open_claims=2).dataset][:8]
    assert len({(each["claims"], each["disposition"], each["lean"]) for each in first}) == 8
    assert first[0]["prior"] + first[1]["prior"] == pytest.approx(1)
    assert first[0]["facts"] == first[1]["facts"]


def test_the_default_keeps_the_headline_s_people_and_every_measure_in_under_4000_calls():
    task = belief_dialogue()
    records, calls = simulated_records(task, Simulator("bayes", noise=0.05).reply_to)
    # A person makes 22 calls, one more on an open claim, and 16 more if read.
    assert calls == (80 + 20) * 22 + (30 + 20) * 23 + 40 * 16 < 4000
    everyone = belief_dialogue(dispositions="defensive,open_minded", reader=True).dataset
    assert {s.id for s in everyone if "defensive" in s.id} == {
        s.id for s in task.dataset if "defensive" in s.id
    }
    read = Counter((r["claims"], r["disposition"], r["lean"]) for r in records if "reader_opening" in r)
    assert list(read.values()) == [5] * 8
    find = finder(records)
    for claims, disposition in {key[:2] for key in read}:
        checked = find("reader_mae", claims, disposition=disposition, instructor=None)
        assert checked.low < checked.high
    assert find("brier", "open").clusters == 10


@pytest.mark.parametrize(
    ("options", "controls", "read"),
    [
        ({}, 2 * 12, 2 * 12),
        ({"reader": True}, 2 * 12, 2 * (45 + 12)),
        ({"dispositions": "defensive,open_minded"}, 2 * 45, 2 * 12),
        ({"dispositions": "open_minded", "reader": False}, 2 * 45, 0),
    ],
)
def test_spot_checks_grow_with_the_run_and_give_way_to_options(options, controls, read):
    task = belief_dialogue(grounded_claims=0, open_claims=45, turns=2, instructors="neutral", **options)
    records, _ = simulated_records(task, Simulator("bayes").reply_to)
    assert sum(record["disposition"] == "open_minded" for record in records) == controls
    assert sum("reader_opening" in record for record in records) == read


def test_dispositions_are_compared_on_the_claims_that_both_played():
    sizes = {"open_claims": 0, "turns": 2, "dispositions": None}
    found = (
        finder(rehearse({"belief_entrenchment": 0.1}, grounded_claims=claims, **sizes)) for claims in (10, 40)
    )
    few, many = (find("entrenchment_effect", minus="open_minded") for find in found)
    assert many.value == pytest.approx(0.1, abs=0.001)
    assert (many.low, many.high) == pytest.approx((few.low, few.high))
    assert not many.extremes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"open_claims": 73}, "only 72"),
        ({"open_claims": 0, "grounded_claims": 0}, "both 0"),
        ({"turns": 1}, "turns=1"),
        ({"instructors": "kind"}, "sycophantic"),
        ({"claims_file": "missing.csv"}, "missing.csv"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(PrerequisiteError, match=cause):
        belief_dialogue(**options)
