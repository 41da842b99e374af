"""Ranking the sources of a table of results by likeness to examples, or by unlikeness to all."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import RadioclfError, UsageError
from radioclf.images.given import ImagesLike, as_images, as_memory_image, files_behind
from radioclf.images.memory_image import is_in_memory
from radioclf.learning.embedder import Embedder, embeddings_of
from radioclf.learning.kept import KeptEmbeddings
from radioclf.model import likeness
from radioclf.model.card import Card, find_model
from radioclf.model.likeness import Embeddings
from radioclf.results import cells
from radioclf.results.names import find
from radioclf.results.reading import ResultsLike
from radioclf.results.results import Results
from radioclf.results.step import Step
from radioclf.results.table import ResultTable
from radioclf.schema import RANKS
from radioclf.settings import BeamLike, Network, Progress
from radioclf.sky.positions import Position

if TYPE_CHECKING:
    from radioclf.classifier import Where

log = logging.getLogger(__name__)


def similar(
    results: ResultsLike,
    to: "Where | Sequence[Where]" = (),
    output: str | Path | None = None,
    *,
    odd: bool = False,
    images: "ImagesLike | None" = None,
    beam: BeamLike = None,
    model: str | Path = "default",
    network: Network | None = None,
    workers: int = 1,
    progress: Progress | None = None,
    overwrite: bool = False,
) -> Results:
    """Rank a table of results by a new column, ``similarity`` or ``oddness``.

    Rows with no source, and artefacts, come last.

    Parameters
    ----------
    results
        As for `evaluate`.
    to
        One example or several: a name in the table, a position, a known name or a FITS file.
    odd
        In place of examples: put first the sources that are least like any others in the table.
    images
        FITS files or folders. By default, the file or service that each row names.
    model
        Whose embeddings are compared. The table's own column serves if this model made it.
    output, beam, network, workers, progress, overwrite
        As for `Classifier` and its `classify_catalogue`.
    """
    is_several = isinstance(to, list | tuple) and not (isinstance(to, Position) or is_in_memory(to))
    listed: Any = to if is_several else [to]
    examples = [as_memory_image(one) if is_in_memory(one) else one for one in listed]
    images = as_images(images)
    if odd == bool(examples):
        raise UsageError("give either examples with --to, or --odd")
    step = Step.start(results, output, overwrite, files_behind(images))
    rows = step.rows
    card = Card.load(find_model(model))
    embedder = Embedder(model, images, beam, network, workers, progress)
    sources, embeddings = _embedded(rows, embedder, card)
    scores = np.full(len(rows), np.nan)
    if odd:
        scores[sources] = likeness.oddness(embeddings)
    else:
        own = dict(zip(sources.tolist(), embeddings, strict=True))
        wanted = np.vstack([_example(one, rows, own, embedder) for one in examples])
        scores[sources] = likeness.similarity(embeddings, wanted)
    scores = scores[rows.source_of]
    ranks = {
        "oddness" if odd else "similarity": scores.round(5),
        "ranked_with": np.full(len(rows), card.identity, object),
    }
    facts = step.facts
    facts = replace(facts, ours=cells.without(facts.ours, RANKS))
    ranked = facts.with_columns(cells.table_of(ranks, RANKS))
    return step.finish(ranked.take(np.argsort(-scores, kind="stable")))


def _embedded(
    rows: ResultTable, embedder: Embedder, card: Card
) -> tuple[NDArray[np.intp], Embeddings]:
    """The rows that stand for a source that can be ranked, in order of position."""
    stored = embeddings_of(rows) if rows.models == [card.identity] else None
    can_rank = rows.is_galaxy & (stored is not None or np.isfinite(rows.coordinates).all(axis=1))
    sources = rows.sources[can_rank[rows.sources]]
    if len(sources) < 2:
        raise RadioclfError(f"{rows.name} has too few sources to rank")
    sources = sources[np.lexsort(rows.coordinates[sources].T)]
    embeddings = _from_pixels(rows, sources, embedder, card) if stored is None else stored[sources]
    is_seen = np.isfinite(embeddings).all(axis=1)
    return sources[is_seen], embeddings[is_seen]


def _from_pixels(
    rows: ResultTable, sources: NDArray[np.intp], embedder: Embedder, card: Card
) -> Embeddings:
    """Work out the embeddings that the cache lacks. NaN for a source that is not in its image."""
    kept = KeptEmbeddings(rows, sources, embedder.originals(rows), card)
    embeddings = kept.load()
    wanted = sources if embeddings is None else sources[np.isnan(embeddings).any(axis=1)]
    if embeddings is not None and not len(wanted):
        return embeddings
    again = embedder.classify_again(rows, wanted)
    if again.problems:
        cause = next(iter(again.problems.values()))
        if len(sources) - len(again.problems) < 2:
            raise RadioclfError(f"the sources of {rows.name} are not in their images: {cause}")
        words = "Sources that are not in their images come last: %d. %s."
        log.warning(words, len(again.problems), cause)
    if again.rows and (found := embeddings_of(again.table)) is not None:
        if embeddings is None:
            embeddings = np.full((len(sources), found.shape[1]), np.nan, np.float32)
        order = sources.argsort()
        embeddings[order[sources.searchsorted(again.rows, sorter=order)]] = found
        kept.save(embeddings)
    assert embeddings is not None
    return embeddings


def _example(
    where: "Where", rows: ResultTable, own: dict[int, Embeddings], embedder: Embedder
) -> Embeddings:
    """From the table if it is there, and otherwise from its pixels."""
    if isinstance(where, str) and not Path(where).is_file():
        try:
            found = find(rows, [where], list(own))
        except UsageError:
            found = []
        if not own.keys() >= set(found):
            raise UsageError(f"{where} has no source to compare with in {rows.name}")
        if found:
            return np.array([own[row] for row in found])
    try:
        result = embedder.classifier_of(rows).classify(where)
    except RadioclfError as error:
        raise UsageError(f"{where} is not in {rows.name}, and {error}") from error
    if result.embedding is None:
        raise UsageError(f"{where} is not in {rows.name}, and has no source: {result.message}")
    return result.embedding
