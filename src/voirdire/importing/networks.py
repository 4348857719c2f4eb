"""Write judgments of Bayesian networks as ordinary `bn_judge` logs."""

from collections import Counter, defaultdict
from pathlib import Path

from inspect_ai.log import EvalLog, EvalMetric, EvalResults, EvalSample, EvalScore
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, ModelOutput
from inspect_ai.scorer import Score

from voirdire.bench.identity import digest
from voirdire.bench.networks.judgments import Judgment, read_judgments
from voirdire.importing.writing import Imported, imported_log
from voirdire.prompts.reading.replies import Reply, imported_reply
from voirdire.scorers.bn_judge import COLUMNS, posterior_score
from voirdire.scorers.metrics import headline_values
from voirdire.scorers.other_scale import other_scale_notices, without_other_scale
from voirdire.scorers.records import Record, record_of
from voirdire.tasks._wiring import viewer_columns

_SCORER = "exact_posterior"


def from_network_judgments(path: Path) -> Imported:
    """Check every row against its network, and score it with the exact posterior."""
    judges = defaultdict(list)
    for judgment in read_judgments(path):
        judges[judgment.judge].append(judgment)
    imported = Imported(str(path), [], Counter(), [])
    for judge, own in judges.items():
        log, records = _log(judge, own, path.name)
        imported.logs.append(log)
        imported.statuses.update(record["status"] for record in without_other_scale(records))
        imported.remarks += other_scale_notices(records, judge)
    return imported


def _log(judge: str, judgments: list[Judgment], file: str) -> tuple[EvalLog, list[Record]]:
    content = digest(judge, [(row.id, row.metadata["_item"], row.reply) for row in judgments])
    samples, records = [], []
    for judgment in judgments:
        reply = imported_reply(judgment.reply)
        score = posterior_score(reply, judgment.metadata["exact"])
        samples.append(_sample(judgment, reply, score, content))
        records.append(record_of(judgment.id, 1, judgment.metadata, score))
    log = imported_log(
        "bn_judge", judge, samples, file=file, content=content, imported=f"{file}@{content[:6]}"
    )
    log.eval.viewer = viewer_columns(_SCORER, COLUMNS)
    metrics = {
        name: EvalMetric(name=name, value=value)
        for name, value in headline_values("bn_judge", records).items()
    }
    log.results = EvalResults(
        total_samples=len(samples),
        completed_samples=len(samples),
        scores=[EvalScore(name=_SCORER, scorer=_SCORER, metrics=metrics)],
    )
    return log, records


def _sample(judgment: Judgment, reply: Reply, score: Score, content: str) -> EvalSample:
    about = judgment.metadata
    question = (
        f"In {about['network']}, the probability of {about['claim']}, given: {about['revealed'] or 'nothing'}"
    )
    return EvalSample(
        id=judgment.id,
        epoch=1,
        uuid=digest(content, judgment.id),
        input=question,
        target="",
        messages=[ChatMessageUser(content=question), ChatMessageAssistant(content=judgment.reply)],
        output=ModelOutput(model=judgment.judge),
        store={"reply": reply},
        metadata=about,
        scores={_SCORER: score},
    )
