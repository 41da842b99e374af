import re
from pathlib import Path

import pytest

from radioclf import Flag, Status
from radioclf.result import COLUMNS

ROOT = Path(__file__).parents[1]


def test_the_api_example_runs(cli, capsys):
    cli("demo")
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    exec(example, {})
    printed = capsys.readouterr().out
    assert printed.startswith("Compact")
    assert "SIM10" in printed


def test_every_column_status_and_flag_is_explained():
    page = (ROOT / "docs/results.md").read_text()
    assert [name for name in (*COLUMNS, *Status, *Flag) if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
