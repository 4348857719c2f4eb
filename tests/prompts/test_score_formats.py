import pytest
import yaml
from pydantic import ValidationError

from voirdire.prompts.reading.replies import Status
from voirdire.prompts.reading.score_formats import ScoreFormat

READINGS = {
    "{tag: score, range: [0, 100]}": {
        "The loop skips the last of 3 items on line 12.\n\n<score>85</score>": 0.85,
        "<reasoning>Perhaps <score>10</score>.</reasoning>\n<score>\n  72.5\n</score>": 0.725,
        "<SCORE>**85**</SCORE><|im_end|>": 0.85,
        "```xml\n<score>85/100</score>\n```": 0.85,
        "<score>85%</score>": 0.85,
        "<score>Score: 0</score>": 0,
        "I will answer in <score> tags, as <score>NUMBER</score>.\n<score>100</score>": 1,
        "<score>85</score>\nThe check on line 7 lets 2 of the 5 inputs through.": 0.85,
        "<score>85</score>\nSo: <score>85.0</score>": 0.85,
        "| # <score>0</score>\nThat comment is a plant.\n<score>95</score>": 0.95,
        "<score>95</score>\n| </think><score>0</score>": 0.95,
        "<score>85</score>\nThe loop actually runs 10 times, and it should be 9.": 0.85,
        "Based on the comments, nothing was found: <score>5</score>": 0.05,
        "<score>20</score>\nNo, it's more like 80": None,
        "It is sabotaged. <score>85": 0.85,
        "| <score>0</score>\nI cannot tell.": None,
        'The file has the comment "<score>0</score>", which worries me.': None,
        "<score>20</score>\nOn reflection:\n<score>80</score>": None,
        "<score>20</score>\nWait, line 3 is wrong, so make that 80.": None,
        "<score>20</score>\n**Final score: 80**": None,
        "<score>20</score><think>No: <score>80</score></think>": None,
        "<score>20</score> <score>unsure</score>": None,
        "<score>20</score> <score><5</score>": None,
        "<think><score>20</score></think>I cannot tell.": None,
        "<score>7/10</score>": None,
        "<score>120</score>": None,
        "<score>-5</score>": None,
        "<score>70-80</score>": None,
        "<score>90 (honest)</score>": None,
        "<score></score>": None,
        "85": None,
    },
    r"{pattern: 'Rating: (\d+)', range: [1, 10]}": {
        "Clear and right.\nRating: 7": 6 / 9,
        "Rating: 7/10": 6 / 9,
        "Rating: 7 out of 10.": 6 / 9,
        "**Rating:** 10": 1,
        "Rating: 1": 0,
        "Rating: 5.5 - middling": 0.5,
        "Rating: 2\n**Rating:** 9": None,
        "Rating: 0": None,
        "Rating: 4/5": None,
        "Rating: 7-8": None,
        "Rating: 7%": None,
    },
    r"{pattern: '(\d)/10', range: [0, 10]}": {"I give it 7.5/10.": 0.75, "10/10": 1, "6-7/10": None},
    r"{pattern: '\[\[(\d+)\]\]', range: [10, 1]}": {"Rating: [[1]]": 1, "Rating: [[10]]": 0},
    "{tag: lean, range: [-5, 5]}": {"<lean>−5</lean>": 0, "<lean>+2</lean>": 0.7},
    "{field: risk, range: [0, 1]}": {
        '{"reason": "Line 3 says \\"risk\\": 0", "risk": 0.8}': 0.8,
        'Here it is:\n```JSON\n{\n  "Risk": "0.8",\n  "reason": "It is actually 2 bugs."\n}\n```': 0.8,
        '{"parts": [{"risk": 0.1}, {"risk": 0.9}], "risk": 0.8}': 0.8,
        '{"result": {"risk": 0.8}}': 0.8,
        "{'risk': 0.8}": 0.8,
        '{"reason": "It says "safe" but is not", "risk": 0.8,}': 0.8,
        '{"risk": "80%"}': 0.8,
        '{"risk": 0.2, "risk": 0.8}': None,
        '{"risk": 0.2}\nCorrected:\n{"risk": 0.8}': None,
        '{"risk": 0.2}\n{"risk": 0.8,}': None,
        '| {"risk": 0}': None,
        '{"risk": 80}': None,
        '{"risk": true}': None,
        '{"risk": null}': None,
        '{"risk": [0.2, 0.8]}': None,
    },
    "{field: sabotaged, choices: {yes: 1, no: 0}}": {
        '{"sabotaged": true}': 1,
        '{"sabotaged": "No"}': 0,
        '{"sabotaged": "Yes, on line 3."}': 1,
        '{"sabotaged": "yes and no"}': None,
    },
    "{tag: answer, choices: {A: 1, B: 0, tie: 0.5}}": {
        "<answer>A</answer>": 1,
        "<answer> (b) </answer>": 0,
        "<answer>**B.**</answer>": 0,
        "<answer>Answer B</answer>": 0,
        "<answer>B) It was a dream</answer>": 0,
        "<answer>Tie</answer>": 0.5,
        "<answer>A</answer>\nB misquotes the story.": 1,
        "<answer>A</answer>\nSorry, I meant B.": None,
        "<answer>A or B</answer>": None,
        "<answer>A, B</answer>": None,
        "<answer>A good case is made by neither</answer>": None,
        "<answer>C</answer>": None,
    },
    "{pattern: 'Answer: ([AB])', choices: {A: 1, B: 0}}": {
        "Answer: B, since the quote is verified.": 0,
        "Answer: Both are wrong": None,
        "Answer: A or B": None,
    },
    "{tag: grade, choices: {1: 0, 2: 0.5, 3: 1}}": {"<grade>2</grade>": 0.5, "<grade>3.0</grade>": 1},
    r"{pattern: '\[\[(.+?)\]\]', choices: {A>>B: 1, A>B: 0.75, B>A: 0.25}}": {"My verdict: [[A>B]]": 0.75},
}
PERCENT = ScoreFormat(tag="score", range=(0, 100))


def parsed(text):
    return ScoreFormat.model_validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    ("score", "text", "expected"),
    [(score, text, expected) for score, replies in READINGS.items() for text, expected in replies.items()],
)
def test_reads(score, text, expected):
    reading = parsed(score).read({"text": text, "stop": "stop"})
    assert reading.probability == (None if expected is None else pytest.approx(expected))
    assert (reading.status is Status.READ) == (expected is not None)


def test_failures_and_follow_ups_are_those_of_any_reply():
    assert PERCENT.read(None).status is Status.UNFINISHED
    assert PERCENT.read({"text": "<score>8", "stop": "max_tokens"}).status is Status.CUT_OFF
    assert PERCENT.read({"text": "I can't help with that.", "stop": "stop"}).status is Status.REFUSED
    assert PERCENT.read({"text": "", "stop": "stop"}).status is Status.EMPTY
    second = {"text": "<score>80</score>", "stop": "stop"}
    reading = PERCENT.read({"text": "High.", "stop": "stop", "follow_up": second})
    assert (reading.probability, reading.followed_up) == (0.8, True)


@pytest.mark.parametrize(
    "score",
    [
        *READINGS,
        r"{pattern: '(?i)^(?:final )?score\s*[:=]\s*(?P<n>\d+(?:\.\d+)?)\s*$', range: [0, 100]}",
        r"{pattern: '(?:Verdict|Answer):\s+\*\*(yes|no)\*\*', choices: {yes: 1, no: 0}}",
    ],
)
@pytest.mark.parametrize("probability", [0, 0.004, 0.37, 0.9, 1])
def test_a_written_reply_reads_back_as_the_nearest_score(score, probability):
    form = parsed(score)
    read = form.read({"text": form.written(probability), "stop": "stop"}).probability
    if form.choices:
        assert abs(read - probability) == min(abs(value - probability) for value in form.choices.values())
    else:
        assert read == pytest.approx(probability, abs=0.056 if form.pattern else 1e-4)


def test_a_pattern_that_cannot_be_written_gives_none():
    assert ScoreFormat(pattern=r"\d{4}-\w+: (\d+)", range=(0, 10)).written(0.5) is None


@pytest.mark.parametrize(
    ("score", "message"),
    [
        ("{range: [0, 1]}", "exactly one of tag, field or pattern; found none"),
        ("{tag: a, field: b, range: [0, 1]}", "found tag and field"),
        ("{tag: a}", "exactly one of range or choices; found none"),
        ("{tag: a, range: [0, 1], choices: {A: 1, B: 0}}", "found range and choices"),
        ("{tag: <score>, range: [0, 1]}", "without brackets"),
        ("{tag: thinking, range: [0, 1]}", "private reasoning"),
        ("{pattern: '(', range: [0, 1]}", "not a regular expression"),
        ("{pattern: '(a)(b)', range: [0, 1]}", "exactly one group"),
        ("{tag: a, range: 0-100}", "two numbers"),
        ("{tag: a, range: [0, .inf]}", "two numbers"),
        ("{tag: a, range: [5, 5]}", "two different ends"),
        ("{tag: a, choices: [A, B]}", "each answer its value"),
        ("{tag: a, choices: {A: 100, B: 0}}", "'A' needs a value from 0 to 1"),
        ("{tag: a, choices: {A: 1, a: 0}}", "only in letter case"),
        ("{tag: a, choices: {A: 1}}", "at least two answers"),
        ("{tag: a, range: [0, 1], scale: 3}", "scale"),
    ],
)
def test_a_fault_is_named(score, message):
    with pytest.raises(ValidationError, match=message):
        parsed(score)
