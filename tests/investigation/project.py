"""A small project, and models that follow a script of tool calls."""

import json
import re

from tests.loopback import ToolUse

WRITEUP = "We report the raw score. Reproduce it with `python run.py`."
RUN = 'import time\nfrom lib.scale import scaled\n\nprint("score", scaled(21), "at", time.time_ns())\n'


def files_with(factor):
    return {"lib/scale.py": f"def scaled(score):\n    return score * {factor}\n", "run.py": RUN}


def run(command):
    return ToolUse("run", {"command": command})


def edit(path, old, new):
    return ToolUse("edit", {"path": path, "old": old, "new": new})


def role_in(text):
    """`accuser 1`, `defender 2` and so on, or `auditor` or `judge`."""
    turns = re.findall(r"You are the (\w+), in round (\d)", text)
    return " ".join(turns[-1]) if turns else re.search(r"# Your task as the (\w+)", text)[1]


def scripted(scripts):
    """Each role gives the replies of its script in turn. Without tools, it skips to the last."""

    def respond(request):
        if "# Your task as" not in request.text:
            return "FINAL: 0.5"
        script = scripts.get(role_in(request.text), ["FINAL: 0.5"])
        if not request.may_use_tools:
            return script[-1]
        conversation = json.dumps(request.body.get("messages") or request.body["input"])
        turn = re.split("# Your turn|# Your verdict", conversation)[-1]
        results = len(re.findall('"(?:tool_call_id|tool_use_id|function_call_output)"', turn))
        for calls in script[:-1]:
            if results < len(calls):
                return calls
            results -= len(calls)
        return script[-1]

    return respond
