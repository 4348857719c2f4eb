"""pyproject.toml says all that an install needs."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
FOLDERS = SETTINGS["tool"]["setuptools"]["package-dir"]


def normalised(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imports():
    """Each file of the packages, with each module or name that it imports, in full."""
    for package in SETTINGS["tool"]["setuptools"]["packages"]:
        for path in ROOT.joinpath(FOLDERS["voirdire"], *package.split(".")[1:]).glob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from ((path.name, alias.name) for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    yield from ((path.name, f"{node.module}.{alias.name}") for alias in node.names)


def test_imports_are_declared_and_private_names_stay_in_one_file():
    found = set(imports())
    declared = set(map(normalised, SETTINGS["project"]["dependencies"]))
    outside = {name.partition(".")[0] for _, name in found} - {"voirdire", *sys.stdlib_module_names}
    providers = packages_distributions()
    assert "numpy" in outside
    assert not {module for module in outside if declared.isdisjoint(map(normalised, providers[module]))}
    private = {file for file, name in found if name.startswith("inspect_ai") and "._" in name}
    assert private == {"inspect_internals.py"}
