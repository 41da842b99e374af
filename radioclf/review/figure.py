"""A gallery of sources for a paper."""

import math

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from radioclf import __version__
from radioclf.errors import RadioclfError
from radioclf.results.decisions import MODEL, UNSURE_MODEL
from radioclf.results.names import names_of
from radioclf.results.rows import NO_CLASS
from radioclf.results.truth import Truth
from radioclf.review.pictures import Curves, Picture
from radioclf.status import Flag, Status
from radioclf.system.output import Output
from radioclf.system.threads import batched
from radioclf.tables.write import as_typed

_COLUMNS, _ROWS = 4, 5
# Four panels fill the 180 mm of a journal's two columns.
_PANEL_INCHES = 1.77
_MARGIN = 0.015
_COLOURS = colormaps["gray_r"].with_extremes(bad="#dde6f0")
_MARKS = {"core": ("x", "#f0e442"), "host": ("o", "#cc79a7"), "host2": ("s", "#56b4e9")}
_PLATE = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1.2}


def write_figure(output: Output, truth: Truth, pictures: dict[int, Picture]) -> None:
    """A panel for each of `pictures`, in order, on as many pages as that takes."""
    rows = truth.rows
    if not pictures:
        raise RadioclfError(f"there is no picture to draw from {rows.name}")
    names, captions = names_of(rows), _captions(truth, list(pictures))
    with (
        # Journals refuse matplotlib's default of Type 3 fonts.
        rc_context({"pdf.fonttype": 42, "text.parse_math": False, "font.size": 7}),
        output.writing() as temporary,
        PdfPages(temporary, metadata={"Creator": f"radioclf {__version__}"}) as pdf,
    ):
        for page in batched(pictures, _COLUMNS * _ROWS):
            across, down = min(len(page), _COLUMNS), math.ceil(len(page) / _COLUMNS)
            figure = Figure(figsize=(across * _PANEL_INCHES, down * _PANEL_INCHES))
            for number, row in enumerate(page):
                corner = np.array([number % across, down - 1 - number // across]) + _MARGIN
                box = np.array([corner, [1 - 2 * _MARGIN] * 2]) / (across, down)
                axes = figure.add_axes(tuple(box.flat))
                _draw_source(axes, pictures[row], names[row], captions[row])
            pdf.savefig(figure, dpi=300)


def _captions(truth: Truth, shown: list[int]) -> dict[int, str]:
    rows, captions = truth.rows, {}
    final, by = map(rows.result_text, ("final_label", "decided_by"))
    for row in shown:
        if rows.labels[row] == NO_CLASS:
            captions[row] = str(rows.status[row])
        elif not rows.counted[row]:
            captions[row] = Flag.ARTEFACT
        else:
            captions[row] = f"{rows.classes[rows.labels[row]]} {rows.probabilities[row].max():.2f}"
            captions[row] += ", uncertain" * (rows.status[row] == Status.UNCERTAIN)
        exported = final[row] * (by[row] not in (MODEL, UNSURE_MODEL))
        if label := truth.by_source[row].label if row in truth.by_source else exported:
            captions[row] = f"{label} (model: {captions[row]})"
    return captions


def _draw_source(axes: Axes, picture: Picture, name: str, caption: str) -> None:
    frame = picture.frame
    reach = picture.reach
    east = picture.middle.real
    north = picture.middle.imag
    axes.imshow(
        picture.stretched(),
        cmap=_COLOURS,
        vmin=0,
        vmax=1,
        extent=(east + reach, east - reach, north - reach, north + reach),
        interpolation="bilinear",
    )
    _draw_curves(axes, picture.contours(), color="#0072b2", linewidth=0.25)
    _draw_curves(axes, picture.outline, color="#d55e00", linewidth=0.5)
    _draw_curves(axes, picture.ridge, color="#009e73", linewidth=0.5)
    axes.set(xlim=(frame, -frame), ylim=(-frame, frame), xticks=[], yticks=[])
    for text, height in ((as_typed(name), 0.97), (caption, 0.885)):
        # Smaller type, and never a name cut short.
        size = max(min(7, 185 / max(len(text), 1)), 2)
        axes.text(0.03, height, text, size=size, va="top", bbox=_PLATE, transform=axes.transAxes)

    length = max(step for step in (15, 30, 60, 120, 300) if step < 0.6 * frame)
    axes.plot((0.88 * frame, 0.88 * frame - length), [-0.9 * frame] * 2, "k", linewidth=1)
    label = f"{length}″" if length < 60 else f"{length // 60}′"
    axes.text(0.88 * frame - length / 2, -0.87 * frame, label, ha="center", va="bottom")
    major, minor, angle = picture.beam
    # The axes have east as x, so an angle from north through east is a clockwise one.
    beam = Ellipse((major / 2 - 0.92 * frame,) * 2, minor, major, angle=-angle, color="k", lw=0)
    axes.add_patch(beam)
    for mark, place in picture.marks.items():
        symbol, colour = _MARKS[mark]
        axes.plot(place.real, place.imag, symbol, color=colour, ms=4, mew=0.5, fillstyle="none")


def _draw_curves(axes: Axes, curves: Curves, color: str, linewidth: float) -> None:
    lines = [np.column_stack([curve.real, curve.imag]) for curve in curves]
    axes.add_collection(LineCollection(lines, colors=color, linewidths=linewidth))
