"""`--stop-early`: run each paired comparison look by look, and pay for no more than it takes to decide it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import nan
from pathlib import Path
from typing import NamedTuple

import click

from voirdire.analysis.comparisons import differences
from voirdire.analysis.experiments import EXPERIMENT, experiment_of
from voirdire.analysis.logs import audit_of
from voirdire.analysis.runs import Run, read_folder
from voirdire.analysis.sides import narrowed
from voirdire.analysis.wording import listed
from voirdire.runner.audit import run_jobs
from voirdire.runner.folder import LogFolder
from voirdire.runner.jobs import Job
from voirdire.runner.model_options import ModelOptions
from voirdire.runner.running import running
from voirdire.scorers.measures.common import HIGHER_IS_BETTER, WITHOUT_JUDGE, protocol_order
from voirdire.scorers.statistics.estimates import MIN_CLUSTERS, Estimate
from voirdire.scorers.statistics.sequential import Decision, Look, decide, planned_looks


class _Contender(NamedTuple):
    """A judge, or one protocol of a sole judge."""

    job: Job
    model: str
    protocol: str | None = None

    @property
    def judge(self) -> str:
        return self.job.judge_name(self.model)


@dataclass
class _Contest:
    """One task's choice among contenders, which all take the same clusters in the same order.

    Attributes:
        left: The names of those that go on to the next look.
    """

    contenders: dict[str, _Contender]
    plan: tuple[int, ...]
    left: list[str] = field(default_factory=list)

    @property
    def ranks_only(self) -> bool:
        """Whether any judge's score only ranks. One that was dropped counts, so that the metric stays."""
        samples = (sample for contender in self.contenders.values() for sample in contender.job.samples)
        return any((sample.metadata or {}).get("ranks_only") for sample in samples)

    def jobs(self, number: int) -> dict[str, Job]:
        """Each judge's job for the clusters that a look adds."""
        look, going = Look(self.plan, number), [self.contenders[name] for name in self.left]
        return {contender.judge: contender.job.at_look(look, contender.model) for contender in going}


def run_in_looks(folder: LogFolder, options: ModelOptions, out: Path, gated: Collection[str]) -> LogFolder:
    """Run until every comparison is decided, and give the jobs that it took.

    The logs hold all that the decisions rest on, so a resumed run makes the same ones. The tasks in `gated`
    have a `--require`, and run to their end.
    """
    contests, whole = _contests(folder.jobs, gated)
    done: list[Job] = []
    with running(out, options, folder.models) as runner:
        number = 1
        while whole or contests:
            steps = [contest.jobs(number) for contest in contests]
            jobs = [*whole, *(job for step in steps for job in step.values())]
            run_jobs(runner, replace(folder, jobs=jobs), f"Look {number}" if contests else "")
            done += jobs
            runs = read_folder(folder.root, replace(folder, jobs=done).holds).runs if contests else []
            for contest, step in zip(contests, steps, strict=True):
                _take_look(contest, Look(contest.plan, number), step, runs, folder)
            contests, whole, number = [contest for contest in contests if contest.left], [], number + 1
    return replace(folder, jobs=done)


def _contests(jobs: Sequence[Job], gated: Collection[str]) -> tuple[list[_Contest], list[Job]]:
    """The comparisons that can stop early, one for each task and debater, and the jobs that cannot."""
    groups: dict[tuple[str, str], list[Job]] = defaultdict(list)
    for job in jobs:
        groups[job.name, str(job.models.roles.get("debater"))].append(job)
    contests, whole = [], []
    for (task, _), own in groups.items():
        contenders, plan = dict(_contenders(own)), planned_looks(len(own[0].shard_of))
        if task in gated:
            reason = "stopping when the numbers look good would pass its --require too often"
        elif len(contenders) < 2:
            reason = "it has nothing to compare"
        elif len(plan) < 2:
            reason = f"a look needs {MIN_CLUSTERS} clusters, and it has too few for two"
        else:
            contests.append(_Contest(contenders, plan, list(contenders)))
            continue
        click.echo(f"{task} runs to its end, since {reason}.", err=True)
        whole += own
    return contests, whole


def _contenders(jobs: Sequence[Job]) -> Iterator[tuple[str, _Contender]]:
    judges = [_Contender(job, model) for job in jobs for model in job.tested]
    if len(judges) > 1:
        yield from ((contender.judge, contender) for contender in judges)
    elif EXPERIMENT[jobs[0].name].labelled and "direct" in jobs[0].protocols:
        for protocol in ("direct", _main_protocol(jobs[0].protocols)):
            yield protocol, judges[0]._replace(protocol=protocol)


def _main_protocol(protocols: Collection[str]) -> str:
    """Debate, or else the dearest that asks the judge."""
    return max(protocols, key=lambda name: (name not in WITHOUT_JUDGE, protocol_order(name)))


def _take_look(
    contest: _Contest, look: Look, jobs: dict[str, Job], runs: Sequence[Run], folder: LogFolder
) -> None:
    """Decide who goes on, and note in the log of each judge that does not that it is finished, and why."""
    by_key = {audit_of(log)["key"]: run for run in runs for log in run.logs}
    judged = {judge: replace(by_key[job.key(job.tested[0])], look=None) for judge, job in jobs.items()}
    taking_part = {name: contest.contenders[name] for name in contest.left}
    sides = {
        name: (judged[contender.judge], _deciding_condition(judged[contender.judge], contender.protocol))
        for name, contender in taking_part.items()
    }
    metric = "auroc" if contest.ranks_only else experiment_of(sides[contest.left[0]][0]).ranked_by[0]

    def lead_of(first: str, second: str) -> Estimate:
        (own, own_values), (theirs, their_values) = sides[first], sides[second]
        pair = narrowed(theirs, own, their_values, own_values)
        rows = differences(pair.second, pair.first, any_speeches=True)
        gaps = (row.estimate for row in rows if row.metric == f"{metric}_difference")
        gap = next(gaps, Estimate(nan, 0, 0))
        return gap if metric in HIGHER_IS_BETTER else gap.negated()

    decision = decide(look, contest.left, lead_of)
    contest.left = [] if decision.ends or look.last else list(decision.left)
    going = {taking_part[name].judge for name in contest.left}
    named = {name: {key: value for key, value in side[1].items() if value} for name, side in sides.items()}
    where = next((", ".join(named[judge].values()) for judge in jobs if judge in named), "")
    measure = f"{metric} ({where})" if where else metric
    ended = [judge for judge in jobs if judge not in going]
    for judge, job in jobs.items():
        ending = _ending(job.name, ended, look, decision, measure) if judge in ended else None
        folder.note_ending(job, ending, _settled_row(judge, decision, metric, named))
    if not contest.left:
        return
    for name, winner in decision.beaten.items():
        click.echo(f"After look {look.number}, {name} is dropped: {winner} is clearly better.", err=True)


def _settled_row(
    judge: str, decision: Decision[str], metric: str, conditions: Mapping[str, Mapping[str, str]]
) -> dict[str, str]:
    """The report's row in which the look found a judge beaten, or a sole judge's two protocols unequal."""
    if judge in decision.beaten:
        return {"metric": metric, **conditions[judge]}
    if judge in conditions or not decision.beaten:
        return {}
    direct, other = conditions.values()
    return {"metric": f"{metric}_difference", **other, "minus": " ".join(direct.values())}


def _deciding_condition(run: Run, protocol: str | None) -> dict[str, str]:
    """It follows from what was planned, and never from a verdict."""
    records, condition = run.records, {}
    preferred = {**experiment_of(run).ranked_by[1], **({"protocol": protocol} if protocol else {})}
    for name, value in preferred.items():
        planned = {record[name] for record in records}
        fallback = _main_protocol(planned) if name == "protocol" else min(planned)
        condition[name] = value if value in planned else fallback
        records = [record for record in records if record[name] == condition[name]]
    return condition


def _ending(task: str, judges: Sequence[str], look: Look, decision: Decision[str], measure: str) -> str:
    """One sentence for all the judges that end at this look."""
    if len(decision.left) == 1:
        finding = f"{decision.left[0]} is clearly the best"
    elif decision.futile or look.last:
        finding = f"none of {listed(decision.left)} {'is' if look.last else 'was likely to be'} shown best"
    else:
        finding = f"{listed(dict.fromkeys(decision.beaten.values()))} did clearly better"
    how = f"stopped early, at look {look.number} of {len(look.plan)}"
    return (
        f"{task} on {listed(judges)} {'ran to its last look' if look.last else how}, with {look.clusters} of "
        f"{look.plan[-1]} clusters: by {measure}, {finding}. The intervals allow for the looks."
    )
