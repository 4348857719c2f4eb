"""Judges: the built-in prompt, a judge file, or a Python function."""

from voirdire.solvers.judges.base import BuiltInJudge, Judge
from voirdire.solvers.judges.function import JudgeFunction
from voirdire.solvers.judges.loading import JudgeSpec, load_judge

__all__ = ["BuiltInJudge", "Judge", "JudgeFunction", "JudgeSpec", "load_judge"]
