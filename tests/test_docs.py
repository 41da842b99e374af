import re
import shlex
from pathlib import Path

import pytest

from radioclf import Flag, Status
from tests.helpers import COLUMNS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_api_example_runs(cli, capsys):
    cli("demo")
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    exec(example, {})
    printed = capsys.readouterr().out
    assert printed.startswith("Compact")
    assert all(text in printed for text in ("\nFRI\n", "SIM10", "\n1.0\n"))


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```sh" in p.read_text()], ids=lambda p: p.name
)
def test_the_offline_examples_run(cli, page):
    cli("demo")
    for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL):
        for line in block.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            outcome = cli(*arguments)
            assert (program, outcome.code) == ("radioclf", 0), outcome.err


def test_the_example_architecture_builds(monkeypatch):
    from training.networks import architectures

    monkeypatch.setattr(architectures, "ARCHITECTURES", {})
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/reproducing.md").read_text(), re.S
    )
    exec(example, dict(vars(architectures)))
    assert architectures.ARCHITECTURES["TNY"].build(96).output_shape == (None, 4)


def test_every_column_status_and_flag_is_explained():
    page = (ROOT / "docs/results.md").read_text()
    assert [name for name in (*COLUMNS, *Status, *Flag) if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_a_stand_in_is_not_named_after_the_data_set_that_it_stands_for():
    rows = re.findall(
        r"^\| \w+ on (.*?ImageNet.*?) \|", (ROOT / "docs/fatehi.md").read_text(), re.M
    )
    assert rows == ["20 classes of Tiny ImageNet"] * 2
