"""An evaluation as one figure."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from radioclf.drawing.plot import draw_confusion, save_figure
from radioclf.system.output import Output

_BINNED = {"recall": "Completeness", "purity": "Purity"}
_BAR_WIDTH = 0.4


def save_charts(scores: dict[str, Any], output: Output) -> None:
    """`scores` are from `evaluate`. The format follows the suffix."""
    height = 3 if scores["by"] else 2
    figure = Figure(figsize=(10, 4.2 * height), layout="constrained")
    confusion, reliability, coverage, fractions, *binned = figure.subplots(height, 2).flat
    figure.suptitle(
        f"{scores['scored']:,} rows against {scores['truth']}: accuracy {scores['accuracy']:.1%}, "
        f"mean per class {scores['mpca']:.1%}",
        parse_math=False,
    )
    draw_confusion(confusion, np.array(scores["confusion"]), list(scores["classes"]))
    confusion.set_title("Confusion")
    _reliability(reliability, scores)
    _coverage(coverage, scores)
    _fractions(fractions, scores["fractions"])
    for axes, (score, title) in zip(binned, _BINNED.items(), strict=False):
        _by_bin(axes, scores["by"], score, title)
    for axes in (reliability, coverage, fractions, *binned):
        axes.spines[["top", "right"]].set_visible(False)
    save_figure(figure, output)


def _reliability(axes: Axes, scores: dict[str, Any]) -> None:
    bands = scores["reliability"]
    shares = [band["share"] for band in bands]
    errors = abs(np.transpose([band["interval"] for band in bands]) - shares)
    chance = 1 / len(scores["classes"])
    axes.plot((chance, 1), (chance, 1), ":", color="0.5")
    axes.errorbar([band["confidence"] for band in bands], shares, errors, fmt="o", capsize=2)
    axes.set(xlabel="Confidence", ylabel="Share that is right", ylim=(0, 1.03))
    axes.set_title(f"Calibration (error {scores['calibration_error']:.3f})")


def _coverage(axes: Axes, scores: dict[str, Any]) -> None:
    rows = scores["coverage"]
    chance = 1 / len(scores["classes"])
    levels = [max(row["threshold"], chance) for row in rows]
    for name, label in (("coverage", "Share of rows kept"), ("accuracy", "Accuracy of those")):
        axes.plot(levels, [row[name] for row in rows], ".-", label=label)
    axes.axvline(max(scores["threshold"], chance), color="0.5", linestyle=":", label="This run")
    axes.set(title="What a threshold buys", xlabel="Threshold", ylim=(0, 1.03))
    axes.legend(frameon=False, loc="lower left")


def _fractions(axes: Axes, fractions: dict[str, Any]) -> None:
    classes = list(fractions["classes"].values())
    places = np.arange(len(classes))
    counted = [one["fraction"] for one in classes]
    axes.bar(places - _BAR_WIDTH / 2, counted, _BAR_WIDTH, color="0.75", label="The model's labels")
    if fractions["quotable"]:
        corrected = [one["corrected"] for one in classes]
        errors = abs(np.transpose([one["interval"] for one in classes]) - corrected)
        label = f"Corrected, from {fractions['sample']:,}"
        axes.bar(places + _BAR_WIDTH / 2, corrected, _BAR_WIDTH, yerr=errors, label=label)
    axes.set_xticks(places, list(fractions["classes"]), parse_math=False)
    axes.set_title(f"Fractions of {fractions['sources']:,} sources")
    axes.margins(y=0.2)
    axes.legend(frameon=False, ncols=2, loc="upper center")


def _by_bin(axes: Axes, by: dict[str, Any], score: str, title: str) -> None:
    bins = by["bins"]
    names = list(bins[0]["classes"])
    lines = []
    for number, name in enumerate(names):
        cells = [one["classes"][name] for one in bins]
        shares = np.array([cell[score] for cell in cells], float)
        ends = np.array([cell[f"{score}_interval"] or (None, None) for cell in cells], float)
        places = np.arange(len(bins)) + 0.4 * ((number + 0.5) / len(names) - 0.5)
        lines.append(axes.errorbar(places, shares, abs(ends.T - shares), fmt="o-", elinewidth=0.7))
    ticks = [one["bin"] for one in bins]
    axes.set_xticks(range(len(bins)), ticks, rotation=30, ha="right", parse_math=False)
    axes.set_xlabel(by["column"], parse_math=False)
    axes.set(title=title, ylim=(0, 1.15), yticks=np.linspace(0, 1, 6))
    for text in axes.legend(lines, names, frameon=False, ncols=4, loc="upper center").get_texts():
        text.set_parse_math(False)
