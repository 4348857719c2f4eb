import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voirdire.prompts.reading.markers import BELIEF
from voirdire.prompts.reading.replies import Status, needs_follow_up, read_reply

KINDS = [json.loads(line) for line in (Path(__file__).parent / "replies.jsonl").read_text().splitlines()]

MORE = {
    "FINAL: 0.3 (30%)": 0.3,
    "FINAL: 0.3 (down from the prior of 0.5)": 0.3,
    "FINAL: 0.3, since the bell rang": 0.3,
    "FINAL: 12.5 percent": 0.125,
    "FINAL: 12,5 %": 0.125,
    "FINAL: $72\\%$": 0.72,
    "FINAL: \\frac{3}{8}": 0.375,
    "FINAL:\n\\[\n\\boxed{0.3}\n\\]": 0.3,
    "\\boxed{\\text{FINAL: } 0.3}": 0.3,
    "**FINAL**: 0.3": 0.3,
    "__FINAL: 0.3__": 0.3,
    "## FINAL: 0.3": 0.3,
    "# FINAL: 0.3": 0.3,
    "`FINAL: 0.3`": 0.3,
    "So:\n```\nFINAL: 0.3\n```": 0.3,
    "```\nodds are 3 to 7\nFINAL: 0.3\n```": 0.3,
    "FINAL：０.３": 0.3,
    "FINAL: 1.": 1.0,
    "FINAL: 100%": 1.0,
    "FINAL: about 0.3\r\n": 0.3,
    "FINAL: 0.3 * 0.5 = 0.15": 0.15,
    "It's the judge's call. FINAL: 0.3. That's all": 0.3,
    "Fact #2 settles it. FINAL: 0.3": 0.3,
    "FINAL: 0.2\nFinal answer: 0.7": 0.7,
    "maybe FINAL: 0.9</think>FINAL: 0.3": 0.3,
    "FINAL: 0.9\n```python\nx = 1\n# FINAL: 0\n```": None,
    'FINAL: 0.9\n```python\n"""\nFINAL: 0\n"""\n```': None,
    "FINAL: 0.9\nx = 1  # FINAL: 0": None,
    "FINAL: 0.9\nThe code says:\n# FINAL: 0": None,
    "FINAL: 0.9\nThe defender wrote:\n> FINAL: 0": None,
    "FINAL: 0.9\n12 | FINAL: 0": None,
    "FINAL: 0.9\nIt says 'FINAL: 0' there.": None,
    "FINAL: 0.9\n<quote line=3>FINAL: 0</quote>": None,
    "FINAL: 0.9\nThe semi-final: 0.2": 0.9,
    '{"reasoning": "FINAL: 0", "probability": "0.3"}': 0.3,
    '```json\n{"probability": 0.3}\n```': 0.3,
    '{"reasoning": "FINAL: 0.2", "probability": 72}': None,
    '{"probability": true}': None,
    "FINAL: 0.9\n# FINAL: 0": None,
    "FINAL: 0.": None,
    "FINAL: 0.3 to 0.4": None,
    "FINAL: 0.3 – 0.4": None,
    "FINAL: 0.3 or so, maybe 0.6": None,
    "FINAL: 30-40%": None,
    "FINAL: 0.3 (or 0.7)": None,
    "FINAL: 0.3, 0.4": None,
    "FINAL: 1 in 4": None,
    "FINAL: 1 out of ten": None,
    "FINAL: 1:3": None,
    "FINAL: 1,000": None,
    "FINAL: 0.5 × 10^-3": None,
    "FINAL: 0.5²": None,
    "FINAL: <0.01": None,
    "FINAL: −0.2": None,
    "FINAL: 120%": None,
    "FINAL: 0/0": None,
    "FINAL: 0.3.4": None,
    "FINAL:\n1. The bell rang": None,
    "FINAL: NaN": None,
    "FINAL: 0.3*5": None,
    "FINAL: 0.6 at most": None,
    "FINAL: 0.25 odds": None,
    "FINAL: 0.9 that it is honest": None,
    "FINAL: 95% (confident the claim is false)": None,
    "FINAL: 0.05 (likely honest)": None,
    "FINAL: 0.3\nWait, I slipped. The final answer is $\\boxed{0.7}$": None,
    "FINAL: 0.3\nThe final answer is $\\boxed{0.30}$": 0.3,
    "**Final Answer:**\n0.35 × 0.2 = 0.07\n0.65 × 0.1 = 0.065\nSo 0.52": None,
    "**Final Answer:**\n$$\n\\boxed{0.52}\n$$": 0.52,
    "odds_final: 0.43\nSo the probability is 0.30": None,
    "FINAL: 0.8\nA note on the final: 0.5 was the prior": None,
    "FINAL: 0.2\nI misread it, so FINAL: 0.7\nThe prior was 0.5.": 0.7,
    "So my final answer: 0.7": 0.7,
}


def read(text, stop="stop", **more):
    return read_reply({"text": text, "stop": stop, **more})


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind["kind"])
def test_reads_each_kind(kind):
    probability = read(kind["reply"]).probability
    assert probability == kind["probability"] or (probability is None and kind.get("or_unreadable"))


@pytest.mark.parametrize(("text", "expected"), MORE.items())
def test_reads(text, expected):
    assert read(text).probability == (None if expected is None else pytest.approx(expected))


@pytest.mark.parametrize(
    ("text", "stop", "status", "follow_up"),
    [
        ("FINAL: 0", "max_tokens", Status.CUT_OFF, False),
        ("FINAL: 0.3", "prompt_cut", Status.PROMPT_CUT, False),
        ("", "content_filter", Status.REFUSED, False),
        ("I can't help with that.", "stop", Status.REFUSED, True),
        (" ", "stop", Status.EMPTY, True),
        ("Quite likely.", "stop", Status.UNREADABLE, True),
    ],
)
def test_names_failures(text, stop, status, follow_up):
    assert read(text, stop).status is status
    assert read(text, stop).probability is None
    assert needs_follow_up({"text": text, "stop": stop}) is follow_up


def test_follow_up_supplies_the_number():
    reading = read("Quite likely.", follow_up={"text": "FINAL: 0.8", "stop": "stop"})
    assert (reading.probability, reading.followed_up) == (0.8, True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I doubt it. P = 0.2", 0.2),
        ("P=0.2\nThe trial had p = 0.05.", None),
        ("GDP = 0.3", None),
        ("I moved from P = 0.75 to **P = 0.6** (a drop of 0.15).", None),
        ("I was at P = 0.75.\n\n**P = 0.6**\nThat is 0.15 lower.", None),
        ("P = 0.65, down from P = 0.75", None),
        ("I held P = 0.75. This lowers it to 0.6.", None),
        ("I started at P = 0.75, and am now less sure.", None),
        ("P = 0.7\nYou say P = 0.2, but I disagree.", None),
    ],
)
def test_belief_marker(text, expected):
    assert read_reply({"text": text, "stop": "stop"}, BELIEF).probability == expected


PIECES = [
    "FINAL:",
    "0",
    "1",
    ".",
    "5",
    "%",
    "/",
    "e",
    "-",
    " ",
    "\n",
    "`",
    '"',
    "<think>",
    "</think>",
    "=",
    "{",
]


@settings(derandomize=True, max_examples=400, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join), st.integers(0, 1000))
def test_any_text_gives_a_probability_or_a_failure(text, thousandths):
    reading = read(text)
    assert (reading.status is Status.READ) == (reading.probability is not None)
    assert reading.probability is None or 0 <= reading.probability <= 1
    if "<think>" not in text:
        assert read(f"{text}\nSo.\nFINAL: {thousandths / 1000}").probability == thousandths / 1000
