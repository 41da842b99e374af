"""The final catalogue: one row for each galaxy, with the reviewers' decisions carried out."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from radioclf.counterparts.compare import compare_again
from radioclf.counterparts.hosts import hosts_again
from radioclf.errors import RadioclfError, UsageError
from radioclf.images.given import ImagesLike, as_images
from radioclf.publishing import journals
from radioclf.publishing.files import ExportFiles
from radioclf.publishing.galaxies import Sources
from radioclf.publishing.left_out import with_left_out
from radioclf.publishing.methods import bibtex, methods
from radioclf.publishing.regrouping import Regrouper, Remeasured
from radioclf.publishing.selection import (
    OnlyLike,
    chosen_columns,
    chosen_rows,
    described,
    parse_only,
)
from radioclf.results import cells, repeats
from radioclf.results.decisions import DECISION_COLUMN
from radioclf.results.derive import derive
from radioclf.results.facts import Facts
from radioclf.results.layout import side_by_side
from radioclf.results.names import names_of
from radioclf.results.originals import Originals
from radioclf.results.physical import with_cosmology
from radioclf.results.reading import ResultsLike
from radioclf.results.results import Results
from radioclf.results.spellings import other_name
from radioclf.results.step import Step
from radioclf.results.table import ResultTable
from radioclf.results.truth import Truth, TruthLike
from radioclf.schema import LEFT_OUT
from radioclf.settings import BeamLike, Network
from radioclf.status import Flag
from radioclf.tables.regions_out import is_regions

log = logging.getLogger(__name__)

_NAMED = 20
_REASONS = {
    "repeated": "on a galaxy that another row has",
    "joined": "joined to another by a reviewer",
    "artefact": "artefacts",
    "not_real": "not real to a reviewer",
}


def export(
    results: ResultsLike,
    output: str | Path | None = None,
    *,
    decisions: TruthLike = (),
    only: OnlyLike = (),
    columns: str | Sequence[str] | None = None,
    cosmology: str | None = None,
    figures: bool = True,
    images: "ImagesLike | None" = None,
    beam: BeamLike = None,
    model: str | Path | None = None,
    network: Network | None = None,
    overwrite: bool = False,
) -> Results:
    """Make the final catalogue. It has `methods` with `bibtex`, and the rows that are `left_out`.

    Parameters
    ----------
    results, model
        As for `evaluate`.
    output
        Any table format, ``.tex``, ``.mrt``, or ``.dat`` with a ``ReadMe``. Beside it go
        ``NAME.methods.txt``, ``NAME.methods.bib``, ``NAME.left_out.csv`` and the `figures`.
    decisions
        Files saved from the review page, or columns of labels.
    only
        The galaxies to keep, as in ``{"status": "ok", "final_label": ["FRI", "FRII"]}``.
    columns
        Their names, or ``all``. By default, a journal's format has the standard ones.
    cosmology
        The name of one of astropy's, for the sizes and powers.
    images, beam, network
        As for `write_report`. Only sources that reviewers have changed need their pixels.
    overwrite
        Replace files that are not as radioclf wrote them.
    """
    path = Path(output) if output else None
    is_for_journal = bool(path and journals.is_for_journal(path))
    conditions = parse_only(only)
    if path and is_regions(path) and columns is not None:
        raise UsageError("regions have no columns to choose")
    step = Step.start(results, None if is_for_journal else path, overwrite, [], model)
    rows = with_left_out(step.rows)
    if not decisions and DECISION_COLUMN in rows.table.column_names:
        decisions = DECISION_COLUMN
    truth = Truth.load(rows, decisions, keeps_record=True)
    originals_of = partial(Originals, images=as_images(images), beam=beam, network=network)
    originals = originals_of(rows)
    step.inputs.extend([*truth.files, *originals.images])
    files = ExportFiles(path, figures, overwrite, step.inputs) if path else None

    sources = Sources(truth, _remeasured(truth, originals))
    if not sources.is_galaxy.any():
        raise RadioclfError(f"{rows.name} holds no galaxy to export")
    facts = _with_counterparts(sources.galaxies(), sources.is_changed, rows, originals_of)
    exported = step.results(with_cosmology(facts, cosmology))
    listed, reasons = sources.left_out()
    left_out = side_by_side(rows.table.take(listed), reasons)
    _count_left_out(len(step.rows), len(exported), reasons)

    selection = ""
    if conditions:
        is_chosen = chosen_rows(replace(rows, table=exported.arrow), conditions)
        selection = f"Of {len(exported):,} galaxies, we list those with {described(conditions)}."
        log.info("Chosen by --only: %s. The others are left out.", f"{is_chosen.sum():,}")
        left_out = _with_unchosen(left_out, exported.arrow.filter(~is_chosen))
        chosen = cells.with_columns(
            exported.arrow.filter(is_chosen), sources.memory(is_chosen.sum())
        )
        exported = replace(exported, arrow=chosen)
    final = replace(rows, table=exported.arrow)
    _list_doubts(final)
    paragraph = methods(final, sources.artefacts, selection)
    names = None if columns is None else chosen_columns(final, columns)
    exported = replace(
        exported,
        arrow=exported.arrow.select(names) if names else exported.arrow,
        methods=paragraph,
        bibtex=bibtex(paragraph),
        left_out=replace(exported, arrow=left_out),
    )
    if files:
        files.write(exported, final, columns)
    return exported


def _with_unchosen(left_out: pa.Table, galaxies: pa.Table) -> pa.Table:
    reasons = cells.table_of({"left_out_as": np.full(len(galaxies), "not_chosen")}, LEFT_OUT)
    parts = [left_out, cells.beside(cells.without(galaxies, ["left_out_record"]), reasons)]
    return cells.stacked(parts, list(map(len, parts)))


def _remeasured(truth: Truth, originals: Originals) -> list[Remeasured]:
    regrouper = Regrouper(truth, originals)
    edited = regrouper.edited()
    done = {source for one in edited for source in (one.source, *one.joined)}
    rows = truth.rows
    is_artefact = rows.flagged(Flag.ARTEFACT)
    rescued = [
        source
        for source, record in truth.records.items()
        if not rows.status[source] and source not in done
        if record.keeps(is_artefact[source], other_name(rows.classes))
    ]
    return [*edited, *regrouper.revived(rescued)]


def _with_counterparts(
    galaxies: Facts,
    is_changed: NDArray[np.bool_],
    before: ResultTable,
    originals_of: Callable[[ResultTable], Originals],
) -> Facts:
    """Repeat ``hosts`` and ``compare`` for the galaxies that reviewers have made or changed."""
    if not is_changed.any():
        return galaxies
    rows = replace(before, table=derive(galaxies))
    originals = originals_of(rows)
    earlier = Facts.of(before)
    completed = galaxies
    for found, then in zip(galaxies.hosts, earlier.hosts, strict=True):
        if (lacks := is_changed & ~repeats.is_sought(found)).any():
            again = partial(hosts_again, rows, then, originals.network)
            for table in _attempted("hosts", again, lacks):
                completed = completed.with_hosts(table)
    for found, then in zip(galaxies.comparisons, earlier.comparisons, strict=True):
        if (lacks := is_changed & ~repeats.is_compared(found)).any():
            again = partial(compare_again, rows, then, np.flatnonzero(lacks).tolist(), originals)
            for table in _attempted("compare", again, lacks):
                completed = completed.with_comparison(table)
    return completed


def _attempted(command: str, again: Callable[[], pa.Table], lacks: NDArray) -> list[pa.Table]:
    """Give the rows that were lacking, or nothing if the catalogue or images cannot be had."""
    try:
        return [cells.taken(again(), np.where(lacks, np.arange(len(lacks)), cells.NO_ROW))]
    except RadioclfError as problem:
        words = "Galaxies that reviewers changed, and that need %s run on the output: %d (%s)."
        log.warning(words, command, lacks.sum(), problem)
        return []


def _list_doubts(final: ResultTable) -> None:
    if not final.records:
        return
    names = names_of(final)
    disputed = [pair for pair in zip(names, final.text("disagreement"), strict=True) if pair[1]]
    if disputed:
        log.warning(
            "Reviewers disagree on %d. The latest class was taken, and the column "
            "disagreement has them all:",
            len(disputed),
        )
    for name, views in disputed[:_NAMED]:
        log.warning("  %s: %s", name, views)
    if outdated := [names[row] for row, record in final.records.items() if record.needs_label]:
        log.warning(
            "Galaxies whose label an edit has outdated, and that have the model's until they are "
            "labelled again: %d (%s).",
            len(outdated),
            ", ".join(outdated[:_NAMED]),
        )


def _count_left_out(rows: int, galaxies: int, reasons: pa.Table) -> None:
    counts = Counter(cells.texts(reasons, "left_out_as")).most_common()
    listed = ", ".join(f"{count:,} {_REASONS.get(reason, reason)}" for reason, count in counts)
    words = f"Rows: {rows:,}. Galaxies: {galaxies:,}. Left out: {listed or 'none'}."
    if added := galaxies + len(reasons) - rows:
        words += f" Split off or brought back by reviewers: {added:,}."
    log.info(words)
