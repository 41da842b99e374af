"""Imports run one way."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# Each may import only from earlier lines, and from itself.
LAYERS = [
    "radioclf.sky",
    "radioclf.status radioclf.machine radioclf.threads",
    "radioclf.errors radioclf.decision",
    "radioclf.files radioclf.result radioclf.settings",
    "radioclf.output",
    "radioclf.images",
    "radioclf.remote radioclf.simulation radioclf.target",
    "radioclf.sources",
    "radioclf.model radioclf.tables",
    "radioclf.pipeline",
    "radioclf.runs",
    "radioclf.review",
    "radioclf.classifier",
    "radioclf.benchmark radioclf.learning",
    "radioclf.cli",
    "radioclf.__main__ catalogs",
    "export",
    "training",
    "benchmarks",
    "tests",
]
LEVEL = {part: level for level, line in enumerate(LAYERS) for part in line.split()}
PACKAGES = {part.split(".")[0] for part in LEVEL}
# The package's own file only lists the API, and loads it on first use.
MODULES = sorted(
    {path for package in PACKAGES for path in (ROOT / package).rglob("*.py")}
    - {ROOT / "radioclf/__init__.py"}
)


def part_of(name):
    words = name.split(".")
    return ".".join(words[:2]) if words[0] == "radioclf" else words[0]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("package", sorted(PACKAGES))
def test_nothing_imports_from_its_own_layer_or_a_later_one(package):
    wrong = []
    for path in (path for path in MODULES if path.is_relative_to(ROOT / package)):
        own = part_of(".".join(path.relative_to(ROOT).with_suffix("").parts))
        others = {part_of(name) for name in imports(path)} - {own}
        wrong += [(path.name, other) for other in others if LEVEL.get(other, -1) >= LEVEL[own]]
    assert wrong == []


def test_the_runtime_has_few_loose_modules():
    assert len(list(ROOT.glob("radioclf/[!_]*.py"))) <= 13
