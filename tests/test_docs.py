import re
import shlex
from dataclasses import fields
from pathlib import Path

import pytest

from radioclf import Flag, Status
from radioclf.model.card import Card
from radioclf.schema import COMPARED, FINAL, FLUX_GIVEN, HOSTS, PHYSICAL, RANKS, TOTAL
from tests.helpers import COLUMNS
from tests.test_layout import LAYERS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_api_example_runs(cli, capsys):
    cli("demo")
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    exec(example, {})
    printed = capsys.readouterr().out
    assert printed.startswith("Compact")
    assert all(text in printed for text in ("\nFRI\n", "SIM10", "\n1.0\n", "12 sources"))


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


def test_the_readmes_example_shows_the_true_output(cli, data):
    shown = re.search(r"    \$ radioclf (.*?)\n\n", (ROOT / "README.md").read_text(), re.S)
    command, *lines = shown[1].splitlines()
    recorded = data / "recorded/skyview_first_3C194.fits"
    outcome = cli(*shlex.split(command), "--images", recorded, "--offline")
    assert list(map(str.strip, outcome.out.splitlines())) == list(map(str.strip, lines))


@pytest.mark.parametrize(
    ("page", "schema"),
    [
        ("results", COLUMNS | TOTAL | FLUX_GIVEN | PHYSICAL | RANKS),
        ("hosts", HOSTS),
        ("surveys", COMPARED),
        ("publishing", FINAL),
    ],
)
def test_the_list_of_columns_is_the_schemas(page, schema):
    table = (ROOT / f"docs/{page}.md").read_text().split("| Column |")[1].split("\n\n")[0]
    listed = re.findall(r"^\| `(\w+)` \| (\S*) ?\| (.*) \|$", table, re.M)
    assert listed == [(name, column.unit, column.meaning) for name, column in schema.items()]


def test_the_architecture_lists_the_parts_in_their_order_of_import():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.M)
    listed = [[f"radioclf.{name}" for name in re.findall(r"`(\w+)", row)] for row in rows]
    assert listed == [line.split() for line in LAYERS[: LAYERS.index("radioclf.cli") + 1]]


def test_every_field_of_a_card_is_explained():
    section = (ROOT / "docs/models.md").read_text().split("## The card")[1]
    assert [one.name for one in fields(Card) if f"`{one.name}`" not in section] == []


def test_every_column_status_and_flag_is_explained():
    page = (ROOT / "docs/results.md").read_text()
    assert [name for name in (*COLUMNS, *Status, *Flag) if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_to_sections_find_their_headings(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#([^)]+)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / (name or page.name)).read_text(), re.M)
        assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]


def test_a_stand_in_is_not_named_after_the_data_set_that_it_stands_for():
    rows = re.findall(
        r"^\| \w+ on (.*?ImageNet.*?) \|", (ROOT / "docs/fatehi.md").read_text(), re.M
    )
    assert rows == ["20 classes of Tiny ImageNet"] * 2
