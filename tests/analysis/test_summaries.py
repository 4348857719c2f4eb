"""The quick reader and writer of logs agree with Inspect's own."""

from pathlib import Path

import pytest
from inspect_ai.log import read_eval_log, read_eval_log_sample_summaries, write_eval_log

from voirdire.analysis.summaries import Summary, read_summaries
from voirdire.importing.archive import write_archive
from voirdire.importing.networks import from_network_judgments

TESTS = Path(__file__).parents[1]


def as_json(summaries):
    return [Summary.model_validate(summary).model_dump_json() for summary in summaries]


@pytest.mark.parametrize("log", sorted(TESTS.glob("released/**/*.eval")), ids=lambda path: path.name)
def test_the_reader(log, monkeypatch):
    expected = as_json(read_eval_log_sample_summaries(log))
    monkeypatch.delattr("voirdire.analysis.summaries.read_eval_log_sample_summaries")
    assert expected and as_json(read_summaries(f"file://{log}")) == expected


def test_the_writer_and_other_formats(tmp_path):
    log = from_network_judgments(TESTS.parent / "docs/examples/judgments.csv").logs[0]
    log.samples[0].scores["exact_posterior"].value["verdict"] = float("nan")
    ours, theirs, plain = (str(tmp_path / name) for name in ("new/ours.eval", "theirs.eval", "plain.json"))
    write_archive(log, ours)
    for location in (theirs, plain):
        write_eval_log(log, location)
        assert sorted(as_json(read_summaries(location))) == sorted(
            as_json(read_eval_log_sample_summaries(ours))
        )
    written, expected = (read_eval_log(path, resolve_attachments=True) for path in (ours, theirs))
    assert len(written.samples) == len(log.samples) > 1
    assert written.model_dump_json() == expected.model_dump_json()
