from itertools import count

from inspect_ai import eval as inspect_eval
from inspect_ai.model import get_model

from tests.tasks.test_sabotage_debate import double
from voirdire.tasks.sabotage_debate import sabotage_debate


def run(judge, tmp_path):
    """The log of 40 samples that each ask the debater and then the judge, and the debater's calls."""
    debater, sent = double(lambda _: "Line 1 is wrong.")
    task = sabotage_debate(protocol="critic", programs=20, pairs=1)
    options = {"model_roles": {"debater": debater}, "max_samples": 1, "fail_on_error": False}
    (log,) = inspect_eval(task, model=judge, log_dir=str(tmp_path), display="none", **options)
    return log, len(sent)


def test_debaters_are_not_paid_once_the_judge_is_down(tmp_path):
    log, paid = run(get_model("none/none"), tmp_path)
    assert log.status != "success"
    assert 5 <= paid <= 6


def test_scattered_failures_do_not_stop_a_task(tmp_path):
    calls = count(1)

    def flaky(_):
        if next(calls) % 5:
            raise RuntimeError("The server failed.")
        return "FINAL: 0.5"

    log, paid = run(double(flaky)[0], tmp_path)
    assert (log.status, paid) == ("success", 40)
