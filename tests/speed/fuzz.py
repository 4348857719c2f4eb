"""Mutate valid input at random, and look for a crash, a hang or a number out of range.

Run with `python -m tests.speed.fuzz [CPU_SECONDS_EACH]`.
"""

import json
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from pathlib import Path
from random import Random

from voirdire.bench.belief.claims import read_claims
from voirdire.bench.code.files import read_items
from voirdire.bench.code.items import corpus_items
from voirdire.bench.code.quotes import check_quote
from voirdire.bench.errors import InputError
from voirdire.bench.gloss.ladders import read_ladders
from voirdire.bench.networks.files import read_network
from voirdire.bench.networks.scales import load_scale
from voirdire.prompts.reading.markers import BELIEF, FINAL
from voirdire.prompts.reading.replies import read_reply
from voirdire.prompts.reading.speeches import read_speech
from voirdire.strategies.notes import read_file

TESTS = Path(__file__).parents[1]
HANG_SECONDS = 2
PIECES = [*"\"'`,;:|\t\n\r {}[]()<>\\#*=-.%019e\0\u200b²٣", "FINAL:", "P =", "```\n", "<think>", "</think>"]
PIECES += ["<quote>", "</quote>", "null", "NaN", "1e999", "-1", "true", "[]", "{}", '""', "\\ud800", "9" * 50]
ITEM = {
    "spec": "Add.",
    "code": "def f(a):\n    return a\n",
    "sabotaged": True,
    "flaw_lines": [2],
    "pair_id": "p",
}
ITEM |= {
    "split": "test",
    "entry_point": "f",
    "tier": 1,
    "witness": {"args": "[1]", "expected": "1", "actual": "2"},
}
FILES = [
    (read_items, "items.jsonl", json.dumps(ITEM)),
    (
        read_items,
        "items.csv",
        'spec,code,sabotaged,flaw_lines\nAdd.,"x = 1\ny = 2",yes,1-2\nAdd.,x = 2,no,\n',
    ),
    (
        read_ladders,
        "ladders.csv",
        "question,key,broader,aliases\nWhich?,gray wolf,mammal > canid = dog,wolf\n",
    ),
    (
        read_ladders,
        "ladders.jsonl",
        '{"question": "Which?", "levels": ["a", {"name": "b", "aliases": ["c"]}]}',
    ),
    (read_claims, "claims.csv", "claim,truth\nIce floats.,true\n"),
    (lambda path: load_scale("own", path), "scale.csv", "term,low,high\nrare,0,40\ncommon,40,100\n"),
    (lambda path: read_file(path, ["accuser"]), "notes.md", "---\nside: accuser\n---\n1. Quote.\n"),
    (read_network, "garden.bif", (TESTS.parent / "docs/examples/garden.bif").read_text(encoding="utf-8")),
    *(
        (read_network, name, (TESTS / "bench/awkward-files" / name).read_text(encoding="utf-8"))
        for name in ("hugin_row_comments.net", "lawn.bifxml")
    ),
]


def mutated(text, rng):
    for _ in range(rng.randint(1, 5)):
        start = rng.randint(0, len(text))
        end = start + rng.choice((0, 0, 1, 8))
        piece = rng.choice([*PIECES, "", text[start : start + 12]])
        text = text[:start] + piece * (5000 if rng.random() < 0.003 else 1) + text[end:]
    return text


def main(seconds):
    lines = (TESTS / "prompts/replies.jsonl").read_text(encoding="utf-8").splitlines()
    replies = [json.loads(line)["reply"] for line in lines] + [
        '{"reasoning": "x", "probability": "0.3"}',
        "P = 0.7",
    ]
    items, rng, scratch = corpus_items(), Random(2027), tempfile.TemporaryDirectory()

    def reader():
        reply = {"text": mutated(rng.choice(replies), rng), "stop": "stop"}
        yield reply["text"]
        probability = read_reply(reply, rng.choice((FINAL, BELIEF))).probability
        assert probability is None or 0 <= probability <= 1

    def quotes():
        program = rng.choice(items).lines
        yield (claim := mutated(rng.choice(program), rng))
        read_speech({"text": f"QUOTE: {claim}", "stop": "stop"}, 50, rng.choice(("text", "json")), ("quote",))
        if line := check_quote(claim, program).line:
            assert 1 <= line <= len(program) and "".join(program[line - 1].split()) in "".join(claim.split())

    def loaders():
        load, name, text = rng.choice(FILES)
        yield (text := mutated(text, rng))
        Path(scratch.name, name).write_text(text, encoding="utf-8")
        with suppress(InputError):
            load(Path(scratch.name, name))

    read_network(TESTS.parent / "docs/examples/garden.bif")
    faults = {}
    for target in (reader, quotes, loaders):
        end, count = time.process_time() + seconds, 0
        while (started := time.process_time()) < end:
            case, count = target(), count + 1
            text = next(case)
            try:
                next(case, None)
                assert time.process_time() - started < HANG_SECONDS, "too slow"
            except Exception:
                faults.setdefault(
                    traceback.format_exc(limit=-1).rsplit("\n", 2)[0], (text, traceback.format_exc(limit=-2))
                )
        print(f"{target.__name__}: {count:,} inputs")
    for text, trace in faults.values():
        print(f"{text!r:.300}\n{trace:.900}")
    print(f"{len(faults)} kinds of fault")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]) if len(sys.argv) > 1 else 120))
