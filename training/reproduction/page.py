"""A reproduction's report: one page, in which every table and figure says how it was made."""

import base64
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from export.checkpoint import Record, write_json
from radioclf.system.files import replacing

REPORT_FILE = "report.html"
RESULTS_FILE = "results.json"


@dataclass(frozen=True)
class Beside:
    """A table's cell, with our figure over the paper's."""

    ours: str
    theirs: str


@dataclass
class Page:
    """`departures` from the paper each have a short name, and a sentence."""

    title: str
    profile: str
    departures: dict[str, str]
    folder: Path
    blocks: list[dict[str, Any]] = field(default_factory=list)

    @property
    def stamp(self) -> str:
        departures = "; ".join(self.departures) or "none"
        return f"Profile: {self.profile}. Departures from the paper: {departures}."

    def heading(self, text: str) -> None:
        self.blocks.append({"heading": text})

    def text(self, text: str) -> None:
        self.blocks.append({"text": text})

    def table(self, caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self.blocks.append({"caption": caption, "header": header, "rows": list(rows)})

    def figure(self, name: str, caption: str, figure: Figure) -> None:
        """It is saved as figures/`name`.png too, so the stamp is drawn into it."""
        stamp = textwrap.fill(self.stamp, int(15 * figure.get_figwidth()))
        figure.supxlabel(stamp, fontsize=8, color="0.35")
        path = self.folder / "figures" / f"{name}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, dpi=110)
        self.blocks.append(
            {"caption": caption, "png": base64.b64encode(path.read_bytes()).decode()}
        )

    def write(self) -> None:
        templates = jinja2.FileSystemLoader(Path(__file__).parent)
        template = jinja2.Environment(loader=templates, autoescape=True).get_template("page.html")
        with replacing(self.folder / REPORT_FILE) as temporary:
            temporary.write_text(template.render(page=self), "utf-8")


def write_results(
    results: Record, folder: Path, write_report: Callable[[Record, Path], None]
) -> None:
    """The numbers first, so that a fault in a figure cannot lose them."""
    write_json(folder / RESULTS_FILE, results)
    write_report(results, folder)
    print(f"Wrote {folder / RESULTS_FILE} and {folder / REPORT_FILE}")


def new_figure(width: float = 8.5, height: float = 4.6) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")
