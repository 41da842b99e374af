"""A source's cutout beside its probabilities, and what other figures share with it."""

import io
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.colors import CenteredNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from numpy.typing import NDArray
from scipy import ndimage

from radioclf.drawing.nvss import with_nvss
from radioclf.drawing.panel import SCREEN, draw_curves, draw_map, draw_source
from radioclf.drawing.picture import Picture, Subject, north_up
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
_LEAST_FRAME_ARCSEC = 60
_MAP_INCHES = 5
_BARS_INCHES = 4


class Shown(NamedTuple):
    """One result, with its pixels. `importance` is from `explain`, on the cutout's pixels."""

    result: Result
    cutout: Cutout
    picture: Picture
    importance: NDArray[np.float64] | None

    @classmethod
    def of(cls, pipeline: Pipeline, target: Target, result: Result, with_map: bool) -> Self:
        try:
            cutout = pipeline.lookup.cutout(target)
            source = pipeline.lookup.source(target)
        except Unclassifiable as problem:
            raise RadioclfError(f"there is no image to plot: {problem}") from problem
        marks = {}
        if result.core_ra_deg is not None:
            core = cutout.pixel_of(Position(result.core_ra_deg, result.core_dec_deg))
            marks["core"] = cutout.east_north(core - cutout.centre)
        subject = Subject(
            size_arcsec=result.size_arcsec or np.nan,
            offset_arcsec=result.offset_arcsec or 0,
            peak_mjy=result.peak_mjy or np.nan,
            outline=outline(source, cutout.position),
            ridge=ridge(source, cutout.position),
            marks=marks,
        )
        picture = Picture.of(cutout, cutout.centre, cutout.rms or 1, subject, is_wide=True)
        if pipeline.nvss and result.centre and result.cells.get("compared_image"):
            with suppress(Unclassifiable):
                nvss = pipeline.nvss.images.cutout(result.centre)
                picture = with_nvss(picture, cutout.position, nvss)
        frame = max(picture.frame, _LEAST_FRAME_ARCSEC * cutout.survey.beam_ratio)
        importance = explain(pipeline.model, cutout) if with_map and source.size else None
        return cls(result, cutout, replace(picture, frame=frame), importance)

    def on_picture(self, values: NDArray) -> NDArray:
        """Bring values from the cutout's pixels to the picture's."""
        middle = complex(np.round(self.cutout.centre))
        half = len(self.picture.sigmas) // 2
        return north_up(
            replace(self.cutout, pixels=values), middle, half, self.picture.pixel_arcsec
        )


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
    panels = [Shown.of(pipeline, *one, with_map) for one in shown]
    if into:
        (_draw_importance if with_map else _draw_sky)(into, panels[0])
        return into.figure  # type: ignore[return-value]
    maps = 3 if any(panel.importance is not None for panel in panels) else 2
    widths = [*[_MAP_INCHES] * maps, _BARS_INCHES]
    figure = _NotebookFigure(figsize=(1.05 * sum(widths), 4.6 * len(panels)), layout="constrained")
    rows = figure.subplots(len(panels), len(widths), squeeze=False, width_ratios=widths)
    for (sky, smooth, *middle, bars), panel in zip(rows, panels, strict=True):
        _draw_sky(sky, panel)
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
        text = f"{share:.1%}\n{counts[row, column]:,.0f}"
        colour = "white" if share > 0.55 else "black"
        axes.text(column, row, text, color=colour, ha="center", va="center")
    axes.set_xticks(range(len(classes)), classes, parse_math=False)
    axes.set_yticks(range(len(classes)), classes, parse_math=False)
    axes.set(xlabel="Predicted", ylabel="Labelled")


def _label(axes: Axes, title: str) -> None:
    axes.set_title(title, parse_math=False)
    axes.set(xlabel="East (arcsec)", ylabel="North (arcsec)", facecolor="0.8")
    axes.plot(0, 0, "+", color="cyan", markersize=9, markeredgewidth=0.9)


def _draw_sky(axes: Axes, shown: Shown) -> None:
    """The circle holds the host 68% of the time."""
    result, cutout, picture, _ = shown
    noise = (cutout.rms or 1) * (cutout.mjy_per_unit or 1)
    image = draw_source(axes, picture, SCREEN, noise)
    if (core := picture.marks.get("core")) is not None:
        circle = Circle((core.real, core.imag), result.core_err_arcsec, fill=False)
        axes.add_patch(circle).set_color(SCREEN.marks["core"])
    _label(axes, str(result.position or ""))
    round_values = np.outer(np.logspace(-6, 6, 13), (1, 3)).flat
    ticks = [0, *(tick for tick in round_values if 2 * noise < tick < picture.peak * noise)]
    label = "mJy/beam" if cutout.mjy_per_unit else "pixel value"
    axes.figure.colorbar(image, ax=axes, label=label, shrink=0.8, ticks=ticks, format="%g")


def _draw_smoothed(axes: Axes, shown: Shown) -> None:
    """Clipped first, so that a bright core does not drown the lobes round it."""
    cutout = shown.cutout
    survey = cutout.survey
    width = SMOOTHED_BEAMS * survey.beam_arcsec
    sigma = np.sqrt(width**2 - survey.beam_arcsec**2) / FWHM_PER_SIGMA / survey.pixel_arcsec
    clipped = np.nan_to_num(cutout.pixels / (cutout.rms or 1)).clip(-_CLIP_SIGMA, _CLIP_SIGMA)
    pixels = np.where(np.isnan(cutout.pixels), np.nan, ndimage.gaussian_filter(clipped, sigma))
    sigmas = shown.on_picture(pixels / (noise_rms(pixels) or 1))
    picture = shown.picture
    if picture.nvss:
        picture = replace(picture, frame=picture.reach)
    image = draw_map(axes, picture, sigmas, SCREEN.sky, Normalize(-2, 8), SCREEN)
    draw_curves(axes, picture.nvss, SCREEN.nvss, SCREEN.line_width)
    draw_curves(axes, picture.outline, SCREEN.outline, SCREEN.line_width)
    title = f'Clipped at {_CLIP_SIGMA} sigma, smoothed to {width:.0f}"'
    _label(axes, title + ("\nContours: NVSS at 3, 6, 12... sigma" if picture.nvss else ""))
    axes.figure.colorbar(image, ax=axes, label="Sigma", shrink=0.8)


def _draw_importance(axes: Axes, shown: Shown) -> None:
    if shown.importance is None:
        axes.set_axis_off()
        return
    # A floor on the scale keeps changes too small to matter from looking decisive.
    norm = CenteredNorm(halfrange=max(np.nanmax(abs(shown.importance)), 0.02))
    values = shown.on_picture(shown.importance)
    image = draw_map(axes, shown.picture, values, "RdBu_r", norm, SCREEN)
    _label(axes, f"For {shown.result.label} (red) and against (blue)")
    axes.figure.colorbar(image, ax=axes, label="Fall in probability when hidden", shrink=0.8)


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
