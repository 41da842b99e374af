"""The final catalogue: one row for each galaxy, with the reviewers' decisions carried out."""

import logging
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from radioclf.classifier import Classifier
from radioclf.errors import RadioclfError
from radioclf.images.folders import find_fits
from radioclf.publishing import journals
from radioclf.publishing.galaxies import one_row_each, with_distinct_names
from radioclf.publishing.methods import methods
from radioclf.publishing.regrouping import NEW, Regrouped, Regrouper
from radioclf.results.decisions import (
    DECISION_COLUMN,
    MODEL,
    UNSURE_MODEL,
    Decision,
    latest_of_each,
)
from radioclf.results.edits import Edit, read_edits
from radioclf.results.extension import Extension, extended
from radioclf.results.names import names_of
from radioclf.results.originals import Originals
from radioclf.results.reading import ResultsLike
from radioclf.results.results import Results
from radioclf.results.rows import ResultTable
from radioclf.results.spellings import other_name
from radioclf.results.threshold import thresholds_of
from radioclf.results.truth import Truth, TruthLike
from radioclf.schema import FINAL
from radioclf.settings import BeamLike, Network, Paths, as_beam, as_paths
from radioclf.source_table import SourceTable, objects
from radioclf.status import Flag, Status
from radioclf.system.files import is_stream
from radioclf.system.output import Output

log = logging.getLogger(__name__)

_NOT_REAL = ("artefact", "artifact")
_DISAGREEMENTS_NAMED = 20


def export(
    results: ResultsLike,
    output: str | Path | None = None,
    *,
    decisions: TruthLike = (),
    images: Paths | None = None,
    beam: BeamLike = None,
    model: str | Path | None = None,
    network: Network | None = None,
    overwrite: bool = False,
) -> Results:
    """Make the final catalogue, and a methods paragraph, which is also the result's `methods`.

    Parameters
    ----------
    results, model
        As for `evaluate`.
    output
        Any table format, ``.tex``, ``.mrt``, or ``.dat`` with a ``ReadMe``. The paragraph goes
        beside it, as ``NAME.methods.txt``.
    decisions
        Files saved from the review page, or columns of labels.
    images, beam, network
        As for `write_report`. Only merged and split sources need their pixels.
    overwrite
        Replace files that are not as radioclf wrote them.
    """
    files, path = find_fits(as_paths(images or ())), Path(output) if output else None
    is_for_journal = bool(path and journals.is_for_journal(path))
    extension = Extension.start(results, None if is_for_journal else path, overwrite, files, model)
    rows = extension.rows
    is_reviewed = DECISION_COLUMN in rows.table.column_names
    truth = Truth.load(rows, decisions or [DECISION_COLUMN] * is_reviewed)
    extension.inputs.extend(truth.files)
    outputs = [Output(one, overwrite, extension.inputs) for one in _files_of(path)]
    done = Regrouped()
    if edits := read_edits(truth.files, rows):
        done = _regrouped(rows, edits, Originals(rows, files, network or Network(), as_beam(beam)))

    galaxies, came_from, edited = one_row_each(rows, done)
    said = defaultdict(list, {row: list(some) for row, some in truth.on_record.items()})
    for gone, heir in done.merged_into.items():
        # A label on a lobe alone says nothing of the galaxy, unless that was edited too.
        said[heir] += said[gone] * any(edit.row == gone for edit in edits)
    columns, is_real = _final_columns(
        galaxies, [latest_of_each(said[row]) for row in came_from], edited
    )
    table = with_distinct_names(extended(galaxies, columns).filter(is_real))
    final = ResultTable(table, None, model, rows.meta)
    if not len(final):
        raise RadioclfError(f"{rows.name} holds no galaxy to export")
    _list_disagreements(final)
    left_out = Counter(
        artefacts=int((~is_real).sum()),
        merged=len(done.merged_into),
        split=came_from.count(NEW),
    )
    exported = replace(extension.results(final.table), methods=methods(final, rows, left_out))
    if path and is_for_journal:
        journals.write(exported, outputs[:-1])
    elif path:
        exported.write(path, overwrite)
    if outputs:
        with outputs[-1].writing() as temporary:
            temporary.write_text(exported.methods + "\n", "utf-8")
        log.info("Wrote %s", ", ".join(str(one.path) for one in outputs))
    return exported


def _files_of(path: Path | None) -> list[Path]:
    if not path or is_stream(path):
        return []
    readme = [path.with_name("ReadMe")] * (path.suffix.lower() == ".dat")
    return [path, *readme, path.with_suffix(".methods.txt")]


def _regrouped(rows: ResultTable, edits: list[Edit], originals: Originals) -> Regrouped:
    if not rows.folder:
        raise RadioclfError(
            f"merged and split sources must be classified by the model of {rows.name}: give it "
            "with --model, or classify again, which the decisions will survive"
        )
    classifier = Classifier(rows.folder, threshold=thresholds_of(rows).used)
    return Regrouper(rows, originals, classifier.pipeline).apply(edits)


def _final_columns(
    galaxies: ResultTable, said: list[list[Decision]], edited: SourceTable
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Make the schema's columns, and tell which rows are no artefacts."""
    labels = objects(galaxies.classes)[galaxies.labels]
    by = np.where(galaxies.status == Status.OK, MODEL, UNSURE_MODEL).astype(object)
    disagreement, is_real = edited["disagreement"], ~galaxies.flagged(Flag.ARTEFACT)
    if "final_label" in galaxies.our_columns:
        # An earlier export's decisions stand until they are overruled.
        earlier = [
            objects(galaxies.text(name)) for name in ("final_label", "decided_by", "disagreement")
        ]
        was_decided = ~np.isin(earlier[1], ["", MODEL, UNSURE_MODEL])
        for column, values in zip((labels, by, disagreement), earlier, strict=True):
            column[was_decided] = values[was_decided]
        is_real |= was_decided
    for row, decisions in enumerate(said):
        if not decisions:
            continue
        labels[row] = label = decisions[-1].label
        by[row] = ", ".join(one.reviewer for one in decisions if one.label == label)
        is_real[row] |= label != other_name(galaxies.classes)
        is_real[row] &= label.casefold() not in _NOT_REAL
        if any(one.label != label for one in decisions):
            views = ", ".join(f"{one.reviewer}: {one.label}" for one in decisions)
            disagreement[row] = "; ".join(filter(None, [views, disagreement[row]]))
            # Nobody's galaxy is dropped on another's word.
            is_real[row] = True
    columns = labels, by, disagreement, edited["edited_by"], edited["parts"]
    return dict(zip(FINAL, columns, strict=True)), is_real


def _list_disagreements(final: ResultTable) -> None:
    disputed = [
        pair for pair in zip(names_of(final), final.text("disagreement"), strict=True) if pair[1]
    ]
    if disputed:
        log.warning(
            "Reviewers disagree on %d. The latest decision was taken, and the column "
            "disagreement has them all:",
            len(disputed),
        )
    for name, views in disputed[:_DISAGREEMENTS_NAMED]:
        log.warning("  %s: %s", name, views)
