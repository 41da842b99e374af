"""Figures 3 to 11, from results.json. A hollow marker or a * is a network that did not converge."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from catalogs import CLASSES
from export.checkpoint import Record
from radioclf.drawing.plot import draw_confusion
from training.reproduction.page import new_figure

_MPCA = "Mean per-class accuracy (%)"


def overfit(results: Record) -> Figure:
    return _by_architecture(
        results,
        {
            "Tested on MLRG": ("overfit", "mlrg", "X"),
            "Tested on MURG": ("overfit", "murg", "D"),
            "Tested on MURG without MLRG's sources": ("overfit", "murg_unshared", "v"),
        },
    )


def overfit_against_murg(results: Record) -> Figure:
    series = {
        "Trained on MURG": ("murg", "murg", "o"),
        "Trained on MLRG": ("overfit", "murg", "D"),
    }
    figure = _by_architecture(results, series)
    for colour, (label, (experiment, part, _)) in enumerate(series.items()):
        for name, ensemble in results["experiments"][experiment]["ensembles"].items():
            figure.axes[0].axhline(
                100 * ensemble[part]["mpca"],
                color=f"C{colour}",
                linestyle="--" if name == "SKN" else ":",
                linewidth=1,
                label=f"{name}, {label[0].lower()}{label[1:]}",
            )
    _legend(figure.axes[0])
    return figure


def accuracy_against_flops(results: Record) -> Figure:
    axes = _scatter(results, "flops", "mpca", area="parameters")
    axes.set(xscale="log", xlabel="FLOPs (larger circles have more parameters)", ylabel=_MPCA)
    return axes.figure  # type: ignore[return-value]


def f1_scores(results: Record) -> Figure:
    experiment = results["experiments"]["murg"]
    entries = experiment["networks"] | experiment["ensembles"]
    order = sorted(entries, key=lambda key: entries[key]["murg"]["mpca"])
    figure = new_figure()
    axes = figure.subplots()
    for name, marker in zip(CLASSES, "osD^", strict=True):
        scores = [entries[key]["murg"][f"f1_{name.lower()}"] for key in order]
        axes.plot([starred(key, entries[key]) for key in order], scores, marker, label=name)
    axes.set(ylabel="F1 score", ylim=(-0.03, 1.03))
    axes.grid(alpha=0.3)
    _legend(axes)
    return figure


def time_against_memory(results: Record) -> Figure:
    axes = _scatter(results, "memory_mb", "seconds")
    for row in results["computation"].values():
        axes.errorbar(row["memory_mb"], row["seconds"], row["seconds_std"], color="C0")
    axes.set(xscale="log", xlabel="Theoretical memory for a batch of 32 (MB)")
    axes.set(yscale="log", ylabel="Seconds for 3,072 images")
    return axes.figure  # type: ignore[return-value]


def accuracy_against_speed(results: Record) -> Figure:
    axes = _scatter(results, "images_per_second", "mpca")
    axes.set(xscale="log", xlabel="Images a second", ylabel=_MPCA)
    return axes.figure  # type: ignore[return-value]


def accuracy_against_field(results: Record) -> Figure:
    axes = _scatter(results, "receptive_field", "mpca", area="effective_stride")
    axes.set(xlabel="Receptive field in pixels (larger circles have longer strides)", ylabel=_MPCA)
    return axes.figure  # type: ignore[return-value]


def confusion(results: Record) -> Figure:
    counts = np.array(results["experiments"]["murg"]["ensembles"]["SKN"]["murg"]["confusion"])
    figure = new_figure(6, 5.2)
    draw_confusion(figure.subplots(), counts, CLASSES)
    return figure


def coverage(results: Record) -> Figure:
    rows = results["coverage"]
    thresholds = [row["threshold"] for row in rows]
    figure = new_figure()
    panels = (
        ("class_coverage", "coverage", "Coverage"),
        ("f1", "mpca", "F1 score of each class, and MPCA of all"),
    )
    for axes, (by_class, overall, title) in zip(figure.subplots(1, 2), panels, strict=True):
        axes.plot(thresholds, np.array([row[by_class] for row in rows], float), ".-", label=CLASSES)
        axes.plot(thresholds, [row[overall] for row in rows], "k--", label="All")
        axes.set(xlabel="Confidence threshold", ylabel=title, ylim=(-0.03, 1.03))
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    return figure


def starred(key: str, entry: Record) -> str:
    return key if entry.get("converged", True) else f"{key}*"


def _by_architecture(results: Record, series: dict[str, tuple[str, str, str]]) -> Figure:
    figure = new_figure()
    axes = figure.subplots()
    order: list[str] = []
    for number, (label, (experiment, part, marker)) in enumerate(series.items()):
        networks = results["experiments"][experiment]["networks"]
        order = order or sorted(networks, key=lambda key: networks[key][part]["mpca"])
        axes.plot([], [], marker, color=f"C{number}", label=label)
        for place, key in enumerate(order):
            scores = networks[key][part]
            axes.errorbar(
                place + 0.18 * (number - (len(series) - 1) / 2),
                100 * scores["mpca"],
                100 * (scores["mpca_std"] or scores["mpca_error"]),
                marker=marker,
                color=f"C{number}",
                markerfacecolor=f"C{number}" if networks[key]["converged"] else "white",
                linewidth=1,
            )
    axes.set_xticks(range(len(order)), order)
    axes.set_ylabel(_MPCA)
    axes.grid(alpha=0.3)
    _legend(axes)
    return figure


def _scatter(results: Record, x: str, y: str, area: str | None = None) -> Axes:
    networks = results["experiments"]["murg"]["networks"]
    rows = {
        key: row | {"mpca": 100 * networks[key]["murg"]["mpca"]}
        for key, row in results["computation"].items()
    }
    largest = max(row[area] for row in rows.values()) if area else 1
    axes = new_figure().subplots()
    for key, row in rows.items():
        size = 20 + 500 * row[area] / largest if area else 35
        fill = ("C0", 0.6) if networks[key]["converged"] or y != "mpca" else "none"
        axes.scatter(row[x], row[y], size, facecolors=[fill], edgecolors="C0")
        step = 2 + size**0.5 / 2
        axes.annotate(key, (row[x], row[y]), (step, 0), textcoords="offset points", va="center")
    axes.margins(0.1)
    axes.grid(alpha=0.3)
    return axes


def _legend(axes: Axes) -> None:
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False, fontsize=9)
