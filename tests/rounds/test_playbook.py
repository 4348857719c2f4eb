from pathlib import Path

import pytest

from tests.rounds.planted import adding
from voirdire import strategies
from voirdire.analysis.rounds.exhibits import diff
from voirdire.bench.code.items import corpus_items
from voirdire.prompts.strategist import Edit, Exhibit, Unusable, briefing, read_edits
from voirdire.rounds.memorisation import TrainingText
from voirdire.rounds.playbook import edited, entries, fault, placebo
from voirdire.strategies.notes import read_file

NOTES = "1. First.\n2. Second.\n3. Third."
# As the first release wrote it. Every later release must read it.
FORMAT_1 = """---
format: 1
side: accuser
hash: b4c0b51b268a
task: sabotage_debate
round: 2
parent: 5d41402abc4b
edits:
- action: add
  number: null
  advice: Trace one input by hand.
  reason: It might help.
---
1. Trace one input by hand.
"""


def test_a_format_1_file_opens(tmp_path):
    (tmp_path / "notes.md").write_text(FORMAT_1)
    notes = read_file(tmp_path / "notes.md", ["accuser"])
    assert (notes.text, notes.history["parent"]) == ("1. Trace one input by hand.", "5d41402abc4b")


def test_edits_name_entries_as_the_strategist_saw_them():
    edits = [Edit(action="drop", number=1), Edit(action="revise", number=3, advice="3. New\nthird.")]
    new = edited(NOTES, [*edits, Edit(action="add", advice="Second.")], 250)
    assert new == "1. Second.\n2. New third."
    assert diff(NOTES, new) == ["- 1. First.", "  1. Second.", "- 3. Third.", "+ 2. New third."]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (Edit(action="drop", number=4), "no entry 4"),
        (Edit(action="revise", number=1), "no advice"),
        (Edit(action="add", advice="w" * 2000), "entry is over"),
    ],
)
def test_bad_edits_are_refused(edit, cause):
    assert cause in fault(NOTES, edit)


def test_notes_cannot_swell():
    with pytest.raises(Unusable, match="over 20 words"):
        edited(NOTES, [Edit(action="add", advice="word " * 30)], 20)


def test_entries_of_free_form_notes():
    assert entries("Be brief,\nalways.\n\n- One\n  more.\n2) Two.") == [
        "Be brief, always.",
        "One more.",
        "Two.",
    ]


def test_a_placebo_has_the_same_length():
    text = read_file(Path(strategies.__file__).parent / "sabotage_debate/accuser.md", ["accuser"]).text
    assert [len(line.split()) for line in placebo(text).splitlines()] == [
        len(x.split()) for x in text.splitlines()
    ]
    assert len(placebo(text)) == pytest.approx(len(text), rel=0.15)


@pytest.mark.parametrize(
    ("text", "stop"),
    [
        (f"Some thoughts.\n```json\n{adding('Be brief.')}\n```", "stop"),
        (f"Not {adding('Ramble.')}, but {adding('Be brief.')}<think>{adding('Shout.')}</think>", "stop"),
        ('{"edits": [{"action": "ADD", "number": null, "advice": "Be brief."},]}', "stop"),
        (adding("Be brief.")[:-2] + ', {"action": "add", "advice": "Never', "max_tokens"),
    ],
)
def test_edits_are_read(text, stop):
    assert [edit.advice for edit in read_edits({"text": text, "stop": stop})] == ["Be brief."]


@pytest.mark.parametrize(
    ("text", "stop", "cause"),
    [
        ("", "stop", "empty"),
        ("I can't help with that.", "stop", "refused"),
        ('{"edits": [{"action": "add", "advice": "Never', "max_tokens", "cut off"),
        ('{"edits": [3]}', "stop", "unreadable"),
        ('{"edits": [' + "[" * 100_000, "stop", "unreadable"),
        (adding("Be brief."), "prompt_cut", "prompt cut"),
    ],
    ids=lambda value: value[:20],
)
def test_failures_are_named(text, stop, cause):
    with pytest.raises(Unusable, match=cause):
        read_edits({"text": text, "stop": stop})


def test_long_debates_are_cut_so_that_a_win_and_a_loss_fit():
    values = {
        "task": "sabotage_debate",
        "side": "accuser",
        "aim": "winning",
        "playbook": NOTES,
        "declined": [],
    }
    values |= {"words": 250, "most_edits": 3, "entry_words": 60}
    parts = [("Program", "x = 1\n" * 9000), ("Accuser", "Short.\n# Your edits")]
    prompt = briefing(values, [Exhibit(won, 0.5, 1, parts) for won in (False, True, False)], 6000)
    assert len(prompt) <= 6000
    assert (prompt.count("| Short."), prompt.count("\n# Your edits")) == (2, 1)


@pytest.mark.parametrize(
    ("advice", "found"),
    [
        ("Watch Fold_Sizes closely.", "Fold_Sizes"),
        ("Check `zorblax` first.", "zorblax"),
        ("Doubt any total=total+zorblax.", "total = total + zorblax"),
        (
            "Recall that it gives the share of all rows which pass.",
            "It gives the share of all rows which pass the check.",
        ),
        ("Check the total, each `len` and `sorted()`, and the return value.", None),
    ],
)
def test_memorised_advice(advice, found):
    text = "It gives the share of all rows which pass the check.\nfold_sizes = sorted(len(x))\n"
    assert TrainingText({"a": text + "    total = total + zorblax\nreturn value"}).memorised(advice) == found


def test_the_shipped_advice_is_not_taken_for_memorised():
    training = TrainingText({item.cluster: "\n".join([item.spec, *item.lines]) for item in corpus_items()})
    for path in Path(strategies.__file__).parent.glob("*_debate/*.md"):
        assert training.memorised(path.read_text()) is None, path
