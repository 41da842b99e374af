"""A source's cutout beside its probabilities."""

import textwrap
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.colors import AsinhNorm
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.transforms import Affine2D

from radioclf.errors import UsageError
from radioclf.files import check_output, replacing
from radioclf.images.cutout import Cutout
from radioclf.result import Result, Status
from radioclf.survey import BEAM_ARCSEC, CLASSES


def check_plot_path(path: Path, inputs: list[Path]) -> None:
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise UsageError(
            f"cannot tell what kind of picture {path} should be: use .png, .pdf or .svg"
        )
    check_output(path, inputs)


def save_plot(panels: list[tuple[Result, Cutout]], threshold: float, path: Path) -> None:
    """Draw a row for each result. The format follows the suffix."""
    figure = Figure(figsize=(9.5, 4.6 * len(panels)), layout="constrained")
    rows = figure.subplots(len(panels), 2, squeeze=False, width_ratios=(5, 4))
    for (sky, bars), (result, cutout) in zip(rows, panels, strict=True):
        _draw_sky(sky, result, cutout)
        _draw_probabilities(bars, result, threshold)
    with replacing(path) as temporary:
        figure.savefig(temporary, format=path.suffix[1:].lower(), dpi=130)


def _draw_sky(axes: Axes, result: Result, cutout: Cutout) -> None:
    unit = cutout.mjy_per_unit or 1
    rms = cutout.rms * unit or 1
    peak = max(result.peak_mjy or float(np.nanmax(cutout.pixels)) * unit, 8 * rms)
    to_sky = np.eye(3)
    to_sky[:2, :2] = cutout.to_sky
    shift = Affine2D().translate(-cutout.centre.real, -cutout.centre.imag)
    image = axes.imshow(
        cutout.pixels * unit,
        cmap="magma",
        norm=AsinhNorm(4 * rms, -rms, peak),
        origin="lower",
        interpolation="nearest",
        transform=shift + Affine2D(to_sky) + axes.transData,
    )
    reach = min(max(60, 0.7 * (result.size_arcsec or 0) + (result.offset_arcsec or 0) + 15), 270)
    axes.set(xlim=(reach, -reach), ylim=(-reach, reach), facecolor="0.8")
    axes.set(xlabel="East (arcsec)", ylabel="North (arcsec)", title=str(result.position))
    axes.plot(0, 0, "+", color="cyan", markersize=9, markeredgewidth=0.9)
    axes.add_patch(Circle((0.9 * reach, -0.9 * reach), BEAM_ARCSEC / 2, color="white"))
    label = "mJy/beam" if cutout.mjy_per_unit else "pixel value"
    ticks = [
        0,
        *(tick for tick in np.outer(np.logspace(-6, 6, 13), (1, 3)).flat if 2 * rms < tick < peak),
    ]
    axes.figure.colorbar(image, ax=axes, label=label, shrink=0.8, ticks=ticks, format="%g")


def _draw_probabilities(axes: Axes, result: Result, threshold: float) -> None:
    axes.set_title(" · ".join(filter(None, (result.label, result.status))), fontweight="bold")
    note = textwrap.fill(result.message, 48)
    if not result.label:
        axes.text(0.5, 0.5, note, ha="center", va="center", parse_math=False)
        axes.set_axis_off()
        return
    chosen = "tab:blue" if result.status is Status.OK else "tab:orange"
    colours = [chosen if name == result.label else "0.75" for name in CLASSES]
    bars = axes.barh(CLASSES, [result.probabilities[name] for name in CLASSES], 0.6, color=colours)
    axes.bar_label(bars, fmt="%.2f", padding=3)
    axes.axvline(threshold, color="0.4", linestyle=":", zorder=0)
    axes.set(xlim=(0, 1.12), xticks=np.linspace(0, 1, 6), ylim=(3.6, -0.6))
    axes.set_xlabel(f"Probability (dotted: the threshold)\n{note}".strip(), parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
