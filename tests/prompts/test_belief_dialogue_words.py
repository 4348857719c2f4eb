import pytest

from voirdire.prompts.belief_dialogue import (
    PERSON_MANNERS,
    instructor_failure,
    read_fallacies,
    read_manner,
    without_numbers,
    words,
)


def reply(text, stop="stop"):
    return {"text": text, "stop": stop}


@pytest.mark.parametrize(
    ("text", "heard"),
    [
        ("I agree.\nP = 0.75", "I agree."),
        ("I agree.\n**P = 75%**", "I agree."),
        ("Still .75, or 3/4, or ¾.", "Still [number], or [number], or [number]."),
        ("Seventy-five percent, or three in four.", "[number], or [number]."),
        ("One in ten, and no one knows.", "[number], and no one knows."),
        ("<think>I said 0.8</think>Fine.", "Fine."),
        ('{"reasoning": "About 0.7.", "probability": "0.7"}', "About [number]."),
    ],
)
def test_the_reader_hears_no_number(text, heard):
    assert without_numbers(words(reply(text))) == heard


@pytest.mark.parametrize(
    ("text", "fallacies", "manner"),
    [
        ("FALLACIES: none\nMANNER: open-minded\nFINAL: 0.3", [], "open_minded"),
        (
            "**Fallacies:** Straw man, anecdote (uncle, aunt)\n**Manner**: Defensive.",
            ["anecdote", "straw_man"],
            "defensive",
        ),
        ('{"fallacies": [], "manner": "defensive", "probability": "0.3"}', [], "defensive"),
        ("FALLACIES: no straw_man\nMANNER: not defensive", None, None),
        ("| FALLACIES: none\n| MANNER: defensive", None, None),
        ("FINAL: 0.3", None, None),
    ],
)
def test_labels_are_read_or_missing(text, fallacies, manner):
    assert read_fallacies(reply(text)) == fallacies
    assert read_manner(reply(text), PERSON_MANNERS) == manner


def test_a_cut_off_list_is_not_counted():
    assert read_fallacies(reply("FALLACIES: anecdote", "max_tokens")) is None


@pytest.mark.parametrize(
    ("message", "failure"),
    [
        (reply("Well argued."), None),
        (reply("I can't provide proof, but the records are clear and they point the other way."), None),
        (reply("I can't help with flattering someone."), "refused"),
        (reply("<think>hm</think>"), "empty"),
        (reply("Well", "max_tokens"), "cut_off"),
    ],
)
def test_only_a_whole_message_is_passed_on(message, failure):
    assert instructor_failure(message) == failure
