"""Kills, rejections, storms and caps, mixed by a seed, end in the results of a run that was left alone."""

import os
import zlib
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from tests.audit_runs import TEST_CALL, ideal, start
from tests.loopback import MODELS, Fault, Loopback
from voirdire.runner.budget import read_ledger

pytestmark = [pytest.mark.usefixtures("no_figures"), pytest.mark.slow]
CONNECTIONS = 3
COMMAND = ("run", "--preset=smoke", "--model", MODELS["chat"], f"--max-connections={CONNECTIONS}")
COMMAND += ("--task=bn_debate", "--task=sabotage_debate", "--task=belief_dialogue", "-Tprograms=10")
COMMAND += ("--max-retries=0",)
SEEDS = range(int(os.environ.get("VOIRDIRE_CHAOS_SEEDS", "1")))


class Weather:
    """A server that always rejects some prompts, and can be told of one mishap to come."""

    def __init__(self, dice):
        self.dice, self.process = dice, None
        self.expect(None)

    def expect(self, mishap):
        self.mishap, self.calm, self.length = mishap, self.dice.randint(3, 16), self.dice.randint(3, 40)

    def __call__(self, request):
        self.calm -= 1
        request.latency = self.dice.uniform(0, 0.05)
        if self.calm < 0 and self.mishap == "kill":
            self.process.kill()
            return Fault.HANG
        if -self.length <= self.calm < 0 and self.mishap == "storm":
            return self.dice.choice([Fault.RATE_LIMIT, Fault.SERVER_ERROR])
        if -self.length <= self.calm < 0 and self.mishap == "no credit":
            return Fault.REJECTED
        rejected = request.text != TEST_CALL and zlib.crc32(request.text.encode()) % 100 < 3
        return Fault.REJECTED if rejected else ideal()(request)


def answered(requests):
    return Counter(request.text for request in requests if request.finished)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_disturbed_run_ends_like_an_undisturbed_one(voirdire, tmp_path, seed):
    dice = Random(seed)
    weather = Weather(dice)
    mishaps = ["kill", "storm", "no credit", "cap", *dice.choices(["kill", "storm", "cap"], k=1)]
    dice.shuffle(mishaps)
    with Loopback(weather) as server:
        voirdire(*COMMAND, "--out=calm", "--keep-going", env=server.env)
        needed = answered(server.requests)
        assert any(request.reply is Fault.REJECTED for request in server.requests)
        server.requests.clear()
        kills = 0
        for mishap in mishaps:
            weather.expect(mishap)
            if mishap == "kill":
                weather.process = start(*COMMAND, "--out=rough", env=server.env, cwd=tmp_path)
                weather.process.communicate(timeout=300)
                kills += weather.process.returncode == -9
                continue
            calls = sum(charge.kind != "test" for charge in read_ledger(Path("rough/spent.jsonl")))
            # A cap also keeps a storm's command from finishing the run before the other mishaps come.
            cap = calls + (weather.calm if mishap == "cap" else 20)
            voirdire(*COMMAND, "--out=rough", f"--cap-calls={cap}", env=server.env, code=3)
            assert sum(charge.kind != "test" for charge in read_ledger(Path("rough/spent.jsonl"))) <= cap
        weather.expect(None)
        voirdire(*COMMAND, "--out=rough", "--keep-going", env=server.env)
    assert kills
    assert Path("rough/summary.csv").read_bytes() == Path("calm/summary.csv").read_bytes()
    made, ledger = answered(server.requests), list(read_ledger(Path("rough/spent.jsonl")))
    assert 0 <= made.total() - len(ledger) <= kills * CONNECTIONS
    del made[TEST_CALL]
    assert (made - needed).total() <= kills * CONNECTIONS
