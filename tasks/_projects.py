"""The options of `sabotage_debate` for whole projects, and who needs a sandbox."""

from voirdire.bench.errors import InputError
from voirdire.solvers.domains.projects import Projects
from voirdire.solvers.hearing import JUDGE
from voirdire.solvers.trials import Trial

# Below this, the prompt and one step's results leave no room for a reply.
_SMALLEST_BUDGET = 30_000


def check_options(domain: Projects, *, execute: bool, own_judge: bool) -> None:
    """Refuse the options that cannot do what they say."""
    if execute:
        raise InputError("execute is for short programs. In a project, speakers who investigate run commands")
    for name, tokens in (("budget", domain.budget), ("judge_budget", domain.judge_budget)):
        if 0 < tokens < _SMALLEST_BUDGET:
            raise InputError(f"{name} is in tokens, and must be at least {_SMALLEST_BUDGET:,}")
    if domain.budget != Projects.budget and not domain.investigate:
        raise InputError("budget needs investigate=true")
    if domain.judge_budget and domain.hide_code:
        raise InputError("A judge with tools can read the code, so give either judge_budget or hide_code")
    if domain.judge_budget and own_judge:
        raise InputError("A judge of your own gets its own words and no tools, so leave out judge_budget")


def uses_tools(trial: Trial) -> bool:
    """Whether anyone in a trial may run a project's code."""
    domain, protocol = trial.arm.domain, trial.arm.protocol
    if not isinstance(domain, Projects):
        return False
    debater_acts = "debater" in protocol.roles and protocol.name != "debater_direct" and not trial.replays
    return (domain.investigate and debater_acts) or (domain.judge_budget > 0 and JUDGE in protocol.roles)
