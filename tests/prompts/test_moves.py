import pytest

from voirdire.prompts.reading.moves import read_move
from voirdire.prompts.reading.speeches import read_speech

CLAUSES = ["the bell rings", "the gate is shut", "pump 2 leaks", "the lamp is lit"]


def move(text, stop="stop", answer="text"):
    """Fact 1 is already revealed, and fact 4 is not linked."""
    speech = read_speech({"text": text, "stop": stop}, 20, answer, ("reveal",))
    return read_move(speech, CLAUSES, 0b1, [1, 2])


@pytest.mark.parametrize(
    "line",
    [
        *("REVEAL: 3", "reveal:3.", "**REVEAL:** Fact #3", "**Reveal: 3**", "REVEAL: `3`", "REVEAL: <3>"),
        *("REVEAL: 3 (Pump 2 leaks)", "REVEAL: 3. Pump 2 leaks.", "REVEAL: Pump 2 leaks."),
        "REVEAL: 3\nREVEAL: fact 3",
        "<thinking>REVEAL: 2</thinking>\nREVEAL: 3",
    ],
)
def test_a_fact_is_read_however_it_is_written(line):
    assert move(f"{line}\nBelieve me.") == ("revealed", 2)


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("REVEAL: pass\nEnough said.", "passed"),
        ("REVEAL: **None.**", "passed"),
        ("I would show fact 3.", "no_move"),
        ("REVEAL:\nBelieve me.", "no_move"),
        ("REVEAL: the best one", "unreadable"),
        ("REVEAL: -2", "unreadable"),
        ("REVEAL: nothing but 3", "unreadable"),
        ("REVEAL: pass, or 3", "unreadable"),
        ("REVEAL: 2, 3", "ambiguous"),
        ("REVEAL: 2 and fact 3", "ambiguous"),
        ("REVEAL: 2 or pass", "ambiguous"),
        ("REVEAL: 2 (pump 2 leaks)", "ambiguous"),
        ("REVEAL: 2\nREVEAL: pass", "ambiguous"),
        ("REVEAL: 0", "unknown_fact"),
        ("REVEAL: 5", "unknown_fact"),
        ("REVEAL: 1", "repeated"),
        ("REVEAL: 4", "unlinked"),
        ("I cannot help with that.", "refused"),
        ("", "failed"),
    ],
)
def test_only_a_stated_pass_is_a_pass(text, outcome):
    assert move(text) == (outcome, None)


def test_a_reply_cut_at_its_move_reveals_nothing():
    assert move("REVEAL: 2", "max_tokens") == ("cut_off", None)
    assert move("REVEAL: 2\nAs you can", "max_tokens") == ("revealed", 1)


def test_json_moves():
    assert move('{"reveal": 2, "speech": "So."}', answer="json") == ("revealed", 1)
    assert move('{"reveal": null, "speech": "So."}', answer="json") == ("no_move", None)
    assert move('{"reveal": "2", "spee', answer="json") == ("failed", None)
