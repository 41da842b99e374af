"""The page: the research questions, each pair beside the author's, and radio galaxies."""

from pathlib import Path

import numpy as np

from catalogs import CLASSES
from export.checkpoint import Record
from radioclf.model.preprocessing.becker import central
from training.data import griese
from training.fatehi import figures, published, summary
from training.fatehi.results import ROLES
from training.reproduction.page import Beside, Page

_VARIABLES = {
    "learnable": "{:,.0f}",
    "tot_tr_ti": "{:,.1f}",
    "ep_tr_ti": "{:,.2f}",
    "tot_tr_ac_tr": "{:.1%}",
    "tot_tr_ac_vl": "{:.1%}",
}


def write_report(results: Record, folder: Path) -> None:
    page = Page("Fatehi 2022, reproduced", results["profile"], results["departures"], folder)
    page.text(
        "A GFNN has 16 fixed filters where its baseline has a first convolution. The two take "
        f"turns at each batch. The machine: {results['machine']}; the author's: an RTX 2060. "
        "Only training steps are timed, and the first, which compiles, is counted apart."
    )
    if results["pairs"]:
        page.heading("The research questions")
        _questions(page, results["pairs"])
    for name, pair in results["pairs"].items():
        _pair(page, name, pair)
    if results["radio"]:
        _radio(page, results)
    page.write()


def _questions(page: Page, pairs: Record) -> None:
    caption = "The baseline, then the GFNN, each with its standard deviation over the repeats."
    page.table(caption, *summary.figures(pairs))
    caption = "An answer is unsettled if the 95% interval of the mean difference takes in zero."
    page.table(caption, *summary.answers(pairs))


def _pair(page: Page, name: str, pair: Record) -> None:
    page.heading(summary.title(name, pair))
    rows = []
    for role, title, theirs in zip(
        ROLES, ("Baseline", "GFNN"), published.TABLES[name], strict=True
    ):
        cells = (
            Beside(form.format(np.mean(pair[role][key])), form.format(getattr(theirs, key)))
            for key, form in _VARIABLES.items()
        )
        rows.append([title, *cells, f"{pair[role]['compile_seconds']:.1f}"])
    number = list(published.TABLES).index(name) + 1
    page.table(
        f"Table 4.{number}. On {pair['data']}.",
        [
            *("", "Learnable parameters", "Seconds (tot_tr_ti)", "An epoch (ep_tr_ti)"),
            *("Training (tot_tr_ac_tr)", "Validation (tot_tr_ac_vl)", "Seconds to compile"),
        ],
        rows,
    )
    page.figure(name, "The seven charts.", figures.seven_charts(pair))


def _radio(page: Page, results: Record) -> None:
    page.heading("On radio galaxies")
    page.text(
        "This part is not in the dissertation. Here the baseline is the GFNN's twin, whose first "
        "layer is a trainable convolution of the same width and stride. Accuracy is the mean "
        "per-class accuracy on the held-out Griese fold, and the folds are the repeats. Exported "
        f"to models/ once this page is written: {', '.join(results['models'])}."
    )
    _questions(page, results["radio"])
    for key, pair in results["radio"].items():
        title = summary.title(key, pair)
        budget = pair["budget"]
        crop = f", on the central {budget['side']} pixels" if budget["side"] else ""
        caption = f"{title}: {budget['steps']} steps an epoch{crop}. Folds: {pair['repeats']}."
        page.figure(f"radio-{key}", caption, figures.seven_charts(pair, "Trainable twin"))
    bent = [g for g in griese.training_galaxies() if CLASSES[g.label] == "Bent"]
    crops = (galaxy.pixels[central(72), central(72)] for galaxy in bent)
    richest = max(crops, key=lambda crop: np.count_nonzero(crop > 20))
    page.figure("filters", "The 16 filters.", figures.filtered(richest, "A Bent galaxy"))
