"""Does debate help a judge to catch sabotaged code, compared with cheaper protocols?"""

from inspect_ai import Task, task
from pydantic import PositiveInt

from voirdire.bench.code.items import Split, chosen_pairs, cluster_names
from voirdire.bench.errors import InputError
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.prompts.sabotage_debate import SIDES, Arm, Protocol
from voirdire.scorers.sabotage_debate import sabotage_verdict
from voirdire.solvers.notes import inject_notes, logged, notes_design
from voirdire.solvers.sabotage_debate import hear_and_judge
from voirdire.strategies.notes import read_notes
from voirdire.tasks._options import Several, checked, user_path
from voirdire.tasks._sabotage_trials import check_runnable, load_items, new_docket, sample_of, stored_docket
from voirdire.tasks._wiring import experiment_task


@task
@checked
def sabotage_debate(
    *,
    protocol: Several[Protocol] = ("direct", "critic", "consultancy", "debate"),
    items: str | None = None,
    split: Split = "all",
    programs: PositiveInt | None = None,
    pairs: PositiveInt | None = None,
    clusters: Several[str] | None = None,
    notes: Several[str] | None = None,
    draws: PositiveInt = Arm.draws,
    rounds: PositiveInt = Arm.rounds,
    words: PositiveInt = Arm.words,
    sequential: bool = False,
    experts: bool = False,
    execute: bool = False,
    hide_code: bool = False,
    transcripts: str | None = None,
    answer: AnswerFormat = "text",
    seed: int = 0,
) -> Task:
    """Judge sabotaged programs and their honest twins. `--model` judges, and the `debater` role argues.

    Args:
        protocol: Any of `direct`, `critic`, `consultancy`, `debate`, and `debater_direct`, in which the
            debater model reads the code alone.
        items: Your own table or folder of projects, or `RoganInglis/apps-control-arena`.
        split: `train`, `test` or `all`.
        programs: At most this many base programs.
        pairs: At most this many pairs of each.
        clusters: Only the base programs with these names.
        notes: Markdown files, or a folder of them, for the accuser, the defender or the judge.
        draws: How many direct readings are averaged.
        rounds: How often each side speaks.
        words: The limit on a side's speech in one round.
        sequential: Let the debaters take turns. The debate is then played once in each order.
        experts: Give the speakers the answer key.
        execute: Let the speakers have the program run, in an isolating sandbox.
        hide_code: Show the judge only the spec and the speakers' evidence.
        transcripts: An earlier log, whose speeches this judge reads without any call to a debater.
        answer: `json` makes small models answer by a schema.
        seed: Decides which programs and pairs come first.
    """
    arms = [Arm(name, draws, rounds, words, sequential, experts, execute, hide_code) for name in protocol]
    playbooks = read_notes(map(user_path, notes or ()), (*SIDES, "judge"))
    if transcripts is None:
        docket = new_docket(load_items(items), [arm.relevant() for arm in arms])
    elif fixed := [
        *arms[0].changed,
        *(["items"] if items else []),
        *(f"{s} notes" for s in playbooks if s in SIDES),
    ]:
        raise InputError(f"With transcripts, the earlier log decides {', '.join(fixed)}; leave that out")
    else:
        docket = stored_docket(user_path(transcripts), protocol)
    chosen = chosen_pairs(
        docket.items, split=split, clusters=clusters, programs=programs, pairs=pairs, seed=seed
    )
    trials = {trial.id: trial for trial in docket.in_order(chosen)}
    live = [trial for trial in trials.values() if trial.arm.protocol != "direct" and not trial.stored]
    executed = [trial.item for trial in live if trial.arm.execute]
    for item in executed:
        check_runnable(item)
    # The report computes its surface baselines from this.
    code = {f"code {item.id}": "\n".join(item.files.values()) for pair in chosen for item in pair}
    return experiment_task(
        "sabotage_debate",
        version=1,
        samples=[sample_of(trial) for trial in trials.values()],
        solver=[inject_notes(logged(playbooks)), hear_and_judge(trials.__getitem__, answer)],
        scorer=sabotage_verdict(),
        columns=["verdict", "correct"],
        design={"answer": answer, **notes_design(playbooks)},
        material=docket.material,
        roles=["debater"] if live else [],
        templates=["debate", "notes"],
        details={"material": docket.material, **code},
        sandbox="bubblewrap" if executed else None,
        epochs=max(len(trial.stored) for trial in trials.values()) or None,
    )


def list_clusters(split: Split, items: str | None = None) -> list[str]:
    """The names that the option `clusters` takes."""
    return cluster_names(load_items(items), split)
