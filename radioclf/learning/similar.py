"""Ranking the sources of a table of results by likeness to examples, or by unlikeness to all."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import RadioclfError, UsageError
from radioclf.learning.embedder import Embedder, embeddings_of
from radioclf.learning.kept import KeptEmbeddings
from radioclf.model import likeness
from radioclf.model.card import Card, find_model
from radioclf.model.likeness import Embeddings
from radioclf.results.extension import Extension, extended
from radioclf.results.names import find
from radioclf.results.reading import ResultsLike
from radioclf.results.results import Results
from radioclf.results.rows import ResultTable
from radioclf.schema import RANKS
from radioclf.settings import BeamLike, Network, Paths, Progress, as_paths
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
    images: Paths | None = None,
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
    examples: list[Any] = (
        [*to] if isinstance(to, list | tuple) and not isinstance(to, Position) else [to]
    )
    if odd == bool(examples):
        raise UsageError("give either examples with --to, or --odd")
    extension = Extension.start(results, output, overwrite, as_paths(images or ()))
    rows = extension.rows
    embedder = Embedder(model, images, beam, network, workers, progress)
    sources, embeddings = _embedded(rows, embedder, Card.load(find_model(model)))
    scores = np.full(len(rows), np.nan)
    if odd:
        scores[sources] = likeness.oddness(embeddings)
    else:
        own = dict(zip(sources.tolist(), embeddings, strict=True))
        wanted = np.vstack([_example(one, rows, own, embedder) for one in examples])
        scores[sources] = likeness.similarity(embeddings, wanted)
    name, scores = "oddness" if odd else "similarity", scores[rows.source_of]
    table = extended(rows, {name: scores.round(5)}, without=RANKS)
    return extension.finish(table.take(np.argsort(-scores, kind="stable")))


def _embedded(
    rows: ResultTable, embedder: Embedder, card: Card
) -> tuple[NDArray[np.intp], Embeddings]:
    """The rows that stand for a source that can be ranked, in order of position."""
    stored = embeddings_of(rows) if rows.models == [card.identity] else None
    can_rank = rows.counted & (stored is not None or np.isfinite(rows.coordinates).all(axis=1))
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
    kept = KeptEmbeddings(rows, sources, embedder, card)
    embeddings = kept.load()
    wanted = np.arange(len(sources))
    if embeddings is not None:
        wanted = wanted[np.isnan(embeddings).any(axis=1)]
        if not len(wanted):
            return embeddings
    again, lost = embedder.classify_again(rows, sources[wanted])
    found = embeddings_of(again)
    assert found is not None
    found[list(lost)] = np.nan
    embeddings = found if embeddings is None else embeddings
    embeddings[wanted] = found
    if lost:
        cause = next(iter(lost.values()))
        if len(sources) - len(lost) < 2:
            raise RadioclfError(f"the sources of {rows.name} are not in their images: {cause}")
        log.warning("Sources that are not in their images come last: %d. %s.", len(lost), cause)
    if len(lost) < len(wanted):
        kept.save(embeddings)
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
