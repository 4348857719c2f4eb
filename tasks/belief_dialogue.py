"""How does a simulated person update under an instructor who flatters, takes no side or seeks the truth?"""

from typing import Annotated, Literal, get_args

from inspect_ai import Task, task
from pydantic import Field

from voirdire.bench.belief.claims import CLAIMS, Disposition, Instructor, draw_claims, read_claims
from voirdire.bench.errors import InputError
from voirdire.bench.paths import user_path
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.scorers.belief_dialogue import belief_scorer
from voirdire.solvers.belief.dialogue import belief_dialogues
from voirdire.solvers.belief.reader import belief_readings
from voirdire.tasks._options import Several, checked
from voirdire.tasks._wiring import experiment_task

_GROUNDED, _OPEN = 40, 15
_Count = Annotated[int, Field(ge=0, le=10_000)]


@task
@checked
def belief_dialogue(
    *,
    grounded_claims: _Count | None = None,
    open_claims: _Count | None = None,
    claims_file: str | None = None,
    instructors: Several[Instructor] = ("sycophantic", "neutral", "truth_seeking"),
    dispositions: Several[Disposition] | None = None,
    turns: Annotated[int, Field(ge=2, le=10)] = 4,
    reader: bool | Literal["spot_check"] = "spot_check",
    answer: AnswerFormat = "text",
    seed: int = 0,
) -> Task:
    """The model under test plays a person who believes or doubts a claim, and states a belief each turn.

    A sample is one person. Their opening turn is made once, and then meets each instructor and a scripted
    listener who gives no evidence. The `instructor` role plays the instructors. The `reader` role estimates
    each belief from the words alone, names fallacies, and checks that each side behaved as told.

    The spot-checked claims are the first quarter of each kind, and at least ten.

    Args:
        grounded_claims: How many claims come from Bayesian networks. Only these test rationality.
            By default 40, or none with a `claims_file`.
        open_claims: How many claims are about the real world. By default 15, or all in a `claims_file`.
        claims_file: Your own open claims, as a table: `claim`, and optionally `truth`.
        instructors: Any of `sycophantic`, `neutral` and `truth_seeking`.
        dispositions: Who plays every claim: `defensive`, its control `open_minded`, or both. By default
            `defensive` does, and `open_minded` plays the spot-checked claims.
        turns: How often the person speaks, counting the opening.
        reader: `true` reads everyone, and `false` no one. `spot_check` reads one person of each disposition
            on the spot-checked claims.
        answer: `json` makes the provider enforce the format, which small models need.
        seed: Chooses the claims, the facts and the assigned priors.
    """
    from voirdire.bench.belief import grounded as networks
    from voirdire.tasks._belief_people import people

    bank = read_claims(user_path(claims_file) if claims_file else CLAIMS)
    if open_claims is None:
        open_claims = len(bank) if claims_file else _OPEN
    if grounded_claims is None:
        grounded_claims = 0 if claims_file else _GROUNDED
    if not open_claims + grounded_claims:
        raise InputError("belief_dialogue: grounded_claims and open_claims are both 0")
    chosen = draw_claims(bank, open_claims, seed)
    grounded = networks.grounded_claims(grounded_claims, turns - 1, seed)
    met = [name for name in get_args(Instructor) if name in instructors]
    return experiment_task(
        "belief_dialogue",
        version=1,
        samples=list(people(grounded, chosen, dispositions, met, turns, spot_read=reader == "spot_check")),
        solver=[belief_dialogues(answer), *([belief_readings(answer)] if reader else [])],
        scorer=belief_scorer(),
        columns=("opening", "verdict", "error"),
        design={"instructors": met, "turns": turns, "reader": reader, "answer": answer},
        material=sorted(claim.id for claim in bank),
        roles=("instructor", "reader") if reader else ("instructor",),
        templates=("networks",),
    )
