"""A source's cutout beside its probabilities, and what other figures share with it."""

import io
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.colors import AsinhNorm, CenteredNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Ellipse
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray
from scipy import ndimage

from radioclf.errors import RadioclfError, Unclassifiable, UsageError
from radioclf.images.cutout import Cutout
from radioclf.images.noise import noise_rms
from radioclf.model.explain import explain
from radioclf.pipeline import Pipeline
from radioclf.result import Result
from radioclf.sky.beam import FWHM_PER_SIGMA
from radioclf.sky.positions import Position
from radioclf.sources.outline import outline, ridge
from radioclf.sources.smoothing import SMOOTHED_BEAMS
from radioclf.status import Status
from radioclf.system.output import Output
from radioclf.target import Target

_CLIP_SIGMA = 5


class Panel(NamedTuple):
    """The curves are in arcseconds from the cutout's position. `importance` is from `explain`."""

    result: Result
    cutout: Cutout
    outline: list[NDArray[np.complex128]]
    ridge: list[NDArray[np.complex128]]
    importance: NDArray[np.float64] | None

    @classmethod
    def of(cls, pipeline: Pipeline, target: Target, result: Result, with_map: bool) -> Self:
        try:
            cutout = pipeline.lookup.cutout(target)
            source = pipeline.lookup.source(target)
        except Unclassifiable as problem:
            raise RadioclfError(f"there is no image to plot: {problem}") from problem
        importance = explain(pipeline.model, cutout) if with_map and source.size else None
        curves = outline(source, cutout.position), ridge(source, cutout.position)
        return cls(result, cutout, *curves, importance)


class _NotebookFigure(Figure):
    """A notebook shows a plain figure only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        self.savefig(stream := io.BytesIO(), format="png")
        return stream.getvalue()


def plot_output(path: Path, overwrite: bool, inputs: list[Path]) -> Output:
    """Check that a figure may be written to a path, and that its suffix names a format."""
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise UsageError(
            f"cannot tell what kind of picture {path} should be: use .png, .pdf or .svg"
        )
    return Output(path, overwrite, inputs)


def figure_of(
    pipeline: Pipeline, target: Target, result: Result, with_map: bool, into: Axes | None = None
) -> Figure:
    """Draw a result, with a second row for the RA read as hours if that found a source."""
    shown = [(target, result)] if result.image_source else []
    if other := result.hours_reading:
        shown.append((Target(other.position), other))
    if not shown:
        raise RadioclfError(f"there is no image to plot: {result.message}")
    panels = [Panel.of(pipeline, *one, with_map) for one in shown]
    if into:
        (_draw_importance if with_map else _draw_source)(into, panels[0])
        return into.figure  # type: ignore[return-value]
    widths = (5, 5, *[5] * any(panel.importance is not None for panel in panels), 4)
    figure = _NotebookFigure(figsize=(1.05 * sum(widths), 4.6 * len(panels)), layout="constrained")
    rows = figure.subplots(len(panels), len(widths), squeeze=False, width_ratios=widths)
    for (sky, smooth, *middle, bars), panel in zip(rows, panels, strict=True):
        _draw_source(sky, panel)
        _draw_smoothed(smooth, panel)
        for axes in middle:
            _draw_importance(axes, panel)
        _draw_probabilities(bars, panel.result)
    return figure


def save_figure(figure: Figure, output: Output) -> None:
    """The format follows the suffix."""
    with output.writing() as temporary:
        figure.savefig(temporary, format=output.path.suffix[1:].lower(), dpi=130)


def draw_confusion(axes: Axes, counts: NDArray, classes: Sequence[str]) -> None:
    """Each cell's share of its true class, over its count."""
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        text, colour = f"{share:.1%}\n{counts[row, column]:,.0f}", "w" if share > 0.55 else "k"
        axes.text(column, row, text, color=colour, ha="center", va="center")
    axes.set_xticks(range(len(classes)), classes, parse_math=False)
    axes.set_yticks(range(len(classes)), classes, parse_math=False)
    axes.set(xlabel="Predicted", ylabel="Labelled")


def _draw_map(
    axes: Axes, result: Result, cutout: Cutout, values: NDArray, colours: str, norm: Normalize
) -> AxesImage:
    to_sky = np.eye(3)
    to_sky[:2, :2] = cutout.to_sky
    shift = Affine2D().translate(-cutout.centre.real, -cutout.centre.imag)
    image = axes.imshow(
        values,
        cmap=colours,
        norm=norm,
        origin="lower",
        interpolation="nearest",
        transform=shift + Affine2D(to_sky) + axes.transData,
    )
    scale = cutout.survey.coarseness
    reach = np.clip(
        0.7 * (result.size_arcsec or 0) + (result.offset_arcsec or 0) + 15 * scale,
        60 * scale,
        270 * scale,
    )
    axes.set(xlim=(reach, -reach), ylim=(-reach, reach), facecolor="0.8")
    axes.set(xlabel="East (arcsec)", ylabel="North (arcsec)")
    axes.plot(0, 0, "+", color="cyan", markersize=9, markeredgewidth=0.9)
    major, minor, pa_deg = cutout.beam
    axes.add_patch(Ellipse((0.9 * reach, -0.9 * reach), minor, major, angle=-pa_deg, color="white"))
    return image


def _draw_importance(axes: Axes, panel: Panel) -> None:
    if panel.importance is None:
        axes.set_axis_off()
        return
    # A floor on the scale keeps changes too small to matter from looking decisive.
    norm = CenteredNorm(halfrange=max(np.nanmax(abs(panel.importance)), 0.02))
    image = _draw_map(axes, panel.result, panel.cutout, panel.importance, "RdBu_r", norm)
    axes.set_title(f"For {panel.result.label} (red) and against (blue)", parse_math=False)
    axes.figure.colorbar(image, ax=axes, label="Fall in probability when hidden", shrink=0.8)


def _draw_source(axes: Axes, panel: Panel) -> None:
    """The circle holds the host 68% of the time."""
    result, cutout = panel.result, panel.cutout
    _draw_sky(axes, result, cutout)
    _draw_outline(axes, panel)
    for path in panel.ridge:
        axes.plot(path.real, path.imag, color="deepskyblue", linewidth=1)
    if result.core_ra_deg is not None:
        core = cutout.pixel_of(Position(result.core_ra_deg, result.core_dec_deg))
        at, width = cutout.east_north(core - cutout.centre), 2 * result.core_err_arcsec
        axes.add_patch(Ellipse((at.real, at.imag), width, width, fill=False, color="lime"))


def _draw_outline(axes: Axes, panel: Panel) -> None:
    for path in panel.outline:
        axes.plot(path.real, path.imag, color="white", linewidth=0.7)


def _draw_sky(axes: Axes, result: Result, cutout: Cutout) -> None:
    unit = cutout.mjy_per_unit or 1
    rms = cutout.rms * unit or 1
    peak = max(result.peak_mjy or float(np.nanmax(cutout.pixels)) * unit, 8 * rms)
    norm = AsinhNorm(4 * rms, -rms, peak)
    image = _draw_map(axes, result, cutout, cutout.pixels * unit, "magma", norm)
    axes.set_title(str(result.position or ""))
    label = "mJy/beam" if cutout.mjy_per_unit else "pixel value"
    ticks = [
        0,
        *(tick for tick in np.outer(np.logspace(-6, 6, 13), (1, 3)).flat if 2 * rms < tick < peak),
    ]
    axes.figure.colorbar(image, ax=axes, label=label, shrink=0.8, ticks=ticks, format="%g")


def _draw_smoothed(axes: Axes, panel: Panel) -> None:
    """Clipped first, so that a bright core does not drown the lobes round it."""
    cutout, survey = panel.cutout, panel.cutout.survey
    width = SMOOTHED_BEAMS * survey.beam_arcsec
    sigma = np.sqrt(width**2 - survey.beam_arcsec**2) / FWHM_PER_SIGMA / survey.pixel_arcsec
    clipped = np.nan_to_num(cutout.pixels / (cutout.rms or 1)).clip(-_CLIP_SIGMA, _CLIP_SIGMA)
    pixels = np.where(np.isnan(cutout.pixels), np.nan, ndimage.gaussian_filter(clipped, sigma))
    image = _draw_map(
        axes, panel.result, cutout, pixels / (noise_rms(pixels) or 1), "magma", Normalize(-2, 8)
    )
    _draw_outline(axes, panel)
    axes.set_title(f'Clipped at {_CLIP_SIGMA} sigma, smoothed to {width:.0f}"')
    axes.figure.colorbar(image, ax=axes, label="Sigma", shrink=0.8)


def _draw_probabilities(axes: Axes, result: Result) -> None:
    axes.set_title(
        " · ".join(filter(None, (result.label, result.status))), fontweight="bold", parse_math=False
    )
    note = "\n".join(
        filter(None, (textwrap.fill(text, 48) for text in (result.facts, result.message)))
    )
    if not result.label:
        axes.text(0.5, 0.5, note, ha="center", va="center", parse_math=False)
        axes.set_axis_off()
        return
    chosen = "tab:blue" if result.status is Status.OK else "tab:orange"
    colours = [chosen if name == result.label else "0.75" for name in result.classes]
    places = range(len(result.classes))
    bars = axes.barh(places, list(result.probabilities.values()), 0.6, color=colours)
    axes.set_yticks(places, result.classes, parse_math=False)
    axes.bar_label(bars, fmt="%.2f", padding=3)
    axes.axvline(result.threshold, color="0.4", linestyle=":", zorder=0)
    axes.set(xlim=(0, 1.12), xticks=np.linspace(0, 1, 6), ylim=(len(places) - 0.4, -0.6))
    axes.set_xlabel(f"Probability (dotted: the threshold)\n{note}".strip(), parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
