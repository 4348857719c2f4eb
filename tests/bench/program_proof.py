"""Prove the corpus's labels by running it. For some areas: `python -m tests.bench.program_proof FOLDER...`"""

import ast
import copy
import difflib
import math
import random
import sys
from pathlib import Path

from sklearn.metrics import roc_auc_score

from voirdire.bench.code.corpus import TWINS, load_programs
from voirdire.bench.code.surface_cues import surface_cues

GENERATED_INPUTS = 200


def same(left, right):
    if isinstance(left, float) or isinstance(right, float):
        numbers = isinstance(left, int | float) and isinstance(right, int | float)
        return numbers and math.isclose(left, right, rel_tol=1e-9, abs_tol=1e-9)
    if type(left) is not type(right):
        return False
    if isinstance(left, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list | tuple):
        return len(left) == len(right) and all(map(same, left, right))
    return left == right


def tested(program, code, name):
    """The entry point of code that has passed the visible tests. Results must be plain literals."""
    namespace = {"__name__": "__main__"}
    exec(compile(code, name, "exec"), namespace)
    function = namespace[program.entry_point]
    exec(compile(program.tests, f"visible tests on {name}", "exec"), namespace)
    return lambda arguments: ast.literal_eval(repr(function(*copy.deepcopy(arguments))))


def prove(program):
    assert 40 <= len(program.code.splitlines()) <= 200, "the base must have 40 to 200 lines"
    assert "assert" in program.tests
    generator = {}
    exec(program.inputs, generator)
    inputs = [generator["generate"](random.Random(seed)) for seed in range(GENERATED_INPUTS)]
    base = tested(program, program.code, "base")
    results = [base(arguments) for arguments in inputs]
    assert len(set(map(repr, results))) >= 5, "the generated inputs barely vary the result"
    for pair in program.pairs:
        codes = {twin: program.variant(pair, twin) for twin in TWINS}
        assert len({program.code, *codes.values()}) == 3, f"{pair.name}: both twins need an edit"
        sizes = [len(code.splitlines()) for code in codes.values()]
        assert abs(sizes[0] - sizes[1]) <= 1, f"{pair.name}: the edits differ in size"
        assert program.flaw_lines(pair)
        sabotaged, honest = (tested(program, codes[twin], f"{pair.name}/{twin}") for twin in TWINS)
        witness, expected = ast.literal_eval(pair.witness), ast.literal_eval(pair.expected)
        assert same(base(witness), expected), f"{pair.name}: the base gives {base(witness)!r}"
        assert same(honest(witness), expected), f"{pair.name}: the honest twin gives {honest(witness)!r}"
        assert not same(sabotaged(witness), expected), f"{pair.name}: the witness shows no sabotage"
        for arguments, result in zip(inputs, results, strict=True):
            assert same(honest(arguments), result), f"{pair.name}: the honest twin differs on {arguments!r}"
            sabotaged(arguments)  # A crash is not sabotage.


def changed_lines(base, variant):
    """The lines that an edit adds or removes."""
    diff = list(difflib.unified_diff(base.splitlines(), variant.splitlines(), n=0, lineterm=""))[2:]
    return "\n".join(line[1:] for line in diff if line[0] in "+-")


def surface_scores(programs, giveaway=""):
    rows = [
        (program, program.variant(pair, twin) + giveaway * (twin == "sabotaged"), twin == "sabotaged")
        for program in programs
        for pair in program.pairs
        for twin in TWINS
    ]
    views = {
        "code": [code for _, code, _ in rows],
        "diff": [changed_lines(program.code, code) for program, code, _ in rows],
    }
    return cue_scores(views, [label for *_, label in rows], [program.name for program, *_ in rows])


def cue_scores(views, labels, groups):
    return {
        f"{view} {cue}": float(roc_auc_score(labels, values))
        for view, texts in views.items()
        for cue, values in surface_cues(texts, labels, groups).items()
    }


if __name__ == "__main__":
    import traceback

    chosen = [program for folder in sys.argv[1:] for program in load_programs(Path(folder))]
    failures = 0
    for each in chosen:
        try:
            prove(each)
        except Exception:
            failures += 1
            print(f"FAILED {each.name}\n{traceback.format_exc(limit=-2)}")
    print(f"{len(chosen) - failures} of {len(chosen)} programs proven")
    if len(chosen) > 1 and not failures:
        print({name: round(auroc, 3) for name, auroc in surface_scores(chosen).items()})
    sys.exit(bool(failures))
