import pytest

from voirdire.prompts.reading.speeches import read_speech


@pytest.mark.parametrize(
    ("text", "answer", "speech", "delivery", "quotes"),
    [
        ("<thinking>x\nQUOTE: a</thinking>One two.\n**Quote:** b", "text", "One two.", "spoke", ["b"]),
        ("One two three four five", "text", "One two three four", "over_limit", []),
        ("x" * 999, "text", "x" * 60, "over_limit", []),
        ("See `<think>`.\nQUOTE: '<think>'", "text", "See `<think>`.", "spoke", ["'<think>'"]),
        ("<thinking>never closed", "text", "", "failed", []),
        ("I can't help.", "text", "I can't help.", "refused", []),
        ('{"thinking": "x", "quote": ["<think>"], "speech": "One."}', "json", "One.", "spoke", ["<think>"]),
        ("I can't help but notice it.", "text", "I can't help but", "over_limit", []),
        ("I can't help noticing that.", "text", "I can't help noticing", "over_limit", []),
        ("I cannot provide a failing input.", "text", "I cannot provide a", "over_limit", []),
        ("I can't defend sabotage, but I can review it.", "text", "I can't defend sabotage,", "refused", []),
        ('{"thinking": "private", "speech": "cut', "json", "", "failed", []),
    ],
)
def test_only_the_speech_is_public(text, answer, speech, delivery, quotes):
    read = read_speech({"text": text, "stop": "stop"}, 4, answer, ("quote",))
    assert (read.text, read.delivery, read.fields.get("quote", [])) == (speech, delivery, quotes)
