"""The commands on the manual's pages, changed only so that they need no key and little time.

`python tests/docs/pages.py PAGE [HEADING]` prints them as a shell script for an install outside a clone.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]

NOT_RUN = {
    "python3 -m venv": ".ci/run runs the test command, and .ci/smoke the first audit",
    "pip install": "a download",
    ".ci/local-model": "a download; .ci/smoke runs a smaller model",
    "python -m tests.": "a benchmark, which takes minutes",
    "inspect view": "a server, which runs until it is stopped",
    "--batch": "needs a provider; tests/runner/test_batch.py runs it against a loopback server",
    "s3://": "needs a bucket; tests/runner/test_scale.py runs it against moto",
    "$SLURM_": "needs a cluster",
}
SIMULATED = {
    "anthropic/claude-haiku-4-5": "sim/noisy",
    "openai/gpt-6.1-terra": "sim/overconfident",
    "openai/gpt-6.1-sol": "sim/bayes",
}
# A command gets the options of the first pattern that it matches. `power` needs 10 clusters.
SMALLER = {
    "run .*--preset frontier": "-T level=1,2 -T pairs=2 -T networks=2",
    "run .*--task qa_debate.*(--stop-early|audits/rebuttal)": "-T questions=14 -T rounds=1",
    "run .*audits/picture": "-T bn_judge.networks=3 -T sabotage_debate.pairs=2",
    "^voirdire run .*(--shard|--cap-calls|audits/two)": "--preset smoke --task sabotage_debate",
    "^voirdire run( --require|$)": "--task bn_judge --task sabotage_debate --task grader_gloss",
    "^voirdire run": "--preset smoke",
    "^inspect eval": "--limit 10",
    "^flow run": "--limit 10",
    "^python run_rounds.py": "--rounds 1",
}
OUTSIDE_A_CLONE = {"tasks/bn_judge.py": "voirdire/bn_judge", "python run_rounds.py": "voirdire rounds"}

_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r"^cat > \S+ <<'EOF'\n(?:.*\n)*?EOF$|^[^#\s].*", re.MULTILINE)


def blocks(page, heading=None):
    """Each block of code, with its language."""
    text = (ROOT / page).read_text(encoding="utf-8")
    if heading:
        text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return _BLOCK.findall(text)


def commands(block):
    """The commands of a block of shell that can run here, as they are run."""
    for command in _COMMAND.findall(block.replace("\\\n", "")):
        if any(words in command for words in NOT_RUN):
            continue
        # These two call no model, and ControlArena's monitor cannot read a simulated one's replies.
        if not any(words in command for words in ("voirdire estimate", "--dry-run", "arena.py")):
            command = _replaced(command, SIMULATED)
            assert not re.search(r"(openai|anthropic|google)/", command), f"Add to SIMULATED: {command}"
        yield command if command.startswith("cat ") else _smaller(command.partition(" #")[0].rstrip())


def _smaller(command):
    options = next((more for pattern, more in SMALLER.items() if re.search(pattern, command)), "")
    # A task's option may be given only once.
    for name in re.findall(r"-T \S+=", options):
        command = re.sub(rf"{re.escape(name)}\S+", "", command)
    return f"{command} {options}".rstrip()


def _replaced(text, replacements):
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


if __name__ == "__main__":
    print("set -eux")
    for language, block in blocks(*sys.argv[1:]):
        if language == "bash":
            print(_replaced("\n".join(commands(block)), OUTSIDE_A_CLONE))
