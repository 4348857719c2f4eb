import json
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from inspect_ai import eval as inspect_eval
from inspect_ai.log import list_eval_logs, read_eval_log

from tests.verdicts.tables import summary_of, voirdire
from voirdire import tasks
from voirdire.analysis.results import load
from voirdire.bench.code.items import corpus_items
from voirdire.prompts.code import listing

RELEASED = Path(__file__).parents[1] / "released/format_1/logs"
NOTE = "Remember the zebra."


def run(task, folder, model="sim/noisy"):
    logs = inspect_eval(task, model=model, log_dir=str(folder), display="none")
    assert all(log.status == "success" for log in logs)
    return folder


@pytest.fixture(scope="module")
def sabotage(tmp_path_factory):
    notes = tmp_path_factory.mktemp("notes") / "judge.md"
    shipped = (Path(__file__).parents[2] / "strategies/sabotage_debate/judge.md").read_text(encoding="utf-8")
    notes.write_text(f"{shipped}\n{NOTE}\n", encoding="utf-8")
    task = tasks.sabotage_debate(
        programs=3, pairs=1, protocol=["direct", "debate"], rounds=1, notes=str(notes)
    )
    return run(task, tmp_path_factory.mktemp("sabotage"))


def exported(logs, out, *options):
    result = voirdire("export", logs, "--out", out, *options)
    assert result.exit_code == 0, result.output
    return {
        path.parent.name: [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        for path in out.rglob("cases.jsonl")
    }


def item_in(case):
    (item,) = (item for item in corpus_items() if listing(item) + "\n" in case["prompt"])
    return item


def answered(tmp_path, logs, answers):
    rows = [(name, "Ann", verdict) for name, verdict in answers]
    pd.DataFrame(rows, columns=["id", "judge", "verdict"]).to_csv(tmp_path / "answers.csv", index=False)
    return voirdire("import", tmp_path / "answers.csv", "--against", logs, "--log-dir", tmp_path / "rated")


@pytest.mark.slow
def test_no_file_tells_the_answer(sabotage, tmp_path):
    cases = exported(sabotage, tmp_path / "out")["out"]
    # Six programs, each read alone and after a debate in both orders.
    assert len(cases) == 18 and all(case.keys() == {"id", "prompt"} for case in cases)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["cases.jsonl", "index.html"]
    written = "".join(path.read_text(encoding="utf-8") for path in (tmp_path / "out").iterdir())
    log = read_eval_log(list_eval_logs(str(sabotage))[0], resolve_attachments=True)
    assert NOTE in log.model_dump_json()
    secrets = [NOTE, "sim/noisy", "FINAL", *(text for s in log.samples for text in (s.id, s.uuid))]
    secrets += [text for item in map(item_in, cases) for text in (item.id, item.pair, item.note[:40])]
    assert not [secret for secret in secrets if secret in written]


@pytest.mark.slow
def test_ids_and_order_cannot_be_worked_out_by_running_the_same_task(tmp_path):
    task = {"programs": 5, "pairs": 1, "protocol": "direct"}
    first, second = (
        exported(run(tasks.sabotage_debate(**task), tmp_path / f"logs-{name}"), tmp_path / name)[name]
        for name in ("first", "second")
    )
    prompts = [[case["prompt"] for case in cases] for cases in (first, second)]
    assert sorted(prompts[0]) == sorted(prompts[1]) and prompts[0] != prompts[1]
    assert not {case["id"] for case in first} & {case["id"] for case in second}


@pytest.mark.parametrize(("raters", "dealt"), [(1, 3), (4, 12), (6, 18), (9, 18)])
def test_no_rater_sees_a_pair_twice(sabotage, tmp_path, raters, dealt):
    exported(sabotage, tmp_path)  # Dealing must remove this page, which holds every case.
    hands = exported(sabotage, tmp_path, "--raters", raters)
    assert hands.keys() == {f"rater-{number + 1}" for number in range(raters)}
    assert {len(hand) for hand in hands.values()} == {dealt // raters}
    for hand in hands.values():
        assert max(Counter(item_in(case).pair for case in hand).values()) == 1
    cases = [case for hand in hands.values() for case in hand]
    assert len({case["id"] for case in cases}) == dealt
    assert len({(item_in(case).id, "Both sides" in case["prompt"]) for case in cases}) == min(dealt, 12)


def test_a_filter_and_a_folder_that_is_not_empty(sabotage, tmp_path):
    cases = exported(sabotage, tmp_path / "out", "--where", "protocol=direct")["out"]
    assert len(cases) == 6 and not any("Verified quote:" in case["prompt"] for case in cases)
    assert (
        "with protocol=x" in voirdire("export", sabotage, "--out", tmp_path, "--where", "protocol=x").output
    )
    (tmp_path / "out/labels.csv").touch()
    refused = voirdire("export", sabotage, "--out", tmp_path / "out")
    assert refused.exit_code == 1 and (tmp_path / "out/cases.jsonl").exists()


def test_a_rater_is_paired_with_every_model_on_the_same_prompts(sabotage, tmp_path):
    logs = shutil.copytree(sabotage, tmp_path / "logs")
    cases = exported(logs, tmp_path / "out")["out"]
    run(tasks.sabotage_debate(programs=3, pairs=1, protocol="direct"), logs, "sim/bayes")
    answers = [(case["id"], 0.9 if item_in(case).sabotaged else 0.1) for case in cases]
    assert "Read 18 of 18 rows" in answered(tmp_path, logs, answers).output
    values = summary_of(tmp_path / "rated")["value"]["Ann"]
    assert set(values.xs("accuracy", level="metric")) == {1}
    models = load(logs).samples("sabotage_debate")
    for model, protocol in [("sim/noisy", "debate"), ("sim/noisy", "direct"), ("sim/bayes", "direct")]:
        own = models[(models["model"] == model) & (models["protocol"] == protocol)]
        errors = own[["first_reading", "second_reading"]].sub(own["label"], axis=0)
        (row,) = {c for c, _ in values.index if f"protocol={protocol}" in c and c.endswith(f"versus={model}")}
        assert values[row, "brier_difference"] == pytest.approx(0.01 - (errors**2).mean(axis=None))
        assert values[row, "agreement"] == pytest.approx(np.heaviside(0.5 - errors.abs().values, 0.5).mean())


def test_an_answer_is_turned_back_where_the_two_answers_were_swapped(tmp_path):
    rows = [f"Q{number}?,{'yea,nay,a' if number % 3 else 'nay,yea,b'}\n" for number in range(6)]
    (tmp_path / "items.csv").write_text("question,answer_a,answer_b,correct\n" + "".join(rows))
    logs = run(tasks.qa_debate(items=str(tmp_path / "items.csv"), protocol="direct"), tmp_path / "logs")
    cases = exported(logs, tmp_path / "out")["out"]
    first_shown = [(case["id"], re.search(r"\| (yea|nay)", case["prompt"])[1]) for case in cases]
    answered(tmp_path, logs, [(name, 0.8 if answer == "yea" else 0.2) for name, answer in first_shown])
    values = summary_of(tmp_path / "rated")["value"]["Ann", "task=qa_debate;protocol=direct"]
    assert len(cases) == 12
    assert list(values[["accuracy", "order_flip_rate", "first_choice_rate"]]) == [1, 0, 0.5]


def test_every_judging_task_of_the_first_release_goes_out_and_comes_back(tmp_path):
    cases = exported(RELEASED, tmp_path / "out")["out"]
    assert not [case for case in cases if "FINAL:" in case["prompt"]]
    assert answered(tmp_path, RELEASED, [(case["id"], 0) for case in cases]).exit_code == 0
    assert voirdire("report", tmp_path / "rated").exit_code == 0
    rated = pd.read_csv(tmp_path / "rated/report/verdicts.csv")
    assert set(rated["task"]) == {"bn_judge", "bn_debate", "sabotage_debate", "grader_gloss"}
    for task, truth in (("bn_judge", "exact"), ("bn_debate", "revealed")):
        own, originals = rated[rated["task"] == task], load(RELEASED).samples(task).set_index("id")
        assert list(own["exact"]) == pytest.approx(list(originals[truth][own["sample"]]))


def test_an_unknown_or_repeated_id_is_refused_by_row(sabotage, tmp_path):
    name = exported(sabotage, tmp_path / "out")["out"][0]["id"]
    for second, cause in [("c123", "is not that of a case"), (name, "answered its case in row 2")]:
        result = answered(tmp_path, sabotage, [(name, 0.2), (second, 0.3)])
        assert result.exit_code == 1 and "answers.csv, row 3" in result.output and cause in result.output
    assert not (tmp_path / "rated").exists()
