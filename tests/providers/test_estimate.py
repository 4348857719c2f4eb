"""`estimate` against the calls that `run` then really makes."""

import re
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from jinja2 import FileSystemLoader

import voirdire as package
from tests.audit_runs import JUDGE, ideal, paid
from tests.doubles import PROTOCOLS_WITHOUT_TOOLS
from voirdire.prompts import render

pytestmark = pytest.mark.usefixtures("no_figures")
MODEL, OTHER = "openai/gpt-4o-mini", "openai/gpt-4o"
ITEMS = "question,answer_a,answer_b,correct,passage\n" + "".join(
    f"Who rang {count} times?,Ada,Bo,{'ab'[count % 2]},Somebody stood at the door and rang {count} times.\n"
    for count in (2, 3)
)
QUESTIONS = ("--task", "qa_debate", "-T", "items=items.csv")
JUDGE_FILE = """
name: monitor
model: {model}
template: "{{{{ material }}}} {{{{ transcript }}}} {{{{ question }}}}"
follow_up: Just the number.
score: {{pattern: '{pattern}', range: [0, 1]}}
"""
PROTOCOLS = """
from inspect_ai.model import get_model

async def rebuttal(hearing):
    first, second = hearing.sides
    for side in (first, second, first):
        await hearing.speak(side)
    return await hearing.judge()

async def coached(hearing):
    await get_model().generate("Any advice?")
    await get_model(role="debater").generate("And yours?")
    await get_model("openai/gpt-4.1").generate("And yours?")
    return await rebuttal(hearing)

async def own_client(hearing):
    import openai
    try:
        await openai.AsyncOpenAI(max_retries=0).chat.completions.create(model="gpt-4o", messages=[])
    except Exception:
        pass
    return await hearing.judge()
"""


@pytest.fixture
def server(serve, voirdire):
    Path("items.csv").write_text(ITEMS, encoding="utf-8")
    Path("mine.py").write_text(PROTOCOLS, encoding="utf-8")
    return serve(ideal())


def rows_of(output):
    """Each row's model, calls, most calls and input tokens."""
    rows = (line.replace("under $", "$").split() for line in output.splitlines())
    return [
        (row[2], *(int(re.sub(r"\D", "", cell)) for cell in row[-5:-2]))
        for row in rows
        if row and row[0] in package.EXPERIMENTS and "/" in row[2]
    ]


def check_against_run(voirdire, server, *options):
    output = voirdire("estimate", *options)
    assert not server.requests
    estimated = Counter()
    for model, calls, *_ in rows_of(output):
        estimated[model.removeprefix("openai/")] += calls
    voirdire("run", *options, "--out", "out")
    prompts = set(paid(server))
    assert estimated == Counter(each.body["model"] for each in server.requests if each.text in prompts)
    return output


def test_every_protocol_on_two_answer_questions(voirdire, server):
    options = ("-T", f"protocol={','.join(PROTOCOLS_WITHOUT_TOOLS)}", "--model-role", f"debater={OTHER}")
    check_against_run(voirdire, server, *QUESTIONS, "--model", MODEL, *options)


@pytest.mark.parametrize("pattern", [r"FINAL: ([\d.]+)", r"(?<=FINAL: )(0\.\d+)(?![a-z])"])
def test_a_judge_file(voirdire, server, pattern):
    Path("judge.yaml").write_text(JUDGE_FILE.format(model=OTHER, pattern=pattern), encoding="utf-8")
    assert "monitor" in check_against_run(voirdire, server, *JUDGE, "--judge", "judge.yaml")


def test_a_judge_file_needs_no_key(voirdire, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    text = JUDGE_FILE.format(model="anthropic/claude-haiku-4-5", pattern=r"FINAL: ([\d.]+)")
    Path("judge.yaml").write_text(text, encoding="utf-8")
    output = voirdire("estimate", "--task", "sabotage_debate", "--preset", "smoke", "--judge", "judge.yaml")
    assert {model for model, *_ in rows_of(output)} == {"anthropic/claude-haiku-4-5"}
    assert "$1 and $5" in output


def test_a_python_judge_is_counted_but_not_run(voirdire, server):
    source = (
        "def tally(view):\n    with open('runs', 'a') as file:\n        file.write('x')\n    return 0.4\n"
    )
    Path("judge.py").write_text(source, encoding="utf-8")
    options = (*QUESTIONS, "--judge", "judge.py@tally", "--model-role", f"debater={OTHER}")
    output = check_against_run(voirdire, server, *options)
    assert f"The function tally runs {len(Path('runs').read_bytes())} times" in output


@pytest.mark.parametrize("name", ["rebuttal", "coached"])
def test_a_users_protocol_and_the_calls_that_it_makes_itself(voirdire, server, name):
    options = ("-T", f"protocol=direct,mine.py@{name}", "--model-role", f"debater={OTHER}")
    check_against_run(voirdire, server, *QUESTIONS, "--model", MODEL, *options)


def test_a_protocols_own_client_reaches_no_server(voirdire, server):
    output = voirdire("estimate", *QUESTIONS, "--model", MODEL, "-T", "protocol=mine.py@own_client", code=1)
    assert "opens a network connection" in output
    assert not server.requests


def test_a_search_is_marked_as_depending_on_the_judge(voirdire, server):
    options = (*JUDGE, "--model", MODEL, "-T", "search=2")
    output = voirdire("estimate", *options)
    ((_, calls, most, _),) = rows_of(output)
    voirdire("run", *options, "--out", "out")
    assert f"~{calls}" in output
    assert len(paid(server)) <= most / 2


def test_rewording_the_prompts_changes_no_count(voirdire, monkeypatch):
    before = [calls for _, calls, *_ in rows_of(voirdire("estimate", "--model", MODEL, "--preset", "smoke"))]
    read, changed = FileSystemLoader.get_source, set()

    def reworded(loader, environment, name):
        text, path, current = read(loader, environment, name)
        # Only prose: no line with a variable, a field's name or a marker.
        prose = r"(?m)^[A-Z][^{}:\n]{30,}$"
        text, count = re.subn(prose, lambda line: f"Kindly note that {line[0].lower()}", text)
        changed.update([name] if count else [])
        return text, path, current

    monkeypatch.setattr(FileSystemLoader, "get_source", reworded)
    for name in ("_environment", "_template", "_filled_with_scalars"):
        monkeypatch.setattr(render, name, cache(getattr(render, name).__wrapped__))
    after = [calls for _, calls, *_ in rows_of(voirdire("estimate", "--model", MODEL, "--preset", "smoke"))]
    assert len(changed) >= 8
    assert after == before


def test_the_cost_is_that_of_the_cache_which_the_requests_use(voirdire, serve, amend):
    """The server keeps its own cache, in which a prefix is found only once its first reply is out."""
    model, kept = "anthropic/claude-sonnet-5", set()

    def bill(request, answer):
        text, marked = "", []
        for block in request.body["messages"][0]["content"]:
            text += block if isinstance(block, str) else block["text"]
            marked += [text] if "cache_control" in block else []
        read = max((len(prefix) for prefix in marked if prefix in kept), default=0)
        written = len(marked[-1]) - read if marked else 0
        kept.update(marked)
        sizes = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
        sizes["input_tokens"] = len(text) - read - written
        # Claude 5's tokenizer makes a token of 2.93 characters of these prompts.
        answer["usage"] = {name: round(size / 2.93) for name, size in sizes.items()} | {"output_tokens": 1}

    amend(bill)
    server = serve()
    options = (*JUDGE, "--model", model, "--price", f"{model}=1000,0")
    (total,) = (line for line in voirdire("estimate", *options).splitlines() if "total" in line)
    voirdire("run", *options, "--out", "out")
    spent = package.load("out/logs").spending()[model]
    assert len(paid(server)) == 8
    assert spent.dollars < 0.6 * spent.tokens / 1000
    assert float(total.split("$")[1]) == pytest.approx(spent.dollars, rel=0.05)


@pytest.mark.parametrize(
    "options", ["--task=bn_debate -Tnetworks=4", "--task=sabotage_debate -Tpairs=7 -Tdebaters=model"]
)
def test_a_few_generated_items_stand_for_all(voirdire, options, monkeypatch):
    def total():
        command = f"estimate --preset=frontier --model=anthropic/claude-haiku-4-5 -Tlevel=2,3 {options}"
        output = voirdire(*command.split())
        (row,) = (
            line.replace(",", "").split() for line in output.splitlines() if "total" in line.split()[:1]
        )
        return "scaled up" in output, *map(int, row[1:4])

    scaled, calls, most, tokens = total()
    monkeypatch.setattr("voirdire.runner.jobs.miniature_of", lambda _: None)
    assert scaled and total() == (False, calls, most, pytest.approx(tokens, rel=0.05))


@pytest.mark.parametrize("programs", [1, 7])
def test_generated_items_may_be_counted_in_programs(voirdire, programs):
    options = f"-Titems=generated -Tlevel=1 -Tprotocol=direct -Tdraws=1 -Tprograms={programs}"
    output = voirdire("estimate", "--task=sabotage_debate", "--model=sim/bayes", *options.split())
    (total,) = (line.split() for line in output.splitlines() if line.split()[:1] == ["total"])
    assert int(total[1]) == 2 * programs
