"""Teaching a model the user's own classes: a new last step on its network, in a new folder."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from radioclf.errors import UsageError
from radioclf.images.given import ImagesLike, as_images
from radioclf.learning.embedder import Embedder
from radioclf.learning.labelled import LabelledSources, check_enough
from radioclf.learning.scores import Scores, parents_answer, scores_of, shared_classes, warnings_of
from radioclf.model.adapting import cross_validated, fit_head
from radioclf.model.calibration import calibrated_fields
from radioclf.model.card import (
    CARD_FILE,
    FORMAT_VERSION,
    MODEL_FILES,
    WEIGHTS_FILE,
    Card,
    shipped_models,
    stored_survey,
)
from radioclf.model.classify import is_alike
from radioclf.model.head import Head, Prior
from radioclf.model.metrics import Probabilities
from radioclf.model.model import Model
from radioclf.model.probabilities import softmax
from radioclf.model.trained_on import TrainedOn
from radioclf.results.reading import ResultsLike, each_table, from_sheets, paths_of, read_sheet
from radioclf.results.spellings import own_labels
from radioclf.results.table import ResultTable
from radioclf.results.truth import TruthLike, listed, standing_labels
from radioclf.settings import BeamLike, Network, Progress
from radioclf.sky.survey import Survey
from radioclf.status import Flag
from radioclf.system.machine import single_threaded_blas
from radioclf.system.output import OutputFolder
from radioclf.tables.arrow import as_text
from radioclf.tables.catalogue import Catalogue
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.columns import find_column

# A flag that the parent raises on more of a class than this is part of what the class means.
_MOST_FLAGGED = 0.25


@dataclass(frozen=True)
class Adapted:
    """The new model's folder and card, its cross-validated scores, and what to be wary of."""

    folder: Path
    card: Card
    scores: Scores
    left_out: dict[str, int]
    warnings: list[str]


def adapt(
    table: ResultsLike,
    truth: TruthLike,
    output: str | Path,
    *,
    images: "ImagesLike | None" = None,
    beam: BeamLike = None,
    truth_map: Mapping[str, str] | None = None,
    model: str | Path = "default",
    columns: ColumnChoice | None = None,
    network: Network | None = None,
    workers: int = 1,
    progress: Progress | None = None,
    overwrite: bool = False,
) -> Adapted:
    """Learn the classes of your own labels, and write a model folder that gives them.

    Parameters
    ----------
    table
        A catalogue, or results as for `evaluate`.
    truth
        The column with the labels, a file of decisions, or a list of those.
    output
        The folder for the new model.
    images
        FITS files or folders. By default, what each row of results names, or else downloads.
    truth_map
        New names for labels. Give two the same to merge them, or "" to leave one out.
    model
        The parent, whose network the new model keeps.
    columns, beam, network, workers, progress
        As for `Classifier` and its `classify_catalogue`.
    overwrite
        Replace a model of other classes, or files that are not as radioclf wrote them.
    """
    parent = Model(model)
    folder = Path(output)
    parent.check_embeds()
    destination = _destination(folder, parent, overwrite)
    embedder = Embedder(model, as_images(images), beam, network, workers, progress)

    def check_labels(names: list[str]) -> None:
        check_enough(names, "labels")
        if not overwrite:
            _check_same_classes(folder, set(names) - {""})

    sources = _sources(
        table, truth, truth_map or {}, columns or ColumnChoice(), embedder, check_labels
    )
    with single_threaded_blas():
        head, held_out, scores = _fit(sources, parent.card)
    card = replace(
        _card(sources, held_out, scores, parent.card),
        name=folder.resolve().name,
        head=head.stored(),
        mirror_below=parent.card.mirror_below if head.prior else 0,
        surveys=_surveys(sources, parent.card),
    )
    with destination.writing() as draft:
        shutil.copyfile(parent.folder / WEIGHTS_FILE, draft / WEIGHTS_FILE)
        TrainedOn([*parent.trained_on.positions, *sources.rows.positions.values()]).save(draft)
        card.save(draft)
        card = replace(card, reference=Model(draft).reference_outputs().round(5).tolist())
        card.save(draft)
    return Adapted(folder, card, scores, sources.left_out, warnings_of(scores, parent.card))


def _sources(
    table: ResultsLike,
    truth: TruthLike,
    codes: Mapping[str, str],
    columns: ColumnChoice,
    embedder: Embedder,
    check_labels: Callable[[list[str]], None],
) -> LabelledSources:
    """Read results or classify a catalogue, and check the labels as soon as they are known."""
    origins = each_table(table)
    sheets = [read_sheet(one, columns) for one in origins]
    names = {name.lower() for name in sheets[0].table.column_names}
    if len(sheets) > 1 or {"status", "label", "image_source"} <= names:
        rows = from_sheets(sheets, origins)
    else:
        catalogue = _labelled_rows(
            Catalogue.of_sheet(sheets[0], columns), truth, codes, check_labels
        )
        rows = ResultTable(embedder.classify(catalogue), paths_of(table))
    labels = standing_labels(rows, truth, codes)
    check_labels(labels)
    return LabelledSources.of(rows, labels, embedder)


def _labelled_rows(
    catalogue: Catalogue,
    truth: TruthLike,
    codes: Mapping[str, str],
    check_labels: Callable[[list[str]], None],
) -> Catalogue:
    """Refuse a column of labels before any downloads, and spare those of the rows with none."""
    column, *others = map(str, listed(truth))
    if others or Path(column).is_file():
        return catalogue
    cells = as_text(catalogue.table[find_column(catalogue.table, column)]).to_pylist()
    labels = own_labels(cells, codes)
    check_labels(labels)
    return catalogue.take(np.flatnonzero(labels))


def _fit(sources: LabelledSources, parent: Card) -> tuple[Head, Probabilities, Scores]:
    """Fit a head, and cross-validate it. It gives way to its parent unless it clearly beats that.

    Among a few hundred labels, a lead of a point or two is as often luck as not.
    """
    features = sources.features
    labels = sources.labels
    shared = shared_classes(sources.classes, parent)
    prior = None
    start = None
    if shared.any(axis=1).sum() > 1:
        shares = shared / shared.sum(axis=1, keepdims=True).clip(1)
        prior = Prior(shares, parent.calibration, Head.load(parent.head))
        start = prior.logits(parents_answer(sources, parent))
    held_out = cross_validated(features, labels, start)
    scores = scores_of(sources, held_out, parent)
    head = fit_head(features, labels, start)
    if start is not None and scores["beats_parent"] is False:
        head = Head(np.zeros_like(head.weights), np.zeros_like(head.bias))
        held_out = softmax(start)
        scores = scores_of(sources, held_out, parent) | {"keeps_parent": True}
    return head._replace(prior=prior), held_out, scores


def _card(sources: LabelledSources, held_out: Probabilities, scores: Scores, parent: Card) -> Card:
    rows = sources.rows
    classes = sources.classes
    fields = calibrated_fields(sources.labels, held_out, classes, with_bias=False)
    if not scores["beats_chance"]:
        fields["threshold"] = 1.0
    is_small = rows.numbers("las_arcsec") < (parent.resolved_arcsec or 0)
    is_point_like = np.bincount(sources.labels, is_small) > np.bincount(sources.labels) / 2
    is_odd_size = is_small != is_point_like[sources.labels]

    def is_kept(flag: str) -> bool:
        flagged = rows.flagged(Flag(flag))
        is_of_noise = flag in (Flag.ARTEFACT, Flag.MARGINAL)
        return is_of_noise or sources.commonest_share(flagged) <= _MOST_FLAGGED

    training: dict[str, Any] = {
        "data": f"{len(rows):,} sources with the user's labels. {parent.training.get('data', '')}",
        "command": "radioclf adapt",
        "parent": parent.identity,
        "terms": parent.training.get("terms"),
    }
    return replace(
        parent,
        description=f"Adapted from {parent.name} to {len(rows):,} labelled sources.",
        classes=classes,
        point_like=tuple(np.array(classes)[is_point_like].tolist()),
        training=training,
        scores={"cross_validated": scores["cross_validated"]},
        reference=None,
        least_arcsec={
            name: parent.least_arcsec[name] for name in classes if name in parent.least_arcsec
        },
        format_version=FORMAT_VERSION,
        doubts={flag: level for flag, level in parent.doubts.items() if is_kept(flag)},
        resolved_arcsec=(
            parent.resolved_arcsec
            if sources.commonest_share(is_odd_size) <= _MOST_FLAGGED
            else None
        ),
        **fields,
    )


def _surveys(sources: LabelledSources, parent: Card) -> list[dict[str, Any]]:
    kept: list[Survey] = []
    for survey in sorted(sources.surveys, key=str):
        if not any(is_alike(survey, other, parent.beam_arcsec) for other in kept):
            kept.append(survey)
    return list(map(stored_survey, kept))


def _destination(folder: Path, parent: Model, overwrite: bool) -> OutputFolder:
    taken = [parent.folder, *shipped_models(earlier=True).values()]
    if folder.resolve() in map(Path.resolve, taken):
        raise UsageError(f"{folder} holds the parent or a shipped model: choose another folder")
    if folder.resolve().name in shipped_models():
        raise UsageError(f"{folder.resolve().name} is a shipped model's name: choose another")
    return OutputFolder(folder, MODEL_FILES, overwrite)


def _check_same_classes(folder: Path, classes: set[str]) -> None:
    """A model of other classes is no earlier run of this command."""
    if (folder / CARD_FILE).exists() and set(earlier := Card.load(folder).classes) != classes:
        raise UsageError(
            f"{folder} holds a model of other classes ({', '.join(earlier)}): choose another "
            "folder, or replace it with --overwrite"
        )
