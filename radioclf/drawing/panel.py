"""Drawing a picture into matplotlib's axes, in arcseconds east and north of its position."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import AsinhNorm, Colormap, Normalize
from matplotlib.image import AxesImage
from matplotlib.patches import Ellipse
from numpy.typing import NDArray

from radioclf.drawing.picture import LEAST_PEAK_SIGMA, LINEAR_SIGMA, Curves, Picture

_SYMBOLS = {"core": "x", "host": "o", "host2": "s"}


class Style(NamedTuple):
    """The colour of each thing that is drawn. One that has none is left out."""

    sky: Colormap
    beam: str
    outline: str
    ridge: str
    contours: str
    nvss: str
    marks: Mapping[str, str]
    line_width: float


SCREEN = Style(
    sky=colormaps["magma"].with_extremes(bad="0.8"),
    beam="white",
    outline="white",
    ridge="deepskyblue",
    contours="",
    nvss="#7fffd4",
    marks={"core": "lime"},
    line_width=0.8,
)
PRINT = Style(
    sky=colormaps["gray_r"].with_extremes(bad="#dde6f0"),
    beam="black",
    outline="#d55e00",
    ridge="#009e73",
    contours="#0072b2",
    nvss="0.4",
    marks={"core": "#f0e442", "host": "#cc79a7", "host2": "#56b4e9"},
    line_width=0.5,
)


def draw_source(axes: Axes, picture: Picture, style: Style, noise: float = 1) -> AxesImage:
    """Draw the sky in units of which its `noise` is one sigma, with what was measured on it."""
    norm = AsinhNorm(LINEAR_SIGMA * noise, -noise, max(picture.peak, LEAST_PEAK_SIGMA) * noise)
    image = draw_map(axes, picture, picture.sigmas * noise, style.sky, norm, style)
    if style.contours:
        draw_curves(axes, picture.contours(), style.contours, style.line_width / 2)
    draw_curves(axes, picture.nvss, style.nvss, style.line_width / 2)
    draw_curves(axes, picture.outline, style.outline, style.line_width)
    draw_curves(axes, picture.ridge, style.ridge, style.line_width)
    for mark in picture.marks.keys() & style.marks.keys():
        place = picture.marks[mark]
        axes.plot(
            place.real,
            place.imag,
            _SYMBOLS[mark],
            color=style.marks[mark],
            markersize=8 * style.line_width,
            markeredgewidth=style.line_width,
            fillstyle="none",
        )
    return image


def draw_map(
    axes: Axes,
    picture: Picture,
    values: NDArray,
    colours: Colormap | str,
    norm: Normalize,
    style: Style,
) -> AxesImage:
    """Draw values on the picture's pixels, with its beam."""
    east = picture.middle.real
    north = picture.middle.imag
    reach = picture.reach
    extent = east + reach, east - reach, north - reach, north + reach
    image = axes.imshow(values, cmap=colours, norm=norm, extent=extent, interpolation="nearest")
    frame = picture.frame
    axes.set(xlim=(frame, -frame), ylim=(-frame, frame))
    major, minor, pa_deg = picture.beam
    corner = major / 2 - 0.92 * frame
    # The axes have east as x, so an angle from north through east is a clockwise one.
    axes.add_patch(Ellipse((corner, corner), minor, major, angle=-pa_deg, color=style.beam, lw=0))
    return image


def draw_curves(axes: Axes, curves: Curves, colour: str, width: float) -> None:
    lines = [np.column_stack([curve.real, curve.imag]) for curve in curves]
    axes.add_collection(LineCollection(lines, colors=colour, linewidths=width), autolim=False)
