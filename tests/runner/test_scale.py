from pathlib import Path

import pandas as pd
import pytest
from inspect_ai.log import list_eval_logs, read_eval_log
from moto.server import ThreadedMotoServer

from tests.audit_runs import DIALOGUE, JUDGE, UNSIZED_JUDGE, ideal, paid, start, summary
from tests.loopback import MODELS, Loopback

pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.fixture
def s3():
    """The variables that lead to an empty bucket, `audits`, on a loopback port."""
    import boto3

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    address = "http://{}:{}".format(*server.get_host_and_port())
    env = {
        "AWS_ENDPOINT_URL": address,
        "AWS_DEFAULT_REGION": "us-east-1",
        "no_proxy": "127.0.0.1",
        "AWS_ACCESS_KEY_ID": "fake",
        "AWS_SECRET_ACCESS_KEY": "fake",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in env.items():
            patch.setenv(name, value)
        boto3.Session().client("s3").create_bucket(Bucket="audits")
    yield env
    server.stop()


@pytest.mark.slow
def test_two_shards_on_s3_give_the_summary_of_one_run_for_the_same_calls(voirdire, s3, tmp_path):
    # The dialogue has one cluster, so the second shard has no part in it.
    command = ("run", *UNSIZED_JUDGE, *DIALOGUE, "-T", "networks=10", "--model", MODELS["chat"])
    with Loopback(ideal()) as whole:
        voirdire(*command, "--out", "whole", env=whole.env)
    with Loopback(ideal()) as split:
        options = ("--out", "s3://audits/run", "--shard")
        shards = [
            start(*command, *options, each, env=s3 | split.env, cwd=tmp_path) for each in ("1/2", "2/2")
        ]
        outputs = [shard.communicate(timeout=400)[0] for shard in shards]
    assert [shard.returncode for shard in shards] == [0, 0], outputs
    assert paid(split) == paid(whole)
    pd.testing.assert_frame_equal(summary("audits/audits/run"), summary("whole"))
    assert summary("whole").low.notna().any()
    logs = pd.read_csv("audits/audits/run/bn_judge.csv").log
    assert logs.str.match("s3://audits/run/logs/bn_judge_").all()


def test_a_missing_shard_is_named_and_the_last_shard_merges(voirdire):
    command = ("run", *JUDGE, "--model", "sim/bayes", "--out", "out")
    assert "Shard 2 is done" in voirdire(*command, "--shard", "2/2")
    assert not Path("out/index.html").exists()
    output = voirdire("report", "out/logs", "--require", "bn_judge.read_rate>0", code=4)
    assert "shards that are missing or unfinished: its results rest on 4 of 8 samples" in output
    assert "holds a run in 2 shards" in voirdire(*command, code=1)

    for _ in range(2):
        assert "missing" not in voirdire(*command, "--shard", "1/2")
    (merged,) = list_eval_logs("out/logs", recursive=False)
    assert read_eval_log(merged).results.completed_samples == len(pd.read_csv("out/bn_judge.csv")) == 8
