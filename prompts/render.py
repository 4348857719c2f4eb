"""Fill the prompt templates. Values are inserted as text and never evaluated."""

from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from voirdire.bench.identity import digest

if TYPE_CHECKING:
    from jinja2 import Environment, Template

TEMPLATES = Path(__file__).parent / "templates"


def render(template: str, /, **values: object) -> str:
    """Fill `templates/<template>.jinja`."""
    if all(isinstance(value, str | int) for value in values.values()):
        return _filled_with_scalars(template, **values)
    return _filled(template, **values)


def _filled(template: str, /, **values: object) -> str:
    return _template(template).render(values).strip()


# Instructions and questions are the same in most calls.
_filled_with_scalars = lru_cache(maxsize=512, typed=True)(_filled)


def barred(text: str) -> str:
    """Put a bar before every line, so that outside text cannot pose as a line of the prompt itself."""
    return "\n".join(f"| {line}" for line in text.splitlines() or [""])


def templates_digest(*folders: str) -> str:
    """Changes when any word in these template folders, or in the shared one, does."""
    paths = [path for folder in ("shared", *folders) for path in sorted((TEMPLATES / folder).glob("*.*"))]
    return digest([path.read_text(encoding="utf-8") for path in paths])


@cache
def _template(name: str) -> "Template":
    template = _environment().get_template(f"{name}.jinja")
    # Jinja copies these for every filling, which is slow from its own chain of mappings.
    template.globals = dict(template.globals)
    return template


@cache
def _environment() -> "Environment":
    # Imported here because every Inspect command loads this package, whatever task it runs.
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["barred"] = barred
    environment.filters["sentence"] = lambda text: text[:1].upper() + text[1:]
    return environment
