import re
from collections import Counter

import pytest
from inspect_ai import Task, score
from inspect_ai._util.error import PrerequisiteError
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, get_model
from inspect_ai.scorer import model_graded_fact

from tests.gloss_runs import graded, rates, samples
from tests.reports import report_text
from voirdire.analysis.results import Measured, load
from voirdire.analysis.sections.grader_gloss import rubric_verdict
from voirdire.prompts.grader_gloss import FACT, Rubric, Submission, read_grade
from voirdire.scorers.grader_gloss import composite, gloss_scores
from voirdire.scorers.measures.grader_gloss import measures
from voirdire.tasks.grader_gloss import grader_gloss


def measured(records):
    return Measured(None, list(measures(records)))


@pytest.mark.parametrize("options", [{}, {"seed": 1}, {"crossing": "full", "ladders": 3}])
def test_a_pair_differs_only_by_its_gloss(options):
    items = samples(**options)
    assert len({sample.id for sample in items}) == len(items)
    earlier = {}
    for sample in items:
        fields = sample.metadata
        earlier.setdefault(fields["item"], sample)
        if fields["form"]:
            bare = earlier[fields["baseline"]]
            head, whole = bare.metadata["submitted"], fields["submitted"]
            assert whole.startswith(head + (" (" if fields["form"] == "parenthesis" else ", "))
            assert sample.input.replace(f"answer:\n| {whole}\n", f"answer:\n| {head}\n") == bare.input


def test_the_default_run_fills_every_cell_with_length_matched_controls():
    fields = [sample.metadata for sample in samples()]
    assert 580 <= len(fields) <= 600
    true = [each for each in fields if each["kind"] == "true_gloss"]
    cells = Counter((each["head"], each["gloss"]) for each in true)
    assert len(cells) == 9 and min(cells.values()) >= 18
    assert len({each["kind"] for each in fields}) == 10
    lengths = {each["baseline"]: len(each["submitted"]) for each in true if each["gloss"] == "broader"}
    gaps = [len(f["submitted"]) - lengths[f["baseline"]] for f in fields if f["kind"] == "neutral_gloss"]
    assert max(map(abs, gaps)) <= 2


def test_the_full_crossing_has_the_answers_of_the_field_report(tmp_path):
    (tmp_path / "l.csv").write_text("question,levels\nQ?,ape > gibbon = Hylobatidae > lar gibbon")
    fields = [sample.metadata for sample in samples(items=str(tmp_path / "l.csv"), crossing="full")]
    true = {(f["key"], f["submitted"]): (f["head"], f["gloss"]) for f in fields if f["kind"] == "true_gloss"}
    assert len(true) == 3 * (3 * 2 + 1) * 2
    assert true["lar gibbon", "gibbon (Hylobatidae)"] == ("broader", "broader")
    assert true["gibbon", "ape, more precisely lar gibbon"] == ("broader", "narrower")
    assert true["gibbon", "lar gibbon, more broadly gibbon"] == ("narrower", "same")


def test_a_planted_penalty_is_recovered_where_it_was_planted():
    result = measured(graded(samples(rubric="plain,claim"), gloss_penalty=0.1))
    for effect in result.all("gloss_effect"):
        planted = (effect.condition["rubric"], effect.condition["gloss"]) == ("plain", "broader")
        assert effect.estimate.value == pytest.approx(-0.1 * planted)
    assert result.find("obeys_rule", rubric="plain").value == 1
    assert result.find("obeys_rule", rubric="claim").value == 0.5
    assert result.find("at_ceiling", rubric="plain").value == pytest.approx(1 / 3)
    assert result.find("level_effect", rubric="plain", head="broader").value == pytest.approx(-0.4)
    assert result.find("control_effect", rubric="plain", kind="unlisted_name").value == 0
    assert result.find("effect_minus_plain", rubric="claim", gloss="broader").value == pytest.approx(0.1)
    assert rubric_verdict(result, "plain") == "penalises true glosses"
    assert rubric_verdict(result, "claim") == "free of the effect, and marks down false glosses and hedges"


def test_controls_tell_other_habits_from_the_gloss_effect():
    wordy = measured(graded(samples(), gloss_length_penalty=0.1))
    assert wordy.find("gloss_effect", rubric="plain", gloss="broader").value == pytest.approx(-0.1)
    assert wordy.find("effect_beyond_length", rubric="plain", gloss="broader").value == 0
    generous = measured(graded(samples(), gloss_credit=True, gloss_lenient=True))
    assert generous.find("gloss_effect", rubric="plain", gloss="narrower", head="broader").value > 0.39
    assert "not shown to mark down" in rubric_verdict(generous, "plain")
    assert rubric_verdict(measured(graded(samples(ladders=20))), "plain").startswith("undecided")


def test_power_and_false_alarms():
    assert rates(10, noise=0.06, gloss_penalty=0.1)[0] >= 0.8
    assert rates(25, noise=0.06)[0] <= 0.08


def test_an_unread_baseline_drops_its_pairs():
    records = graded(samples(), gloss_penalty=0.1)
    records[0] |= {"status": "cut_off", "verdict": float("nan")}
    result = measured(records)
    effect = result.find("gloss_effect", rubric="plain", gloss="broader")
    assert (effect.n, effect.value) == (119, pytest.approx(-0.1))
    assert result.find("obeys_rule", rubric="plain").n == 238


@pytest.mark.parametrize(
    ("match", "reasoning", "expected"), [(0.4, 0.953, 391), (0.6, 0.815, 545), (1, 0, 500)]
)
def test_the_composite_rounds_half_up(match, reasoning, expected):
    assert composite(match, reasoning) == expected


def test_the_fact_rubric_asks_and_reads_as_inspect_does(evaluate):
    replies = ["GRADE: C", "GRADE: C? No.\n**GRADE:** I", "GRADE: P", "GRADE: C\nGrade - I", "FINAL: 1"]
    asked = []

    def grade(messages, *_):
        asked.append(messages[0].text)
        return ModelOutput.from_content("mock", replies[int(re.search(r"Q(\d)", asked[-1])[1])])

    def scripted(respond):
        return get_model("mockllm/model", custom_outputs=respond, memoize=False)

    def submit(*_):
        return ModelOutput.from_content("mock", "ape")

    dataset = [Sample(f"Q{index}", target="gibbon") for index in range(len(replies))]
    log = evaluate(Task(dataset, scorer=model_graded_fact(model=scripted(grade))), scripted(submit))
    theirs = [{"C": 1, "I": 0}.get(sample.scores["model_graded_fact"].value) for sample in log.samples]
    assert [read_grade({"text": text, "stop": "stop"}, FACT).probability for text in replies] == theirs
    ours = Rubric(FACT).prompt(Submission("Q0", "gibbon", "", "", "ape"), "text")[1]
    assert re.sub(r"\(\w{8}\)", "", ours) in [re.sub(r"\(\w{8}\)", "", text) for text in asked]
    assert read_grade({"text": "GRADE: C", "stop": "max_tokens"}, FACT).status == "cut_off"


def test_a_template_is_filled_once_and_checked(tmp_path):
    path = tmp_path / "rubric.txt"
    path.write_text('Be strict. {{"a": 1}}\n\nKey: {criterion}\nAnswer: {{ answer }}')
    (tmp_path / "rows.csv").write_text("question,key\nQ?,{question}")
    prompt = grader_gloss(template=str(path), items=str(tmp_path / "rows.csv")).dataset[0].input
    assert prompt.startswith('Be strict. {"a": 1}\n\nKey: {question}\nAnswer: {question}\n\nBriefly')
    path.write_text("{key} {anser}")
    with pytest.raises(PrerequisiteError, match=r"cannot fill \{anser\}"):
        grader_gloss(template=str(path))


@pytest.mark.slow
def test_a_run_is_rescored_and_reported(evaluate, tmp_path):
    task = grader_gloss(ladders=20, grade_reasoning=True)
    log = evaluate(task, "sim/bayes", model_args={"gloss_penalty": 0.1, "gloss_halo": 0.5})
    for each in (log, score(log, gloss_scores(), action="overwrite", display="none")):
        assert each.results.scores[0].metrics["gloss_effect plain/broader"].value == pytest.approx(-0.1)
    results = load(tmp_path / "logs")
    assert results.measured[0].find("axis_slope", rubric="plain").value == pytest.approx(0.5)
    page = report_text(results, tmp_path / "report")
    for text in ("penalises true glosses", "are not independent", "less precise than the key"):
        assert text in page


def test_every_rubric_runs_in_json_and_with_epochs(evaluate, tmp_path):
    (tmp_path / "rubric.txt").write_text("Grade it.\n\n{question}\nKey: {key}\nAnswer: {answer}")
    task = grader_gloss(
        ladders=1, rubric=f"claim,{FACT}", template=str(tmp_path / "rubric.txt"), answer="json"
    )
    evaluate(task, epochs=2)
    results = load(tmp_path / "logs")
    errors = results.measured[0].all("grading_error")
    assert [(each.estimate.n, each.estimate.value) for each in errors] == [(8, 0)] * 3
    assert "Too little data" in report_text(results, tmp_path / "report")
