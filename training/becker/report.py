"""The page: our results in the order of the paper's, with its figures beside them."""

from collections.abc import Callable, Mapping
from pathlib import Path

from catalogs import CLASSES
from export.checkpoint import Record
from training.becker import figures, published, summary
from training.becker.figures import starred
from training.reproduction.page import Beside, Page
from training.reproduction.summary import spread

Columns = Mapping[str, tuple[str, Callable[[float], str]]]

_WHOLE = "{:,.0f}".format
_PERCENT = "{:.1%}".format
_TABLE_9: Columns = {
    "Classification": ("recognition_rank", _WHOLE),
    "Computational": ("computational_rank", _WHOLE),
    "Overall": ("overall_rank", _WHOLE),
}
_TABLE_A1: Columns = {
    "FLOPs": ("flops", _WHOLE),
    "Convolutional": ("convolutional_flops", _WHOLE),
    "Dense": ("dense_flops", _WHOLE),
    "Parameters": ("parameters", _WHOLE),
    "Seconds": ("seconds", "{:,.2f}".format),
    "Std. dev.": ("seconds_std", "{:,.2f}".format),
    "Images a second": ("images_per_second", _WHOLE),
    "Receptive field": ("receptive_field", _WHOLE),
    "Stride": ("effective_stride", _WHOLE),
    "Padding": ("effective_padding", _WHOLE),
    "Memory (MB)": ("memory_mb", _WHOLE),
}
_TABLE_A2: Columns = {"MPCA": ("mpca", _PERCENT)} | {
    f"{score} {name}": (f"{score}_{name}".lower(), "{:.3f}".format)
    for score in ("Precision", "Recall", "F1")
    for name in CLASSES
}
_PARTS = {
    "train": "Training",
    "valid": "Validation",
    "mlrg": "MLRG test",
    "murg": "MURG test",
    "murg_unshared": "MURG without MLRG's",
}


def write_report(results: Record, folder: Path) -> None:
    page = Page("Becker et al. 2021, reproduced", results["profile"], results["departures"], folder)
    page.text(
        "A network marked * or drawn hollow has not converged: it ran under 16 epochs, stayed "
        "under 50% on validation, or still cut its validation cross-entropy by 5% in the last "
        "quarter. It is ranked like any other. Error bars and ± are the seeds' standard deviation. "
        "With one seed, a bar is the binomial error from the test set's size. ENA is the ensemble "
        "of all, and SKN (SKAAI Net) of the top four."
    )
    page.heading("The Overfit experiment")
    _experiment(page, "Table 7", results["experiments"]["overfit"])
    page.figure("figure03", "Figure 3. Trained on MLRG.", figures.overfit(results))
    page.heading("The MURG Random Split experiment")
    _experiment(page, "Table 8", results["experiments"]["murg"])
    page.figure("figure04", "Figure 4. Tested on MURG.", figures.overfit_against_murg(results))
    _recognition(page, results)
    _computation(page, results)
    page.heading("SKAAI Net")
    page.figure("figure10", "Figure 10. Its confusion matrix.", figures.confusion(results))
    page.figure("figure11", "Figure 11. What a threshold buys.", figures.coverage(results))
    page.heading("The paper's findings")
    for finding, here, verdict in summary.findings(results).rows:
        page.text(f"{finding}. Here: {here}. {verdict}.")
    page.heading("Models")
    page.text(f"Exported to models/ once this page is written: {', '.join(results['models'])}.")
    page.write()


def _experiment(page: Page, table: str, experiment: Record) -> None:
    sources = experiment["sources"]
    page.table(
        f"{table}. Sources, before rotation.",
        ["", *CLASSES, "All"],
        (
            [_PARTS[part], *counts.values(), sum(counts.values())]
            for part, counts in sources.items()
        ),
    )
    parts = [part for part in sources if part != "train"]
    page.table(
        "Each network's budget, and its MPCA in %.",
        ["", "Crop", "Rotations", "Epochs", *(_PARTS[part] for part in parts)],
        (
            [
                starred(key, entry),
                *(entry.get(name, "") for name in ("side", "rotations", "epochs")),
                *(spread(entry[part]["mpca_of_each"]) for part in parts),
            ]
            for key, entry in (experiment["networks"] | experiment["ensembles"]).items()
        ),
    )
    for members in experiment["ensembles"]["SKN"]["members"]:
        page.text(f"SKN: {', '.join(members)}.")


def _recognition(page: Page, results: Record) -> None:
    experiment = results["experiments"]["murg"]
    entries = experiment["networks"] | experiment["ensembles"]
    ours = {key: entry["murg"] for key, entry in entries.items()}
    _beside(page, "Table A2. Recognition on the MURG test split.", _TABLE_A2, ours, entries)
    page.figure("figure06", "Figure 6. F1 by class, in order of MPCA.", figures.f1_scores(results))


def _computation(page: Page, results: Record) -> None:
    page.heading("Computation and ranking")
    caption = (
        "Table A1. Costs at 300 x 300. FLOPs are multiply-accumulates. Seconds are for 3,072 "
        f"images: ours on {results['machine']}, and the paper's on a V100."
    )
    _beside(page, caption, _TABLE_A1, results["computation"], {})
    for number, caption, draw in (
        (5, "Accuracy against complexity.", figures.accuracy_against_flops),
        (7, "Inference time against memory.", figures.time_against_memory),
        (8, "Accuracy against speed.", figures.accuracy_against_speed),
        (9, "Accuracy against receptive field and stride.", figures.accuracy_against_field),
    ):
        page.figure(f"figure{number:02}", f"Figure {number}. {caption}", draw(results))
    cells = [
        Beside("-" if ours is None else f"{ours:.2f}", f"{published.CORRELATIONS[name]:.2f}")
        for name, ours in results["correlations"].items()
    ]
    header = ["", *(name.replace("_", " ") for name in results["correlations"])]
    page.table("Pearson's correlation with MPCA.", header, [["r", *cells]])
    networks = results["experiments"]["murg"]["networks"]
    _beside(page, "Table 9. The round-robin ranking.", _TABLE_9, results["ranking"], networks)


def _beside(page: Page, caption: str, columns: Columns, ours: Record, entries: Record) -> None:
    theirs = published.TABLES | {k: {"mpca": mpca} for k, mpca in published.ENSEMBLE_MPCA.items()}

    def cell(key: str, name: str, show: Callable[[float], str]) -> Beside:
        pair = ours[key][name], theirs.get(key, {}).get(name)
        return Beside(*("-" if value is None else show(value) for value in pair))

    rows = (
        [starred(key, entries.get(key, {})), *(cell(key, *column) for column in columns.values())]
        for key in ours
    )
    page.table(caption, ["", *columns], rows)
