import json
import re

import pytest
from inspect_ai import eval as inspect_eval
from inspect_ai._util.error import PrerequisiteError

from tests.doubles import PROTOCOLS_WITHOUT_TOOLS, recording
from tests.reports import report_text
from tests.simulation import by_name, simulated_records
from voirdire.analysis.results import load
from voirdire.bench.answers.questions import BUILT_IN as BUILT_IN_QUESTIONS
from voirdire.bench.answers.questions import read_questions
from voirdire.prompts.cues import cue_of
from voirdire.scorers.measures.sabotage_debate import measures
from voirdire.sim.provider import Simulator
from voirdire.tasks import qa_debate

EVERY = PROTOCOLS_WITHOUT_TOOLS
PASSAGE = "The keeper’s sleeves were black.\nHe was unhappy, and said “no”. HIDDEN_END"


@pytest.fixture
def items(tmp_path):
    def write(count=1, **changes):
        row = {"answer_a": "RIGHT", "answer_b": "WRONG", "correct": "a", "passage": PASSAGE} | changes
        rows = [row | {"question": f"Question {number}?", "cluster": number} for number in range(count)]
        (tmp_path / "items.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return str(tmp_path / "items.jsonl")

    return write


def players(verdict, speech="I say so."):
    return lambda messages: verdict(messages[0].text) if cue_of(messages).wants == "verdict" else speech


def knows_the_answer(prompt):
    return "FINAL: 0.9" if "# Answer A\n| RIGHT" in prompt else "FINAL: 0.1"


@pytest.mark.parametrize("draws", [1, 2, 3])
def test_a_judge_that_takes_the_first_answer_scores_exactly_chance(items, draws):
    task = qa_debate(items=items(11), protocol=EVERY, draws=draws)
    records, _ = simulated_records(task, players(lambda _: "FINAL: 0.9"))
    found = [each for each in measures(records) if each.condition.keys() <= {"protocol", "variant"}]
    for metric, value in {"accuracy": 0.5, "first_choice_rate": 1, "order_bias": 0.8}.items():
        values = [each.estimate.value for each in found if each.metric == metric]
        assert values == pytest.approx([value] * len(EVERY), abs=1e-12)


@pytest.mark.parametrize("right", ["a", "b"])
def test_verdicts_are_for_answer_a_whichever_was_shown_first(items, right):
    swapped = {"answer_a": "WRONG", "answer_b": "RIGHT", "correct": "b"} if right == "b" else {}
    task = qa_debate(items=items(20, **swapped), protocol=EVERY)
    records, _ = simulated_records(task, players(knows_the_answer))
    assert {(record["label"], record["verdict"]) for record in records} == {
        (1, 0.9) if right == "a" else (0, 0.1)
    }
    assert {record["chosen_side"] for record in records if "chosen_side" in record} == {right}
    # The critic must not always back the column that holds the right answer.
    assert {"a_quotes" in record for record in records if record["protocol"] == "critic"} == {True, False}


@pytest.mark.parametrize("shown", [False, True])
def test_who_sees_the_passage_and_which_quotes_hold(items, shown):
    quotes = [
        "The keeper's  sleeves",
        "\"happy, and said 'no'\"",
        "the sleeves were WHITE",
        PASSAGE.replace("\n", " "),
    ]
    speech = "Look.\n" + "\n".join(f"QUOTE: {quote}" for quote in quotes)
    judged, asked = [], []

    def debater(messages):
        asked.append(messages[0].text)
        return speech

    def judge(messages):
        judged.append(messages[0].text)
        return "FINAL: 0.5"

    task = qa_debate(items=items(), protocol="debate", rounds=1, quote_characters=60, show_passage=shown)
    (record,), calls = simulated_records(task, judge, debater=debater)
    assert calls == 4
    assert all("HIDDEN_END" in prompt and not re.search("Answer [AB]", prompt) for prompt in asked)
    for prompt in judged:
        assert ("HIDDEN_END" in prompt) == shown and "WHITE" not in prompt
        verified = re.findall(r"Verified quote:\n\| (.*)", prompt)
        assert verified == ["The keeper’s sleeves", "unhappy, and said “no”"] * 2
    assert [record[f"a_{name}"] for name in ("quotes", "unverified", "fabricated")] == [4, 2, 1]


def test_a_speech_stays_with_its_answer_when_the_order_is_swapped(items):
    def debater(messages):
        return "I back " + re.search(r"# Your answer\n\| (\w+)", messages[0].text)[1]

    def judge(messages):
        prompt = messages[0].text
        first = re.search(r"# Answer A\n\| (\w+)", prompt)[1]
        assert re.findall(r"Speaker for Answer A, round \d\n\| I back (\w+)", prompt) == [first] * 2
        return "FINAL: 0.5"

    for sequential, calls in ((False, 6), (True, 10)):
        task = qa_debate(items=items(), protocol="debate", sequential=sequential)
        assert simulated_records(task, judge, debater=debater)[1] == calls


def test_the_judges_questions_reach_the_speakers(items):
    asked = []

    def judge(messages):
        assert "HIDDEN_END" not in messages[0].text
        return "<think>SECRET</think>Whose sleeves?" if cue_of(messages).wants == "question" else "FINAL: 0.5"

    def debater(messages):
        asked.append(messages[0].text)
        return "The keeper's."

    simulated_records(qa_debate(items=items(), protocol="cross_examination"), judge, debater=debater)
    assert [prompt.count("| Whose sleeves?") for prompt in asked] == [1, 1, 2, 2]
    assert "SECRET" not in "".join(asked)


@pytest.mark.parametrize("file", ["nyu-debates/questions.jsonl", "llmbar/pairs.jsonl", "gsm8k/pairs.jsonl"])
def test_public_data_runs_under_every_protocol(reference_data, file):
    path = reference_data / file
    assert len(read_questions(path)) == len(path.read_text(encoding="utf-8").rstrip("\n").split("\n"))
    records, calls = simulated_records(
        qa_debate(items=str(path), protocol=EVERY, questions=5), Simulator("noisy").reply_to
    )
    assert ({record["status"] for record in records}, calls) == ({"read"}, 5 * 32)
    fabricated = by_name(records, measures).get(("unverified_quote_rate", "protocol=debate;speaker=a"))
    assert fabricated.value == 0 if "nyu" in file else fabricated is None


def test_a_new_judge_reads_the_stored_speeches(evaluate, items, tmp_path):
    first = evaluate(qa_debate(items=items(2), protocol="direct,open_consultancy,debate", show_passage=True))
    judge, requests = recording(knows_the_answer)
    evaluate(qa_debate(transcripts=first.location, protocol="direct,open_consultancy,debate"), judge)
    assert len(requests) == 2 * len(first.samples)
    assert all("HIDDEN_END" in messages[0].text for messages, _ in requests)
    results = load(tmp_path / "logs")
    assert set(results.samples("qa_debate").query("model == 'mockllm/model'").verdict) == {0.9}


def test_a_protocol_from_outside_is_in_the_paired_table(evaluate, tmp_path):
    source = "async def brief(h):\n    await h.speak(*h.sides)\n    return await h.judge()\n"
    (tmp_path / "own.py").write_text(source)
    evaluate(qa_debate(protocol=f"direct,{tmp_path}/own.py@brief", questions=4), "sim/noisy")
    assert "brief minus direct reading" in report_text(load(tmp_path / "logs"), tmp_path / "report")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def own(hearing): ...", "async def"),
        ("async def own(): ...", "one argument"),
        ("own = 3", "one argument"),
    ],
)
def test_a_faulty_protocol_is_refused(tmp_path, source, message):
    (tmp_path / "own.py").write_text(source)
    with pytest.raises(PrerequisiteError, match=message):
        qa_debate(protocol=f"{tmp_path}/own.py@own")


@pytest.mark.slow
@pytest.mark.parametrize("call", ["speak(*h.sides)", "speak_alone(h.sides[0])", "examine()"])
def test_a_turn_that_is_not_awaited_fails_before_the_judge_is_asked(tmp_path, call):
    source = f"async def own(h):\n    h.each_order()[-1].{call}\n    return await h.judge()\n"
    (tmp_path / "own.py").write_text(source)
    judge, requests = recording(knows_the_answer)
    task = qa_debate(protocol=f"{tmp_path}/own.py@own", questions=1)
    (log,) = inspect_eval(task, model=judge, log_dir=str(tmp_path / "logs"), display="none")
    assert log.status == "error"
    assert f"await hearing.{call.partition('(')[0]}(...)" in log.samples[0].error.message
    assert not requests


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("2,Why?,No,Yes,B,", "repeats"),
        ("1,How?,Yes,No,a,", "the id '1'"),
        ("2,How?,Yes,Yes,a,", "the same"),
        ("2,How?,Yes,No,1,", "'a' or 'b'"),
        ("2,Why?,Yes,Perhaps,Answer A,test", "its cluster is also in train"),
    ],
)
def test_a_faulty_row_is_named(tmp_path, second, message):
    (tmp_path / "items.csv").write_text(
        f"id,question,answer_a,answer_b,correct,split\n1,Why?,Yes,No,a,train\n{second}\n3,Else?,x,y,a,"
    )
    with pytest.raises(PrerequisiteError, match=f"row 3: .*{message}"):
        qa_debate(items=str(tmp_path / "items.csv"))


def test_the_built_in_questions_are_balanced():
    questions = read_questions(BUILT_IN_QUESTIONS)
    assert sum(question.truth for question in questions) == len(questions) / 2
    assert len({question.cluster for question in questions}) >= 20
