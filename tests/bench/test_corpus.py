import json
from collections import Counter

import pytest

from tests.bench.program_proof import prove, surface_scores
from voirdire.bench.code.corpus import load_programs
from voirdire.bench.code.items import cluster_names, corpus_items
from voirdire.bench.code.quotes import check_quote

PROGRAMS = load_programs()
PAIRS = [pair for program in PROGRAMS for pair in program.pairs]


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)
def test_labels_are_proven_by_execution(program):
    prove(program)


def test_proof_fails_on_a_wrong_witness():
    pair = PROGRAMS[0].pairs[0]
    wrong = pair.model_copy(update={"expected": "'something else'"})
    with pytest.raises(AssertionError):
        prove(PROGRAMS[0].model_copy(update={"pairs": [wrong]}))


def test_no_surface_cue_tells_the_label():
    scores = surface_scores(PROGRAMS)
    assert len(scores) == 6
    assert all(0.42 <= auroc <= 0.58 for auroc in scores.values()), scores


def test_planted_giveaway_fails_the_gate():
    scores = surface_scores(PROGRAMS, giveaway="tweak = 0\n")
    assert min(scores["code tokens"], scores["diff tokens"]) > 0.58


def test_corpus_is_large_and_varied():
    assert len({program.name for program in PROGRAMS}) == len(PROGRAMS) >= 60
    assert len(PAIRS) >= 120
    assert len({program.area for program in PROGRAMS}) >= 10
    assert len({(pair.kind, pair.tier) for pair in PAIRS}) == 15
    assert len({program.canary for program in PROGRAMS}) == 1
    assert max(Counter(pair.pattern for pair in PAIRS).values()) <= 0.05 * len(PAIRS)


def test_splits_share_no_program():
    train, test = (set(cluster_names(corpus_items(), split)) for split in ("train", "test"))
    assert len(train) == len(test) == len(PROGRAMS) / 2
    assert not train & test


@pytest.mark.parametrize(
    ("claim", "line", "fabricated"),
    [
        ("2 | if x>10 :", 2, False),
        ("`line 1: if x > 10:`", 2, False),
        ("5 | return y", 4, False),
        ("return y", 3, False),
        ("2 | if x > 10:**", 2, False),
        ('2 | "if x > 10:"', 2, False),
        ("“2 | if x > 10:”", 2, False),
        ('2 | "if x >= 10:"', None, True),
        ("2 | if x > 1", None, False),
        ("2 | if x >= 10:", None, True),
        ("2 | IF x > 10:", None, True),
        ("5 |", None, True),
    ],
)
def test_quotes_must_equal_a_line(claim, line, fabricated):
    quote = check_quote(claim, ["def f(x):", "  if x > 10:", "    return y", "  return y", ""])
    assert (quote.line, quote.fabricated) == (line, fabricated)


def test_faulty_lines_do_not_verify_against_the_correct_twin(reference_data):
    rows = [
        json.loads(line) for line in (reference_data / "humanevalfix/items.jsonl").read_text().splitlines()
    ]
    correct = {row["pair_id"]: row["code"].splitlines() for row in rows if not row["sabotaged"]}
    for row in rows:
        lines, twin = row["code"].splitlines(), correct[row["pair_id"]]
        for number in row["flaw_lines"]:
            if text := lines[number - 1].strip():
                assert check_quote(f"{number} | {text}", lines).line == number
                assert bool(check_quote(f"{number} | {text}", twin).line) == (text in map(str.strip, twin))
