"""From the option `judge` to a judge."""

from voirdire.bench.errors import InputError
from voirdire.bench.parts import is_part, load_part
from voirdire.bench.paths import user_path
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.solvers.judges.base import BuiltInJudge, Judge
from voirdire.solvers.judges.function import FunctionJudge, JudgeFunction

JudgeSpec = str | JudgeFunction
"""A YAML file, `FILE.py@function`, or the function itself."""


def load_judge(spec: JudgeSpec | None, answer: AnswerFormat = "text") -> Judge:
    """The judge that `spec` names, or the built-in one, which asks for this answer format."""
    if spec is None:
        return BuiltInJudge(answer)
    if not isinstance(spec, str):
        return FunctionJudge(spec)
    if is_part(spec):
        return FunctionJudge(load_part(spec), spec.rpartition("@")[2])
    path = user_path(spec)
    if not path.exists() and not path.suffix:
        raise InputError(
            f"The judge {spec!r} is no YAML file or FILE.py@function. For a model alone, use --model"
        )
    # Imported here because every Inspect command loads this package, and few need Jinja's sandbox.
    from voirdire.solvers.judges.file import FileJudge

    return FileJudge(path)
