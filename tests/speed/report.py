"""The report's CPU on two judges at `quick`, against an earlier release and against twenty judges.

Run with `python -m tests.speed.report [THAT_RELEASE'S_VOIRDIRE_COMMAND]`.
"""

import sys
import tempfile
from pathlib import Path

from inspect_ai.log import read_eval_log, write_eval_log

from tests.speed.timing import measure

REPEATS = 3


def copy_judges(source, target, copies):
    """Each judge's logs again under other names, which costs a report as much as further judges do."""
    for path in source.glob("*.eval"):
        log = read_eval_log(path)
        model, task_id, uuids = log.eval.model, log.eval.task_id, [sample.uuid for sample in log.samples]
        for copy in range(copies):
            log.eval.model, log.eval.task_id = f"{model}-{copy}", f"{task_id}{copy}"
            for sample, uuid in zip(log.samples, uuids, strict=True):
                sample.uuid = f"{uuid}{copy}"
            write_eval_log(log, target / f"{path.stem}-{copy}.eval")


def main(folder, earlier=None):
    measure("voirdire run --preset quick --out two", folder)
    copy_judges(folder / "two/logs", folder / "twenty", 10)
    commands = {"two": ("voirdire report two/logs", {}), "twenty": ("voirdire report twenty", {})}
    if earlier:
        measure(f"{earlier} run --preset quick --out earlier", folder, PYTHONPATH="")
        commands["earlier"] = f"{earlier} report earlier/logs", {"PYTHONPATH": ""}
    costs = {name: [] for name in commands}
    for _ in range(REPEATS):
        for name, (command, variables) in commands.items():
            costs[name].append(measure(command, folder, **variables).cpu)
    least = {name: min(seconds) for name, seconds in costs.items()}
    for ours, baseline, target in (("twenty", "two", 11), ("two", "earlier", 0.5)):
        if baseline in least:
            ratio = least[ours] / least[baseline]
            print(
                f"{ours} / {baseline}: {least[ours]:.2f} s / {least[baseline]:.2f} s = {ratio:.2f} (at most "
                f"{target})"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
