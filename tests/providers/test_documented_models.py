"""Every hosted model that users are told to try is one that Inspect knows, and is still served."""

import re
from datetime import date
from functools import cache
from importlib.resources import files
from pathlib import Path

import pytest
import yaml

from voirdire.analysis.prices import prices_of

ROOT = Path(__file__).parents[2]
DATA_FILES = {"openai": "openai", "anthropic": "anthropic", "google": "gdm", "grok": "grok"}
DATA_FILES |= {"mistral": "mistral", "deepseek": "deepseek"}
SUFFIXES = (".md", ".py", ".yaml", ".yml")
HOSTED = re.compile(rf"(?<![\w/.-])(?:{'|'.join(DATA_FILES)})/[a-z][\w.-]*\w")
# Inspect gives the end of a model only in a comment above its entry.
ENTRY = re.compile(r"((?:^ *#.*\n)+) *([\w.-]+):", re.MULTILINE)
ENDS = re.compile(r"(?:retire[sd]|shuts? down)\b.*?(\d{4}-\d\d-\d\d)", re.IGNORECASE | re.DOTALL)


@cache
def last_days(provider):
    """Each of the provider's models and snapshots, with the day on which it ends."""
    text = (files("inspect_ai.model._model_data") / f"{DATA_FILES[provider]}.yml").read_text(encoding="utf-8")
    found = {name: ENDS.search(comment) for comment, name in ENTRY.findall(text)}
    ends = {name: date.fromisoformat(match[1]) for name, match in found.items() if match}
    days = {}
    for organization in yaml.safe_load(text).values():
        for name, model in organization["models"].items():
            for alias in (name, *model.get("versions", ()), *model.get("aliases", ())):
                days[alias] = ends.get(alias) or ends.get(name, date.max)
    return days


def fault(model, today):
    provider, name = model.split("/")
    if name not in last_days(provider):
        return "unknown to Inspect"
    return f"shut down on {last_days(provider)[name]}" if last_days(provider)[name] <= today else None


def named_models():
    pages = [ROOT / "README.md", *(path for path in (ROOT / "docs").rglob("*") if path.suffix in SUFFIXES)]
    sources = [path for folder in ("cli", "runner") for path in (ROOT / "src/voirdire" / folder).glob("*.py")]
    texts = {path: path.read_text(encoding="utf-8") for path in (*pages, *sources)}
    return {(str(path.relative_to(ROOT)), model) for path in texts for model in HOSTED.findall(texts[path])}


def test_documented_models_are_current_and_priced():
    named = named_models()
    assert any(page == "README.md" for page, _ in named)
    assert not {(page, model, why) for page, model in named if (why := fault(model, date.today()))}
    models = {model for _, model in named}
    assert prices_of(models).keys() == models


@pytest.mark.parametrize(
    ("model", "today", "expected"),
    [
        ("openai/gpt-5-mini", date(2026, 12, 10), None),
        ("openai/gpt-5-mini", date(2026, 12, 11), "shut down on 2026-12-11"),
        ("openai/gpt-5-2025-08-07", date(2027, 1, 1), "shut down on 2026-12-11"),
        ("anthropic/claude-opus-4-1", date(2027, 1, 1), "shut down on 2026-08-05"),
        ("openai/gpt-5-tiny", date(2026, 1, 1), "unknown to Inspect"),
    ],
)
def test_the_check_finds_a_retired_or_unknown_model(model, today, expected):
    assert fault(model, today) == expected
