"""The standard figures of a final catalogue, each as wide as one or two columns of a journal."""

from collections.abc import Callable
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from radioclf import __version__
from radioclf.drawing.colours import CLASS_COLOURS
from radioclf.model.metrics import proportion
from radioclf.publishing.quantities import LOWER, UPPER, Quantity
from radioclf.publishing.standard import UNSURE, qualities
from radioclf.results.table import ResultTable
from radioclf.system.output import Output

Mask = NDArray[np.bool_]

_STYLE: Any = {
    # Journals refuse matplotlib's default of Type 3 fonts.
    "pdf.fonttype": 42,
    "font.size": 8,
    "lines.linewidth": 0.8,
    "errorbar.capsize": 1.5,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
}
_COLUMN_INCHES = 3.5
_MARKERS = "osD^vPX"
_GREY = "0.55"
_ARROW_INCHES = 0.09
_CROWD = 400
# More points than this would make a file that no viewer opens, so they become a bitmap.
_MOST_VECTOR_POINTS = 20_000
_MOST_BINS = 7
_ROWS_IN_A_BIN = 25
_SIZE_BINS = 20
_BEND_EDGES = np.arange(0, 181, 10)
_LABELS = {
    "total_flux_mjy": "Total flux density (mJy)",
    "power_w_hz": "Power at 1.4 GHz (W/Hz)",
    "size_kpc": "Projected size (kpc)",
    "las_arcsec": "Largest angular size (arcsec)",
}


class _Class(NamedTuple):
    name: str
    has: Mask
    colour: str
    marker: str


def write_figures(final: ResultTable, outputs: dict[str, Output]) -> list[Output]:
    """Write those that the rows have the values for, and remove an earlier export's others."""
    written = []
    with rc_context(_STYLE):
        for name, output in outputs.items():
            if figure := _FIGURES[name](final, _classes(final)):
                metadata = {"Creator": f"radioclf {__version__}", "CreationDate": None}
                with output.writing() as temporary:
                    figure.savefig(temporary, format="pdf", dpi=300, metadata=metadata)
                written.append(output)
            else:
                output.withdraw()
    return written


def _classes(final: ResultTable) -> list[_Class]:
    labels = np.array(final.text("final_label"), object)
    colours = dict(zip(final.classes, cycle(CLASS_COLOURS)))
    names = [*final.classes, *sorted(set(labels) - set(final.classes))]
    return [
        _Class(name, labels == name, colours.get(name, _GREY), marker)
        for name, marker in zip(names, cycle(_MARKERS))
        if name in labels
    ]


def _positive(final: ResultTable, column: str) -> Quantity:
    quantity = Quantity.of(final, column)
    return quantity._replace(values=np.where(quantity.values > 0, quantity.values, np.nan))


def _panels(count: int, height: float) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(count * _COLUMN_INCHES, height), layout="constrained")
    return figure, list(figure.subplots(1, count, squeeze=False).flat)


def _legend(figure: Figure, handles: list[Line2D]) -> None:
    columns = 3 if figure.get_figwidth() <= _COLUMN_INCHES else 6
    legend = figure.legend(
        handles=handles, loc="outside upper center", ncols=columns, columnspacing=1
    )
    for text in legend.get_texts():
        text.set_parse_math(False)


def _keys(classes: list[_Class], shown: Mask, has_marker: bool, line: str = "-") -> list[Line2D]:
    return [
        # Matplotlib hides a label that starts with an underscore.
        _key(f" {one.name} ({count:,})", one.colour, one.marker if has_marker else "", line)
        for one in classes
        if (count := np.count_nonzero(one.has & shown))
    ]


def _key(label: str, colour: str, marker: str, line: Any) -> Line2D:
    return Line2D([], [], color=colour, marker=marker, markersize=4, linestyle=line, label=label)


def _power_against_size(final: ResultTable, classes: list[_Class]) -> Figure | None:
    size = _positive(final, "size_kpc")
    power = _positive(final, "power_w_hz")
    shown = np.isfinite(size.values * power.values)
    if not shown.any():
        return None
    figure, (axes,) = _panels(1, 3.6)
    axes.set(xscale="log", yscale="log", xlabel=_LABELS["size_kpc"], ylabel=_LABELS["power_w_hz"])
    is_unsure = qualities(final) == UNSURE
    is_bitmap = shown.sum() > _MOST_VECTOR_POINTS
    area = 5 if shown.sum() > _CROWD else 14
    directions = (
        (power.signs == LOWER, 0, 1),
        (size.signs == LOWER, 1, 0),
        (size.signs == UPPER, -1, 0),
    )
    # The commonest class lies beneath the others.
    for one in sorted(classes, key=lambda one: -one.has.sum()):
        for is_hollow in (False, True):
            own = one.has & shown & (is_unsure == is_hollow)
            axes.scatter(
                size.values[own],
                power.values[own],
                area,
                marker=one.marker,
                facecolors="none" if is_hollow else one.colour,
                edgecolors=one.colour,
                linewidths=0.4,
                rasterized=is_bitmap,
            )
        for is_limit, across, up in directions:
            if (own := one.has & shown & is_limit).any():
                at = size.values[own], power.values[own]
                _arrows(axes, at, (across, up), one.colour).set_rasterized(is_bitmap)
    handles = _keys(classes, shown, has_marker=True, line="")
    if (is_unsure & shown).any():
        handles.append(_key(" Uncertain", "k", marker="o", line=""))
        handles[-1].set_fillstyle("none")
    _legend(figure, handles)
    return figure


def _arrows(
    axes: Axes, at: tuple[np.ndarray, np.ndarray], way: tuple[int, int], colour: str
) -> Artist:
    steps = (np.full(len(at[0]), step) for step in way)
    return axes.quiver(
        *at,
        *steps,
        color=colour,
        units="inches",
        scale=1 / _ARROW_INCHES,
        width=0.004,
        headwidth=7,
        headlength=7,
        headaxislength=6,
        alpha=0.7,
    )


def _fractions(final: ResultTable, classes: list[_Class]) -> Figure | None:
    """Each bin has about as many sources. A limit is counted at its value."""
    columns = {name: _positive(final, name).values for name in ("total_flux_mjy", "power_w_hz")}
    columns = {name: values for name, values in columns.items() if np.isfinite(values).any()}
    if not columns:
        return None
    figure, panels = _panels(len(columns), 2.9)
    for axes, (name, values) in zip(panels, columns.items(), strict=True):
        known = np.flatnonzero(np.isfinite(values))
        count = np.clip(len(known) // _ROWS_IN_A_BIN, 1, _MOST_BINS)
        edges = np.quantile(values[known], np.linspace(0, 1, count + 1)[1:-1])
        number = np.digitize(values[known], edges)
        bins = [known[number == one] for one in np.unique(number)]
        middles = np.array([np.median(values[rows]) for rows in bins])
        for one in classes:
            found = [proportion(one.has[rows]) for rows in bins]
            shares = np.array([each["share"] for each in found])
            low, high = np.transpose([each["interval"] for each in found])
            errors = np.maximum([shares - low, high - shares], 0)
            axes.errorbar(
                middles, shares, errors, color=one.colour, marker=one.marker, markersize=3
            )
        axes.set(xscale="log", ylim=(0, 1), xlabel=_LABELS[name], ylabel="Fraction (95% interval)")
    everything = np.ones(len(final), bool)
    _legend(figure, _keys(classes, everything, has_marker=True))
    return figure


def _sizes_and_bends(final: ResultTable, classes: list[_Class]) -> Figure | None:
    """Sizes are of the resolved sources, and in kpc if most of those have a redshift."""
    angular, physical = (_positive(final, name) for name in ("las_arcsec", "size_kpc"))
    is_physical = 2 * np.isfinite(physical.values).sum() > np.isfinite(angular.values).sum()
    size = physical if is_physical else angular
    shown = np.isfinite(size.values) & (size.signs != UPPER)
    if not shown.any():
        return None
    figure, (sizes, bends) = _panels(2, 2.9)
    low, high = size.values[shown].min(), size.values[shown].max()
    edges = np.geomspace(0.9 * low, 1.1 * high, _SIZE_BINS + 1)
    bend = final.result("bend_deg")
    for one in classes:
        for own, line in ((shown, "-"), (shown & (size.signs == LOWER), ":")):
            counts, _ = np.histogram(size.values[one.has & own], edges)
            sizes.stairs(counts, edges, color=one.colour, linestyle=line)
        counts, _ = np.histogram(bend[one.has & np.isfinite(bend)], _BEND_EDGES)
        bends.stairs(counts, _BEND_EDGES, color=one.colour)
    label = _LABELS["size_kpc" if is_physical else "las_arcsec"]
    sizes.set(xscale="log", xlabel=label, ylabel="Resolved sources")
    bends.set(xlim=(0, 180), xticks=_BEND_EDGES[::3], xlabel="Bend (deg)")
    bends.set_ylabel("Sources with a ridge line")
    for axes in (sizes, bends):
        axes.set_ylim(0, max(axes.get_ylim()[1], 1))
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    handles = _keys(classes, shown, has_marker=False)
    if (size.signs == LOWER).any():
        handles.append(_key(" Of which lower limits", "k", marker="", line=":"))
    _legend(figure, handles)
    return figure


_FIGURES: dict[str, Callable[[ResultTable, list[_Class]], Figure | None]] = {
    "power_size": _power_against_size,
    "fractions": _fractions,
    "sizes_bends": _sizes_and_bends,
}
