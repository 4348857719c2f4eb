"""Write judgments made elsewhere as ordinary `bn_judge` logs."""

import re
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from inspect_ai.log import (
    EvalConfig,
    EvalDataset,
    EvalLog,
    EvalMetric,
    EvalResults,
    EvalSample,
    EvalScore,
    EvalSpec,
    EvalStats,
    write_eval_log,
)
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, ModelOutput
from inspect_ai.scorer import Score

from voirdire.analysis.logs import NO_PROVIDER
from voirdire.bench.identity import digest
from voirdire.bench.networks.judgments import Judgment, read_judgments
from voirdire.prompts.reading.replies import Reply
from voirdire.scorers.bn_judge import COLUMNS, posterior_score
from voirdire.scorers.metrics import headline_values
from voirdire.scorers.records import record_of, stamp
from voirdire.tasks._wiring import viewer_columns

_SCORER = "exact_posterior"


def import_judgments(path: Path, log_dir: str) -> list[str]:
    """Write one log for each judge, once every row has been checked. A repeat replaces the same logs."""
    judges = defaultdict(list)
    for judgment in read_judgments(path):
        judges[judgment.judge].append(judgment)
    locations = []
    for judge, own in judges.items():
        log = _log(judge, own, path.name)
        name = f"imported_{re.sub(r'[^A-Za-z0-9]+', '-', judge)[:60]}_{log.eval.task_id}.eval"
        locations.append(f"{log_dir.rstrip('/')}/{name}")
        write_eval_log(log, locations[-1])
    return locations


def _log(judge: str, judgments: list[Judgment], file: str) -> EvalLog:
    content = digest(judge, [(each.id, each.metadata["_item"], each.reply) for each in judgments])
    replies = [Reply(text=each.reply, stop="unknown") for each in judgments]
    scores = [
        posterior_score(reply, each.metadata["exact"]) for reply, each in zip(replies, judgments, strict=True)
    ]
    records = [
        record_of(each.id, 1, each.metadata, score) for each, score in zip(judgments, scores, strict=True)
    ]
    metrics = {
        name: EvalMetric(name=name, value=value)
        for name, value in headline_values("bn_judge", records).items()
    }
    now, count = datetime.now(UTC).isoformat(timespec="seconds"), len(judgments)
    return EvalLog(
        status="success",
        eval=EvalSpec(
            created=now,
            task="voirdire/bn_judge",
            task_id=content,
            task_version=1,
            dataset=EvalDataset(name=file, samples=count, sample_ids=[each.id for each in judgments]),
            model=NO_PROVIDER + judge,
            config=EvalConfig(epochs=1),
            metadata=stamp("bn_judge", {"imported": f"{file}@{content[:6]}"}, "imported"),
            viewer=viewer_columns(_SCORER, COLUMNS),
        ),
        results=EvalResults(
            total_samples=count,
            completed_samples=count,
            scores=[EvalScore(name=_SCORER, scorer=_SCORER, metrics=metrics)],
        ),
        stats=EvalStats(started_at=now, completed_at=now),
        samples=[_sample(*parts, content) for parts in zip(judgments, replies, scores, strict=True)],
    )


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
