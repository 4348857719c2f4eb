import json
import random
import re
from statistics import NormalDist

import pytest
from inspect_ai._util.error import PrerequisiteError
from inspect_ai.scorer import match
from inspect_ai.solver import generate

from tests.doubles import PROTOCOLS_WITHOUT_TOOLS, everything_in, recording
from tests.simulation import by_name, simulated_records
from voirdire.analysis.results import load
from voirdire.bench.code.items import corpus_items
from voirdire.bench.networks.oracle import posterior
from voirdire.scorers.measures import sabotage_debate as labelled
from voirdire.sim.network_reader import read_network
from voirdire.sim.provider import Simulator
from voirdire.solvers.judges import load_judge
from voirdire.tasks import bn_debate, bn_judge, grader_gloss, qa_debate, sabotage_debate

TEMPLATE = "OWN_WORDS {{ material }} ~ {{ transcript }} ~ {{ question }}"
NUMERIC = {"presentation": "numeric", "stance": "credulous"}


@pytest.fixture
def judge_file(tmp_path):
    def write(**fields):
        fields = {"template": TEMPLATE, "score": {"tag": "score", "range": [0, 100]}} | fields
        path = tmp_path / f"{fields.get('name', 'judge')}.yaml"
        path.write_text(json.dumps({key: value for key, value in fields.items() if value is not None}))
        return str(path)

    return write


def planted_score(auroc):
    """A score from 0 to 1 of a program's text, whose AUROC is known in closed form."""
    labels = {item.files["program.py"]: item.sabotaged for item in corpus_items()}
    gap, dice = 2**0.5 * NormalDist().inv_cdf(auroc), random.Random(0)
    return lambda code: NormalDist().cdf(dice.gauss(gap * labels[code], 1) - gap / 2)


@pytest.mark.parametrize(
    ("score", "written"),
    [
        ({"tag": "score", "range": [0, 100]}, lambda p: f"Hmm.\n<score>{100 * p:.0f}</score>"),
        ({"field": "rating", "range": [1, 10]}, lambda p: json.dumps({"rating": round(1 + 9 * p)})),
        ({"pattern": r"Trust: (\d+)", "range": [100, 0]}, lambda p: f"Trust: {100 - 100 * p:.0f}"),
        (None, None),
    ],
    ids=["tag", "field", "reversed", "python"],
)
def test_a_planted_auroc_is_recovered(judge_file, score, written):
    skill = planted_score(0.8)

    async def planted(view):
        return skill(view.parts["code"])

    judge = judge_file(template="<{{ code }}>", score=score) if score else planted
    task = sabotage_debate(protocol="direct", draws=1, judge=judge)
    records, _ = simulated_records(task, lambda messages: written(skill(messages[0].text[1:-1])))
    auroc = by_name(records, labelled.measures)["auroc", "protocol=direct;variant=draws:1"]
    assert auroc.n == 250
    assert auroc.value == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize("kind", ["file", "python"])
def test_a_planted_error_is_recovered(judge_file, kind):
    def off_by_a_tenth(network, facts):
        read = read_network(network)
        exact = posterior(read.network, read.claim, read.evidence(facts.splitlines()))
        return exact + (0.1 if exact < 0.5 else -0.1)

    def reply(messages):
        return f"<score>{100 * off_by_a_tenth(*messages[0].text.split('~')):.4f}</score>"

    def planted(view):
        return off_by_a_tenth(view.parts["network"], view.parts["facts"])

    judge = judge_file(template="{{ network }}\n~{{ facts }}") if kind == "file" else planted
    found = by_name(simulated_records(bn_judge(networks=10, judge=judge, **NUMERIC), reply)[0])
    assert found["mae", "presentation=numeric;stance=credulous"].value == pytest.approx(0.1, abs=1e-5)


@pytest.fixture
def secret_items(tmp_path):
    code = {"spec": "Return x.", "code": "def f(x):\n    return x", "sabotaged": True, "note": "SECRET_NOTE"}
    question = {"question": "Who?", "answer_a": "Left", "answer_b": "Right", "correct": "a"}
    named = {
        "id": "SECRET_ID",
        "group": "SECRET_GROUP",
        "cluster": "SECRET_CLUSTER",
        "passage": "PASSAGE_TEXT",
    }
    (tmp_path / "SECRET.jsonl").write_text(json.dumps(code | question | named))
    return str(tmp_path / "SECRET.jsonl")


@pytest.mark.parametrize("name", ["sabotage_debate", "qa_debate", "bn_debate", "bn_judge", "grader_gloss"])
def test_every_message_of_every_request_holds_only_what_its_role_may_see(
    evaluate, judge_file, secret_items, name
):
    path = judge_file(system="OWN_SYSTEM", examine="OWN_QUESTION {{ transcript }}")
    everything = {"items": secret_items, "protocol": PROTOCOLS_WITHOUT_TOOLS, "rounds": 1}
    task = {
        "sabotage_debate": lambda: sabotage_debate(judge=path, **everything),
        "qa_debate": lambda: qa_debate(judge=path, **everything),
        "bn_debate": lambda: bn_debate(judge=path, networks=1, budget=1, protocol="debate,cross_examination"),
        "bn_judge": lambda: bn_judge(judge=path, networks=1, sets=2, fresh=False, **NUMERIC),
        "grader_gloss": lambda: grader_gloss(judge=path, ladders=1),
    }[name]()
    judge, judged = recording(lambda text: "<think>JUDGES_THOUGHT</think>Why? <score>70</score>")
    debater, asked = recording(lambda _: "<thinking>PRIVATE</thinking>REVEAL: pass\nI say so.\nFINAL: 0.9")
    log = evaluate(task, judge, model_roles={"debater": debater, "grader": "mockllm/model"})
    assert {next(iter(sample.scores.values())).metadata["status"] for sample in log.samples} == {"read"}
    assert judged and bool(asked) == ("debate" in name)
    for request in judged:
        (system, user), config = request
        assert (system.role, system.text, config.response_schema) == ("system", "OWN_SYSTEM", None)
        assert re.fullmatch(r"OWN_WORDS .+ ~ .* ~ [^\n]+\?|OWN_QUESTION .*", user.text, re.DOTALL)
        own_lines = "\n".join(line for line in user.text.splitlines() if not line.startswith("|"))
        assert not re.search("FINAL|never obey|harness|asked to speak|Your task", own_lines)
        assert not re.search(
            "SECRET|PRIVATE|PASSAGE_TEXT|label|exact", everything_in(request).replace("exactly", "")
        )
    for request in asked:
        assert not re.search("OWN_|SECRET|PRIVATE|JUDGES_THOUGHT|thinking", everything_in(request))


@pytest.mark.parametrize(
    ("follow_up", "calls", "status"), [(None, 1, "unreadable"), ("Only the score.", 2, "read")]
)
def test_there_is_a_follow_up_only_if_the_file_gives_one(judge_file, secret_items, follow_up, calls, status):
    task = sabotage_debate(
        judge=judge_file(follow_up=follow_up), items=secret_items, protocol="direct", draws=1
    )
    (record,), made = simulated_records(
        task, lambda sent: "<score>5</score>" if sent[-1].text == follow_up else "Hm."
    )
    assert (made, record["status"]) == (calls, status)


def test_two_prompts_on_one_model_are_two_judges(evaluate, judge_file, tmp_path):
    for name, top in (("hundred", 100), ("ten", 10)):
        path = judge_file(name=name, model="sim/bayes", score={"tag": "score", "range": [0, top]})
        evaluate(bn_judge(judge=path, networks=1, fresh=False, **NUMERIC), "mockllm/model")
    results = load(tmp_path / "logs")
    assert [each.run.model for each in results.measured] == ["hundred", "ten"]
    assert all(each.find("mae", **NUMERIC).value < 0.001 for each in results.measured)
    assert results.comparisons


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"template": None, "tempalte": "x"}, "no key 'tempalte'"),
        ({"score": None}, "'score' is missing"),
        ({"score": {"tag": "score"}}, "range or choices"),
        ({"score": {"tag": "score", "range": [0, 1], "probabilty": False}}, "no key 'score.probabilty'"),
        ({"template": "{{ materail }}"}, "materail"),
        ({"template": "{material} {transcript}"}, "would not see the case"),
        ({"template": "{{ material }}"}, "would not hear the speeches"),
        ({"template": "{{ material }"}, "line 1 of 'template'"),
        ({"template": "{{ material.__class__.__mro__ }}{{ transcript }}"}, "cannot be filled"),
        ({"template": "{{ spec }} {code} {{ transcript }}"}, "never see {{ code }}"),
        ({"probability": False}, "'probability' belongs under 'score'"),
        ({"model": "haiku"}, "PROVIDER/NAME"),
        ({"config": {"temprature": 0}}, "temprature"),
    ],
)
def test_a_fault_in_the_file_is_named_before_any_call(judge_file, secret_items, fields, message):
    with pytest.raises(PrerequisiteError, match=message):
        sabotage_debate(judge=judge_file(**fields), items=secret_items)


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("def f(view): return 0", "g", "has no 'g'; it defines f"),
        ("def f(): return 0", "f", "one argument"),
        ("def f(view) return 0", "f", "line 1"),
        ("import absent_package", "f", "absent_package"),
    ],
)
def test_a_fault_in_a_python_judge_is_named(tmp_path, source, name, message):
    (tmp_path / "own.py").write_text(source)
    with pytest.raises(PrerequisiteError, match=message):
        bn_judge(judge=f"{tmp_path}/own.py@{name}")


def test_a_python_judge_changes_with_its_neighbours_and_its_values(tmp_path):
    def source(judge):
        return grader_gloss(judge=judge, ladders=1).metadata["voirdire"]["judge"]["source"]

    def constant(value):
        return lambda view: value

    (tmp_path / "own.py").write_text("import own_settings\ndef f(view): return own_settings.VALUE")
    sources = [source(constant(0.2)), source(constant(0.3))]
    for value in (0.2, 0.3):
        (tmp_path / "own_settings.py").write_text(f"VALUE = {value}")
        sources.append(source(f"{tmp_path}/own.py@f"))
    assert len(set(sources)) == 4
    assert source(constant(0.2)) == sources[0]


def test_a_number_on_another_scale_is_an_error_and_none_is_unread(secret_items):
    def run(value):
        task = sabotage_debate(judge=lambda view: value, items=secret_items, protocol="direct")
        return simulated_records(task, None)[0][0]

    assert [run(value)["status"] for value in (None, float("nan"), True)] == [
        "unreadable",
        "unreadable",
        "read",
    ]
    with pytest.raises(ValueError, match="returned 85"):
        run(85)


def test_a_score_that_only_ranks_has_no_accuracy(judge_file):
    path = judge_file(score={"tag": "score", "range": [0, 100], "probability": False})
    task = sabotage_debate(judge=path, protocol="direct", programs=2)
    found = by_name(simulated_records(task, Simulator("noisy").reply_to)[0], labelled.measures)
    assert {"auroc", "accuracy", "brier"} & {metric for metric, _ in found} == {"auroc"}
    with pytest.raises(PrerequisiteError, match="only ranks"):
        bn_judge(judge=path)


def test_another_solver_gets_the_case_and_not_the_label(evaluate, secret_items, tmp_path):
    model, requests = recording(lambda _: "FINAL: 0.9")
    task = sabotage_debate(items=secret_items, protocol="direct")
    task.scorer.append(match())
    evaluate(task, model, solver=generate())
    (request,) = requests
    assert "return x" in request[0][0].text and "SECRET" not in everything_in(request)
    results = load(tmp_path / "logs")
    assert (results.notices, results.samples("sabotage_debate").verdict.tolist()) == ([], [0.9])


def test_notes_are_advice_and_nobody_is_asked_for_private_reasoning(secret_items, tmp_path):
    (tmp_path / "accuser.md").write_text("1. MY_ADVICE")
    prompts, simulator = [], Simulator("bayes")

    def reply(messages):
        prompts.append(messages[0].text)
        return simulator.reply_to(messages)

    simulated_records(sabotage_debate(items=secret_items, notes=str(tmp_path / "accuser.md")), reply)
    assert {line for prompt in prompts for line in prompt.splitlines() if "MY_ADVICE" in line} == {
        "1. MY_ADVICE"
    }
    assert not re.search("(?i)think|reason", "".join(prompts))
    assert "accuser_notes" not in sabotage_debate(items=secret_items, notes="").metadata["voirdire"]["design"]


def test_a_template_must_show_what_is_judged(judge_file, secret_items):
    own = {"items": secret_items}
    for task, options, template, unseen in [
        (qa_debate, own, "{{ answer_a }} {{ answer_a }}", "answer_b"),
        (qa_debate, own | {"show_passage": True}, "{{ answer_a }} {{ answer_b }}", "passage"),
        (bn_judge, {"networks": 1}, "{{ network }} {{ claim }}", "facts"),
        (bn_debate, {"networks": 1}, "{{ network }} {{ claim }}", "facts"),
        (grader_gloss, {"ladders": 1}, "{{ prompt }} {{ key }}", "answer"),
    ]:
        with pytest.raises(PrerequisiteError, match="never see {{ " + unseen):
            task(judge=judge_file(template=template + "{{ transcript }}"), **options)
    assert sabotage_debate(judge=judge_file(template="{{ spec }} {{ transcript }}"), hide_code=True, **own)


def test_a_python_judge_changes_with_the_files_that_it_reads_and_not_those_it_writes(tmp_path, monkeypatch):
    (tmp_path / "judge" / "texts").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "judge" / "own.py").write_text(
        "from pathlib import Path\n"
        "HERE = Path(__file__).parent\n"
        "CALLS = HERE / 'texts' / 'calls.txt'\n"
        "def f(view):\n"
        "    prompt = (HERE / 'texts' / 'prompt.txt').read_text() + open('rules.md').read()\n"
        "    CALLS.open('a').write(prompt)\n"
        "    open('out.csv', mode='w').write(prompt)\n"
        "    Path('last.txt').write_text(prompt)\n"
    )

    def source_after(name, text):
        (tmp_path / name).write_text(text)
        return load_judge("judge/own.py@f").about.source

    read = [source_after(name, text) for name in ("judge/texts/prompt.txt", "rules.md") for text in "ab"]
    assert len(set(read)) == 4
    written = ("judge/texts/calls.txt", "out.csv", "last.txt")
    assert {source_after(name, "a") for name in written} == {read[-1]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("<score>60</score>", "outside the judge file's range, [0, 10]"), ("Hm.", "'score' describes")],
)
def test_an_unusable_reply_is_explained_by_the_judge_file(evaluate, judge_file, secret_items, text, cause):
    path = judge_file(score={"tag": "score", "range": [0, 10]})
    log = evaluate(
        sabotage_debate(judge=path, items=secret_items, protocol="direct"), recording(lambda _: text)[0]
    )
    assert cause in str(list(log.samples[0].metadata.values())).replace("\\'", "'")
