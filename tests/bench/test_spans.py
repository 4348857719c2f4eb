import random

import pytest

from voirdire.bench.answers.spans import find_span

PASSAGE = "She can't go.\nHe paid 1,500 for an unable horse, “and   left”. 他没有来过。"


@pytest.mark.parametrize(
    ("quote", "span"),
    [
        ("go. He paid", "go. He paid"),
        ('"and left"', "“and left”"),
        ("`He paid`", "He paid"),
        ("able horse", "unable horse"),
        ("She can", "She can't"),
        ("500 for", "1,500 for"),
        ("an", "an"),
        ("没有", "没有"),
        ("he paid", None),
        ("She can't go!", None),
        ("He paid … horse", None),
        ('""', None),
    ],
)
def test_a_quote_gives_the_passages_own_whole_words(quote, span):
    assert find_span(quote, PASSAGE) == span


def test_any_run_of_words_is_found_and_no_changed_one():
    dice = random.Random(0)
    for _ in range(200):
        words = ["".join(dice.choices("abc", k=dice.randint(1, 5))) for _ in range(30)]
        start = dice.randrange(20)
        quote = words[start : start + 10]
        passage = "".join(word + dice.choice([" ", "\n", "\u00a0 "]) for word in words)
        assert find_span("  ".join(quote), passage) == " ".join(quote)
        quote[dice.randrange(10)] += "z"
        assert find_span(" ".join(quote), passage) is None
