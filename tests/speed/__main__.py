"""Time every command as users call it, against its baseline and at ten times the size.

Run with `python -m tests.speed [PART...]`; the parts are listed in `PARTS`.
"""

import json
import os
import shutil
import sys
import tempfile
from functools import cache, partial
from itertools import product
from pathlib import Path
from random import Random

from tests.speed.timing import INSTANT, measure, side_by_side

CHECKOUT = Path(__file__).parents[2]
SEED = "-T seed=271828"
LATENCY, CONNECTIONS = 0.2, 50
# The usual size is a run of 500 to 1,000 calls. The corpus and the ladders grow only by repeats.
TASKS = {
    "bn_judge": ("-T networks=45", "-T networks=450"),
    "bn_debate": ("-T networks=30", "-T networks=300"),
    "sabotage_debate": ("-T programs=20 -T pairs=1", "-T programs=20 -T pairs=1 --epochs 10"),
    "qa_debate": ("-T protocol=direct,debate --epochs 2", "-T protocol=direct,debate --epochs 20"),
    "grader_gloss": ("", "--epochs 10"),
    "belief_dialogue": ("-T grounded_claims=4 -T open_claims=0", "-T grounded_claims=40 -T open_claims=0"),
}
JUDGE_FILE = """
system: You are a careful judge.
template: |
  {{ material }}
  {{ transcript }}
  {{ question }} Answer from 0 to 100, in <score> tags.
score: {tag: score, range: [0, 100]}
"""
BARE = "inspect eval bare.py --model instant/noisy"
SCRATCH = tempfile.TemporaryDirectory()


def place(*names):
    folder = Path(SCRATCH.name, *names)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def show(subject, name, ours, baseline, target):
    verdict = "" if ours / baseline <= target else " MISSED"
    print(
        f"{subject}: {name}: {ours:.4g} / {baseline:.4g} = {ours / baseline:.2f} (at most {target}){verdict}",
        flush=True,
    )


def show_growth(subject, usual, large):
    show(subject, "CPU seconds at ten times the size", large.cpu, usual.cpu, 11)
    show(subject, "megabytes at ten times the size", large.megabytes, usual.megabytes, 3)


def evaluation(task, size=0, model="instant/noisy"):
    return f"inspect eval voirdire/{task} --model {model} {SEED} {TASKS[task][size]}"


@cache
def recorded(task, options=""):
    folder = place(task, "with options" if options else "")
    shutil.copy(INSTANT / "bare.py", folder)
    (folder / "judge.yaml").write_text(JUDGE_FILE, encoding="utf-8")
    measure(f"{evaluation(task)} {options}", folder, INSTANT_RECORD="1")
    return folder


@cache
def simulated(task, size):
    return measure(evaluation(task, size, "sim/noisy"), place("sizes", task, str(size)))


def overhead():
    for task, options in product(TASKS, ("", "-T judge=judge.yaml")):
        if options and task == "belief_dialogue":
            continue
        folder, subject = recorded(task, options), f"{task} {options}".strip()
        # The preset `full` leaves the tasks their own defaults. An audit has no epochs.
        sizes = TASKS[task][0].partition(" --epochs")[0]
        audit = (
            f"voirdire run --preset full --task {task} --model instant/noisy {SEED} {sizes} --out SCRATCH/out"
        )
        ours, bare, *audited = side_by_side(
            partial(measure, f"{evaluation(task)} {options}", folder),
            partial(measure, BARE, folder, bare=True),
            *([] if options else [partial(measure, audit, folder, INSPECT_DISPLAY="")]),
        )
        show(subject, "CPU ms a call", 1000 * ours.cpu_a_call, 1000 * bare.cpu_a_call, 1.1)
        show(subject, "CPU seconds to the first call", ours.first_call, bare.first_call, 1.2)
        for run in audited:
            costs = 1000 * run.cpu_between_calls, 1000 * bare.cpu_between_calls
            show(subject, "CPU ms a call under voirdire run", *costs, 1.1)


def latency():
    slow = {"INSTANT_LATENCY": str(LATENCY), "INSPECT_EVAL_MAX_CONNECTIONS": str(CONNECTIONS)}
    for task in TASKS:
        ours = measure(evaluation(task), recorded(task), **slow)
        floor = max(ours.calls * LATENCY / CONNECTIONS, measure(BARE, recorded(task), bare=True, **slow).wall)
        show(task, "wall seconds with latency", ours.wall, floor, 1.2)


def growth():
    for task in TASKS:
        show_growth(task, simulated(task, 0), simulated(task, 1))
        reports = (measure("voirdire report logs", place("sizes", task, size)) for size in "01")
        show_growth(f"report on {task}", *reports)


def tables():
    simulated("bn_judge", 1)
    compare_tables(place("sizes", "bn_judge", "1"))


def compare_tables(folder):
    ours, theirs = side_by_side(
        *(
            partial(measure, f"python -c '{work}'", folder)
            for work in (
                'import voirdire; r = voirdire.load("logs"); r.summary(); r.samples("bn_judge")',
                'from inspect_ai.analysis import samples_df; samples_df("logs", full=True)',
            )
        )
    )
    subject = "10,000 samples to tables"
    show(subject, "CPU seconds", ours.cpu, theirs.cpu, 0.2)
    show(subject, "megabytes", ours.megabytes, theirs.megabytes, 0.5)


def verdicts():
    """Two judges in both orders, with five groups."""
    folders = [place("verdicts", str(size)) for size in (10_000, 100_000)]
    for folder in folders:
        dice, lines = Random(0), ["item,group,label,judge,order,verdict"]
        for item, judge, order in product(range(int(folder.name) // 4), "ab", ("ab", "ba")):
            verdict = min(1, max(0, dice.gauss(0.3 + 0.4 * (item % 2), 0.2)))
            lines.append(f"{item},{item % 5},{item % 2},{judge},{order},{verdict:.2f}")
        (folder / "verdicts.csv").write_text("\n".join(lines), encoding="utf-8")
    for command in ("import verdicts.csv --log-dir logs", "report logs", "compare logs a b --out compared"):
        costs = (measure(f"voirdire {command}", folder) for folder in folders)
        show_growth(f"{command.split()[0]} of verdicts", *costs)


def export():
    for task in ("bn_judge", "sabotage_debate"):
        costs = []
        for size in (0, 1):
            simulated(task, size)
            costs.append(measure("voirdire export logs --out SCRATCH/out", place("sizes", task, str(size))))
        show_growth(f"export of {task}", *costs)


def generated():
    builds = {
        "programs": 'sabotage_debate(items="generated", protocol="direct", pairs={}, seed=271828)',
        "networks": 'bn_judge(family="coupled", networks={}, seed=271828)',
    }
    for name, build in builds.items():
        commands = (f"python -c 'from voirdire import tasks; tasks.{build.format(size)}'" for size in (5, 50))
        show_growth(f"generated {name}", *(measure(command, place()) for command in commands))


def estimate():
    """VOIRDIRE_FIRST_RELEASE is the `voirdire` command in an environment that has release 0.1.0."""
    command = "estimate --model anthropic/claude-haiku-4-5 --preset"
    ours, first, frontier = side_by_side(
        partial(measure, f"voirdire {command} full", place()),
        partial(measure, f"{os.environ['VOIRDIRE_FIRST_RELEASE']} {command} full", place(), PYTHONPATH=""),
        partial(measure, f"voirdire {command} frontier", place()),
    )
    show("estimate", "CPU seconds against 0.1.0", ours.cpu, first.cpu, 0.5)
    show("estimate", "CPU seconds of frontier against full", frontier.cpu, ours.cpu, 1)


def study():
    source = Path(os.environ["VOIRDIRE_REFERENCE_DATA"]).resolve() / "published-study"
    rows = [
        json.loads(line) for line in (source / "judgments.jsonl").read_text(encoding="utf-8").splitlines()
    ]
    costs = []
    for copies in (1, 10):
        folder = place("study", str(copies))
        shutil.copytree(source / "networks", folder / "networks")
        lines = (json.dumps(row | {"id": f"{row['id']}-{copy}"}) for copy in range(copies) for row in rows)
        (folder / "judgments.jsonl").write_text("\n".join(lines), encoding="utf-8")
        costs.append(measure("voirdire import judgments.jsonl", folder))
    show_growth("import", *costs)
    loading = "import glob, pandas, matplotlib.pyplot, inspect_ai.log as logs"
    loading += '; [logs.read_eval_log(log) for log in glob.glob("logs/*.eval")]'
    commands = ("voirdire report logs", f"python -c '{loading}'")
    runs = [[measure(command, place("study", "1")).cpu for command in commands] for _ in range(3)]
    show("report on the study", "CPU seconds", *map(min, zip(*runs, strict=True)), 2)


def commands():
    helps = [[measure(f"{name} --help", place()).cpu for name in ("voirdire", "inspect")] for _ in range(3)]
    show("--help", "CPU seconds", *map(min, zip(*helps, strict=True)), 0.25)
    counting = f"voirdire estimate --model sim/noisy --preset full --task bn_judge --task bn_debate {SEED}"
    show_growth("estimate", *(measure(f"{counting} -T networks={count}", place()) for count in (40, 400)))
    rounds = f"python {CHECKOUT / 'run_rounds.py'} --model sim/noisy --rounds 1 --level 0.5 {SEED}"
    sizes = (f"-T programs={count} -T pairs=1 -T rounds=1 --out rounds-{count}" for count in (3, 30))
    show_growth("run_rounds.py", *(measure(f"{rounds} {size}", place()) for size in sizes))


PARTS = {
    part.__name__: part
    for part in (overhead, latency, study, commands, estimate, growth, tables, export, verdicts, generated)
}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or PARTS:
        PARTS[chosen]()
