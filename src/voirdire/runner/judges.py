"""The judges that a command tests: those of `--model`, and users' own from `--judge`."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from voirdire.bench.errors import InputError
from voirdire.runner.model_options import NO_MODEL, ModelOptions
from voirdire.scorers.records import OwnJudge
from voirdire.solvers.judges import load_judge


@dataclass(frozen=True)
class TestedJudge:
    """A judge under test.

    Attributes:
        model: The eval's model, which also plays the roles that are not bound.
        spec: The task option `judge`, for a judge file or a Python judge.
    """

    model: str
    spec: str | None = None
    own: OwnJudge | None = None

    @property
    def name(self) -> str:
        return self.own.name if self.own else self.model

    def require_players(self, roles: Collection[str], options: ModelOptions) -> None:
        """Refuse a run in which nobody would play one of these roles."""
        unbound = [role for role in roles if role not in options.roles]
        if unbound and self.model == NO_MODEL:
            raise InputError(
                f"--judge {self.spec} is a function, so no model plays the {unbound[0]}. "
                f"Add --model-role {unbound[0]}=PROVIDER/NAME."
            )


def tested_judges(models: Sequence[str], options: ModelOptions) -> list[TestedJudge]:
    """Each `--model` that no judge file has taken for its own, then each `--judge`."""
    names = list(dict.fromkeys(name.strip() for listed in models for name in listed.split(",")))
    own = [_own_judge(spec, names) for spec in options.judges]
    taken = any(judge.own and judge.own.asks_model and not judge.own.model for judge in own)
    judges = own if taken else [*map(TestedJudge, names), *own]
    for name in options.cast([judge.model for judge in judges]):
        if "/" not in name:
            raise InputError(f"Write the model {name!r} as PROVIDER/NAME, such as openai/gpt-6.1-sol")
    for name, count in Counter(judge.name for judge in judges).items():
        if count > 1:
            raise InputError(f"{count} judges are named {name!r}. Give each a name of its own.")
    return judges


def _own_judge(spec: str, models: Sequence[str]) -> TestedJudge:
    own = load_judge(spec).about
    if own is None:
        raise InputError(f"--judge {spec!r}: name a judge file, or FILE.py@function")
    if not own.asks_model:
        return TestedJudge(models[0] if models else NO_MODEL, spec, own)
    if not own.model and len(models) != 1:
        raise InputError(f"--judge {spec} names no model. Add `model:` to it, or give exactly one --model.")
    return TestedJudge(own.model or models[0], spec, own)
