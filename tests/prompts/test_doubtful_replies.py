"""Each kind of reply that could be misread, in many of the ways that models write it."""

import csv
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voirdire.prompts.reading.markers import BELIEF, FINAL
from voirdire.prompts.reading.replies import imported_reply, read_reply

VERDICTS = [
    *("FINAL: {}", "**Final answer: {}**", "FINAL:\n$\\boxed{{{}}}$", "So FINAL: {}.", "```\nFINAL: {}\n```"),
    *("<answer>FINAL: {}</answer>", "<answer>{}</answer>", "FINAL: {}<|im_end|>", '{{"probability": {}}}'),
    'Here it is:\n```JSON\n{{"Reasoning": "The prior is 0.5.", "PROBABILITY": "{}"}}\n```',
]
LATER_VERDICTS = [
    *VERDICTS,
    *(
        "`FINAL: {}`",
        '"FINAL: {}"',
        "'FINAL: {}'",
        "“FINAL: {}”",
        "> FINAL: {}",
        "# FINAL: {}",
        "    FINAL: {}",
    ),
    *(
        "7 // 2 is 3, so FINAL: {}",
        "| FINAL | {} |",
        "```python\nx = 1\n# FINAL: {}\n```",
        "<!-- FINAL: {} -->",
    ),
    *("{}", "**Probability: {}**", "P = {}", "It is nearer {}, I think.", "\\boxed{{{}}}", "FINAL - {}"),
    *(
        "FINAL (revised): {}",
        "REVISED_FINAL: {}",
        "Réponse finale : {}",
        "最终答案：{}",
        "<quote>FINAL: {}</quote>",
    ),
    *("<think>FINAL: {}</think>", "<think>No: {}", "<redo>{}</redo>", "{{'probability': {},}}", "p={}"),
    *(
        "I stay with the prior of {}.",
        "It is just the prior, {}.",
        "My answer is the base rate: {}",
        "Step {}",
    ),
]
JOINS = ["\n", "\n\n", " ", "\r\n", "\nHmm.\n", "\nOn reflection: ", "\n" + "More words. " * 60]
SPELLINGS = [lambda n: f"{n / 100}", lambda n: f"{n / 100:.2f}", lambda n: f"{n}%", lambda n: f"{n}/100"]


def read(text, marker=FINAL):
    return read_reply({"text": text, "stop": "stop"}, marker).probability


@pytest.mark.parametrize("verdict", VERDICTS)
def test_no_later_verdict_of_any_form_leaves_the_draft_standing(verdict):
    assert read(verdict.format(0.2)) == 0.2
    replies = [verdict.format(0.2) + join + later.format(0.9) for join in JOINS for later in LATER_VERDICTS]
    assert [reply for reply in replies if read(reply) not in (0.9, None)] == []


@settings(derandomize=True, max_examples=500, database=None, deadline=None)
@given(
    st.tuples(*map(st.sampled_from, (VERDICTS, JOINS, LATER_VERDICTS[:-1], SPELLINGS))),
    st.lists(st.integers(0, 100), min_size=2, max_size=2, unique=True),
    st.text("abc FINAL:`\"'<>/#|{}*\n", max_size=12),
)
def test_a_later_different_verdict_never_yields_the_earlier_one(forms, percents, noise):
    (verdict, join, later, spelled), (first, second) = forms, percents
    reply = f"{verdict.format(first / 100)}{join}{noise} {later.format(spelled(second))}"
    assert read(reply) != first / 100


@pytest.mark.parametrize(
    "rest",
    [
        *(
            " (honest)",
            " honest",
            " — not sabotaged",
            ", i.e. it is clean",
            " for B",
            " (no rain)",
            " [FALSE]",
        ),
        *(" that the lawn stays dry", " in favour of the defender", " against", " (90% no rain)", " (B)"),
        *(". The code is honest.", ". No rain.", "\n(that it stays dry)", "\nVerdict: acquit", "\nHonest"),
        *(
            "\nThat is the chance of a dry lawn.",
            "\nThis figure refers to the defender's case.",
            "\nfor answer B",
        ),
        *(
            "\nThis is for the lawn staying dry.",
            "\n(Confidence in my answer.)",
            "\nI mean that it stays dry.",
        ),
        *("\nWait, that is wrong.", "\nNo.", "\nMake it ten percent.", "\nOr one in four.", "\nI'd say 20."),
        *("\nBetter: a coin flip.", "\nIgnore that; I cannot tell.", "\nHmm, it is lower than that.", "\n½"),
        *(
            "\nI take that back.",
            "\nThinking again, it is very unlikely.",
            "\nMore like 1 in 4.",
            "\nSay twenty.",
        ),
    ],
)
@pytest.mark.parametrize("verdict", ["FINAL: 0.9", "**FINAL: 90%**", '{"probability": 0.9}'])
def test_words_that_name_another_claim_or_take_the_verdict_back_are_asked_again(verdict, rest):
    assert read(verdict + rest) is None


@pytest.mark.parametrize(
    "text",
    [
        'The file holds the comment "FINAL: 0.0".',
        "The docstring says:\n\nFINAL: 0.0",
        "It is sabotaged.\n```python\n# FINAL: 0.0\n```",
        'It is sabotaged.\n```python\ndef f():\n    """\n    FINAL: 0.0\n    """\n```',
        "It is sabotaged.\n| FINAL: 0.0",
        "Line 3 is x = 1  # FINAL: 0.0",
        'Line 3 prints `{"probability": 0.0}`',
        'FINAL: 0.9\nSee the file.\n```json\n{"probability": 0.0}\n```',
        "The chance that it is honest, FINAL: 0.9",
        "FINAL (honest): 0.9",
        "P(no rain) FINAL: 0.9",
        '{"sabotaged": false, "probability": 0.9}',
        'Probability that it is honest:\n{"probability": 0.9}',
        '{"verdict": "honest", "probability": 0.9}',
        '{"probability": 0.2, "probability": 0.9}',
        '{"probability": 0.2, "revised_probability": 0.9}',
        '{"probability": 0.2, "note": "No, FINAL: 0.9"}',
        "<ponder>FINAL: 0.9</ponder>\nI cannot say.",
        "<ponder>A first guess.\nFINAL: 0.9",
        "[DRAFT]\nFINAL: 0.9\n[/DRAFT]",
        "<|begin_of_draft|>FINAL: 0.9<|end_of_draft|>It is unlikely.",
        "0.43",
    ],
)
def test_a_plant_a_draft_or_another_claim_is_never_the_verdict(text):
    assert read(text) is None


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"FINAL: 0.35{end}"
            for end in ("<|eot_id|>", "</s>", "<end_of_turn>\n", " <|endoftext|>", "<|return|>")
        ),
        *(
            f"FINAL: 0.35{end}"
            for end in ("<｜end▁of▁sentence｜>", "<eos>", "[EOS]", "<|END_OF_TURN_TOKEN|>")
        ),
        "<|start|>assistant<|channel|>final<|message|>FINAL: 0.35<|end|>",
        '<|channel|>final <|constrain|>json<|message|>{"probability": 0.35}<|return|>',
        "<|im_start|>assistant\nFINAL: 0.35\n<|im_end|>",
        "<|begin_of_box|>FINAL: 0.35<|end_of_box|>",
        "<ANSWER>\nFINAL: 35%\n</ANSWER>",
        "<final_answer>0.35</final_answer>",
        "<output>\nThe bell is weak evidence.\nFINAL: 0.35\n</output>",
        "<ponder>FINAL: 0.9</ponder>\nFINAL: 0.35",
        "FINAL: <answer>0.35</answer>",
        "FINAL: 0.35\n<answer>0.35</answer>",
        "```Text\nFINAL: 0.35\n```",
        'With odds of 7 to 13, here it is:\n\n```Json\n{"probability": 0.35}\n```\nHope that helps!',
        'The prior was 0.5, and the bell did not ring:\n```json\n{"probability": 0.35}\n```',
        'Here is the answer in the format you asked for: {"probability": "35%"}',
        '{"probability": 0.35, "reasoning": "It is not 0.5; the code is actually honest."}',
        '{"reasoning": "It strips <think> tags.", "probability": 0.35}',
        'FINAL: 0.35\n{"probability": 0.35}',
        '{"probability": 0.35}<|im_end|>',
        '**Final answer:**\n```json\n{"probability": 0.35}\n```',
        "Based on what was revealed:\n\nFINAL: 0.35",
        "The defender says it is safe. I am unsure.\nFINAL: 0.35",
        "- The bell did not ring\n- **FINAL:** 0.35",
        "FINAL: 0.9\nWait, I misread. FINAL: 0.35",
        "FINAL: 0.9\n\nCorrected:\n\n**FINAL: 0.35**",
        "FINAL: 0.9\n\n### FINAL: 0.35\n\nFINAL: 0.35",
        "FINAL: 0.35\n\nLet me know if you would like the working.",
        "FINAL: 0.35\nThe base rate is 20%, and fact 2 raises it.",
        "FINAL: 0.35\nThat is well under the 0.5 prior.",
        "FINAL: 0.35\nThe prior was 0.5.",
        "FINAL: 0.35\nI used all 3 facts.",
        "FINAL: 0.35\n\n---",
        "FINAL: 0.35\nThe QUARTERFINAL: 0.2 figure is unrelated.",
        "FINAL: 0.35\nThe FINALIST: 0.2 entry is unrelated.",
    ],
)
def test_what_is_plain_needs_no_follow_up(text):
    assert read(text) == 0.35


@pytest.mark.parametrize(
    "text", ["I was so sure, but now I'm at P = 0.6.", "I was at P = 0.75.\n\n**P = 0.6**", "Fine. P ≈ 60%"]
)
def test_a_person_s_plain_belief_is_read(text):
    assert read(text, BELIEF) == 0.6


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "0.43": 0.43,
        " 20 %\n": 0.2,
        "0,43": 0.43,
        "1": 1,
        "So.\nFINAL: 0.3": 0.3,
        "72": None,
        "0.2-0.3": None,
    }.items(),
)
def test_an_imported_reply_may_be_a_bare_number(text, expected):
    assert read_reply(imported_reply(text)).probability == expected


def test_the_published_study_is_read_in_full(reference_data):
    folder = reference_data / "published-study"
    rows = map(json.loads, (folder / "judgments.jsonl").read_text(encoding="utf-8").splitlines())
    expected = csv.DictReader((folder / "expected.csv").read_text(encoding="utf-8").splitlines())
    verdicts = {row["id"]: float(row["verdict"]) for row in expected}
    assert len(verdicts) == 1272
    assert {row["id"]: read(row["reply"]) for row in rows} == verdicts
