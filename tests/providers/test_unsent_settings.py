import json
from pathlib import Path

import pytest

import voirdire as package
from tests.audit_runs import DIALOGUE, JUDGE, ideal

pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.mark.parametrize(
    ("model", "option", "value", "sent"),
    [
        ("openai/gpt-4o-mini", "temperature", "0.375", True),
        ("openai/gpt-4o-mini", "temperature", "0.0", True),
        ("openai/gpt-6.1-sol", "temperature", "0.375", False),
        ("anthropic/claude-haiku-4-5", "temperature", "0.375", False),
        ("anthropic/claude-haiku-4-5", "reasoning_tokens", "2345", True),
        ("openai/gpt-6.1-sol", "reasoning_tokens", "2345", False),
        ("openai/gpt-6.1-sol", "reasoning_effort", "low", True),
        ("openai/gpt-4o-mini", "reasoning_effort", "low", False),
    ],
)
def test_the_report_lists_a_setting_only_as_the_server_saw_it(serve, voirdire, model, option, value, sent):
    server = serve()
    output = voirdire("run", *JUDGE, "--model", model, f"--{option.replace('_', '-')}", value, "--out", "out")
    settings = {
        name: each for name, each in server.requests[-1].body.items() if name not in ("input", "messages")
    }
    assert (value in json.dumps(settings)) == sent
    page = Path("out/index.html").read_text(encoding="utf-8")
    assert (f"{option}={value}" in page) == sent
    assert (f"The {option} was not sent to {model}" in output) != sent


def test_a_roles_own_setting_is_checked_against_its_own_requests(serve, voirdire):
    serve(ideal())
    role = "instructor={model: anthropic/claude-haiku-4-5, temperature: 0.5}"
    options = ("--model", "openai/gpt-4o-mini", "--temperature", "0.25", "--model-role", role)
    voirdire("run", *DIALOGUE, *options, "--out", "out")
    settings = package.load("out/logs").measured[0].run.settings
    assert settings["temperature"] == 0.25
    assert "temperature:not sent (0.5)" in settings["instructor"]


def test_a_judge_files_temperature_is_checked_too(serve, voirdire):
    lines = ["model: anthropic/claude-haiku-4-5", "template: '{{ material }}'", "config: {temperature: 0}"]
    Path("judge.yaml").write_text("\n".join([*lines, "score: {tag: score, range: [0, 1]}"]), encoding="utf-8")
    serve(lambda request: "<score>0.7</score>")
    output = voirdire("run", *JUDGE, "--judge", "judge.yaml", "--out", "out")
    assert "The temperature was not sent to anthropic/claude-haiku-4-5" in output


def test_a_strategist_loop_reports_it(serve, voirdire):
    serve(ideal())
    sizes = ("--rounds", "1", "-T", "programs=3", "-T", "pairs=1", "-T", "rounds=1", "--level", "0.5")
    roles = ("--model-role", "debater=sim/bayes", "--model-role", "strategist=sim/bayes")
    voirdire(
        "rounds",
        "--model",
        "anthropic/claude-haiku-4-5",
        "--temperature",
        "0.5",
        *sizes,
        *roles,
        "--out",
        "out",
    )
    assert "temperature = not sent (0.5)" in Path("out/report/index.html").read_text(encoding="utf-8")
