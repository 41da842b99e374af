"""A gallery of sources for a paper."""

import math

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from radioclf import __version__
from radioclf.drawing.panel import PRINT, draw_source
from radioclf.drawing.picture import Picture
from radioclf.errors import RadioclfError
from radioclf.results.names import names_of
from radioclf.results.table import NO_CLASS
from radioclf.results.truth import Truth
from radioclf.status import Flag, Status
from radioclf.system.output import Output
from radioclf.system.threads import batched

_COLUMNS = 4
_ROWS = 5
# Four panels fill the 180 mm of a journal's two columns.
_PANEL_INCHES = 1.77
_MARGIN = 0.015
_PLATE = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1.2}


def write_figure(output: Output, truth: Truth, pictures: dict[int, Picture]) -> None:
    """A panel for each of `pictures`, in order, on as many pages as that takes."""
    rows = truth.rows
    if not pictures:
        raise RadioclfError(f"there is no picture to draw from {rows.name}")
    names = names_of(rows)
    with (
        # Journals refuse matplotlib's default of Type 3 fonts.
        rc_context({"pdf.fonttype": 42, "text.parse_math": False, "font.size": 7}),
        output.writing() as temporary,
        PdfPages(temporary, metadata={"Creator": f"radioclf {__version__}"}) as pdf,
    ):
        for page in batched(pictures, _COLUMNS * _ROWS):
            across = min(len(page), _COLUMNS)
            down = math.ceil(len(page) / _COLUMNS)
            figure = Figure(figsize=(across * _PANEL_INCHES, down * _PANEL_INCHES))
            for number, row in enumerate(page):
                corner = np.array([number % across, down - 1 - number // across]) + _MARGIN
                box = np.array([corner, [1 - 2 * _MARGIN] * 2]) / (across, down)
                axes = figure.add_axes(tuple(box.flat))
                _draw_panel(axes, pictures[row], names[row], _caption(truth, row))
            pdf.savefig(figure, dpi=300)


def _caption(truth: Truth, row: int) -> str:
    rows = truth.rows
    if rows.labels[row] == NO_CLASS:
        caption = str(rows.status[row])
    elif not rows.counted[row]:
        caption = Flag.ARTEFACT
    else:
        caption = f"{rows.classes[rows.labels[row]]} {rows.probabilities[row].max():.2f}"
        if rows.status[row] == Status.UNCERTAIN:
            caption += ", uncertain"
    decision = truth.by_source.get(row)
    return f"{decision.label} (model: {caption})" if decision else caption


def _draw_panel(axes: Axes, picture: Picture, name: str, caption: str) -> None:
    frame = picture.frame
    length = max(step for step in (15, 30, 60, 120, 300) if step < 0.6 * frame)
    axes.plot((0.88 * frame, 0.88 * frame - length), [-0.9 * frame] * 2, "k", linewidth=1)
    draw_source(axes, picture, PRINT).set_interpolation("bilinear")
    axes.set(xticks=[], yticks=[])
    for text, height in ((name, 0.97), (caption, 0.885)):
        # Smaller type, and never a name cut short.
        size = max(min(7, 185 / max(len(text), 1)), 2)
        axes.text(0.03, height, text, size=size, va="top", bbox=_PLATE, transform=axes.transAxes)
    label = f"{length}″" if length < 60 else f"{length // 60}′"
    axes.text(0.88 * frame - length / 2, -0.87 * frame, label, ha="center", va="bottom")
