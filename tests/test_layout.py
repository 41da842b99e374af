"""Imports run one way."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# Each may import only from earlier lines, and from itself.
LAYERS = [
    "radioclf.sky radioclf.status radioclf.schema",
    "radioclf.errors radioclf.source_table radioclf.totals",
    "radioclf.system radioclf.result radioclf.settings radioclf.identity",
    "radioclf.images",
    "radioclf.remote radioclf.simulation",
    "radioclf.target",
    "radioclf.sources",
    "radioclf.model radioclf.tables radioclf.fluxes",
    "radioclf.pipeline",
    "radioclf.results",
    "radioclf.runs",
    "radioclf.drawing radioclf.counterparts",
    "radioclf.classifier",
    "radioclf.benchmark radioclf.learning radioclf.publishing",
    "radioclf.review",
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


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts)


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
        own = part_of(name_of(path))
        others = {part_of(name) for name in imports(path)} - {own}
        wrong += [(path.name, other) for other in others if LEVEL.get(other, -1) >= LEVEL[own]]
    assert wrong == []


def test_only_the_commands_import_the_review():
    """Others may call what the API offers of it, such as ``radioclf.evaluate``."""
    importers = {
        part_of(name_of(path))
        for path in MODULES
        if "radioclf.review" in map(part_of, imports(path))
    }
    assert importers == {"radioclf.review", "radioclf.cli", "tests"}


def test_the_runtime_has_few_loose_modules():
    assert len(list(ROOT.glob("radioclf/[!_]*.py"))) <= 12


def test_no_modules_of_the_runtime_import_each_other_in_a_circle():
    modules = {name_of(path): path for path in MODULES}
    needs = {
        name: {part for one in imports(path) for part in (one, one.rpartition(".")[0])}
        for name, path in modules.items()
        if name.startswith("radioclf.")
    }
    assert "radioclf.classifier" in TopologicalSorter(needs).static_order()


def test_no_two_classes_of_the_runtime_share_a_name():
    frozen = ROOT / "radioclf/model/legacy"
    trees = (
        ast.parse(path.read_text("utf-8"))
        for path in MODULES
        if path.is_relative_to(ROOT / "radioclf") and not path.is_relative_to(frozen)
    )
    names = Counter(
        node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []
