"""Choosing which sources a report shows, as a page or as a figure."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from radioclf.drawing.pictures import Pictures
from radioclf.errors import UsageError
from radioclf.images.given import ImagesLike
from radioclf.results.derive import derive
from radioclf.results.facts import Facts
from radioclf.results.names import find
from radioclf.results.originals import Originals
from radioclf.results.reading import ResultsLike
from radioclf.results.shapes import is_shapeless, is_worth_a_look
from radioclf.results.step import Step
from radioclf.results.table import ResultTable
from radioclf.results.truth import Truth, TruthLike, describe_conflicts
from radioclf.review.fractions import draw
from radioclf.review.html import MAX_ROWS, write_page
from radioclf.review.packing import packed
from radioclf.settings import DEFAULT_PICTURES, BeamLike, Network, Progress
from radioclf.status import Flag
from radioclf.system.output import Output

log = logging.getLogger(__name__)

MAX_PICTURES = 20_000
DEFAULT_PANELS = 20
MAX_PANELS = 1000
_SAMPLE_SHARE = 0.4
_POINT_ARCSEC = 8
_MOST_EXTENDED = 4000


def write_report(
    results: ResultsLike,
    output: str | Path,
    *,
    images: "ImagesLike | None" = None,
    beam: BeamLike = None,
    sort: str | None = None,
    choose: str | Sequence[str] = (),
    pictures: int | None = None,
    truth: TruthLike | None = None,
    truth_map: Mapping[str, str] | None = None,
    truth_is_random: bool = False,
    model: str | Path | None = None,
    network: Network | None = None,
    workers: int = 1,
    progress: Progress | None = None,
    overwrite: bool = False,
) -> None:
    """Write the page on which a person reviews a table of results, or a figure for a paper.

    Parameters
    ----------
    results, truth, truth_map, truth_is_random, model
        As for `evaluate`. Labels, if there are any, are shown as decisions.
    output
        ``.html`` for the page, or ``.pdf`` for the figure.
    images
        FITS files or folders for the pictures. By default, the file or service that each row names.
    sort
        ``confidence`` for the least confident first, ``random``, or any other numeric column for
        its highest first. By default, the order that `similar` gave, or else ``review``: as
        ``confidence``, but with the sources that are worth a look first.
    choose
        Names, positions or classes. The page has these sources first, and the figure only these.
    pictures
        How many sources get one. By default, up to 20,000 on the page and 20 in the figure.
    beam, network, workers, progress, overwrite
        As for `Classifier` and its `classify_catalogue`.
    """
    is_figure = _is_figure(Path(output), pictures)
    step = Step.start(results, None, overwrite, [], model)
    rows = step.rows
    if "flux_is_limit" not in rows.our_columns:
        rows = replace(rows, table=derive(Facts.of(rows)))
    if len(rows) > MAX_ROWS and not is_figure:
        raise UsageError(f"a page holds {MAX_ROWS:,} rows, not {len(rows):,}: select some first")
    given = Truth.load(rows, () if truth is None else truth, truth_map, truth_is_random)
    originals = Originals(rows, images, beam, network)
    report = Output(Path(output), overwrite, [*step.inputs, *given.files, *originals.images])
    for line in describe_conflicts(given.conflicts):
        log.warning("%s", line)

    drawn = draw(rows)
    wanted = [choose] if isinstance(choose, str) else list(map(str, choose))
    order, ordered_by = _order(rows, sort or _usual_order(rows), drawn)
    chosen = find(rows, wanted, order)
    artist = Pictures(rows, originals, workers)

    def first(count: int, *candidates: Iterable[int]) -> list[int]:
        return list(islice(filter(artist.can_draw, dict.fromkeys(chain(*candidates))), count))

    if is_figure:
        from radioclf.drawing.figure import write_figure

        count = max(DEFAULT_PANELS, len(wanted)) if pictures is None else pictures
        shown = first(count, chosen if wanted else order)
        if len(chosen) > len(shown):
            log.warning("Drawing %d of the %d chosen: see --pictures.", len(shown), len(chosen))
        found = dict(artist.draw(shown, [], copy, progress, []))
        write_figure(report, given, {row: found[row] for row in shown if row in found})
        return

    order = list(dict.fromkeys(chosen + order))
    count = DEFAULT_PICTURES if pictures is None else pictures
    # What is still to be decided comes first, so that a page made with --truth carries on.
    to_draw = [row for row in drawn if row not in given.by_source]
    to_see = [row for row in order if row not in given.by_source]
    sample = first(int(_SAMPLE_SHARE * count), to_draw)
    wide = first(count, chosen[: count - len(sample)], sample, to_see, order)
    worth = is_worth_a_look(rows)[to_see].sum()
    log.info("Sources that are undecided and worth a look: %s.", f"{worth:,}")
    others = []
    if pictures is None:
        others = first(MAX_PICTURES, wide, to_draw[:count], order)[len(wide) :]
    # A reviewer needs the sky round a lobe, to find the rest of its galaxy.
    is_extended = rows.counted & (rows.result("las_arcsec") > _POINT_ARCSEC)
    wide += [row for row in others if is_extended[row]][:_MOST_EXTENDED]
    narrow = sorted(set(others) - set(wide))
    if chosen:
        ordered_by = f"the chosen sources, then {ordered_by}"
    drawings = artist.draw(wide, narrow, packed, progress, cached_only=others)
    write_page(report, given, order, ordered_by, drawn, drawings)


def _is_figure(output: Path, pictures: int | None) -> bool:
    suffix = output.suffix.lower()
    if suffix not in (".html", ".htm", ".pdf"):
        raise UsageError(
            f"{output} must end in .html for the page, or .pdf for a figure. For a catalogue, use "
            "radioclf export"
        )
    is_figure = suffix == ".pdf"
    if pictures is not None:
        if is_figure and pictures not in range(1, MAX_PANELS + 1):
            raise UsageError(f"a figure holds 1 to {MAX_PANELS:,} pictures")
        if not is_figure and pictures not in range(MAX_PICTURES + 1):
            raise UsageError(f"a page holds 0 to {MAX_PICTURES:,} pictures")
    return is_figure


def _usual_order(rows: ResultTable) -> str:
    """That which ``similar`` gave, if it made the table."""
    ranks = (name for name in ("similarity", "oddness") if name in rows.layout.single)
    return next(ranks, "review")


def _order(rows: ResultTable, sort: str, drawn: list[int]) -> tuple[list[int], str]:
    """One row of each source, those with no class last, and the order in words."""
    if sort == "review":
        # The confidence is at most 1, so it only orders the sources within each kind.
        keys = rows.probabilities.max(axis=1) + np.select(
            [is_worth_a_look(rows), rows.flagged(Flag.FAINT) | is_shapeless(rows)], [0, 4], 2
        )
        words = "those worth a look first and the faint last, each from the least confident"
    elif sort == "confidence":
        keys = rows.probabilities.max(axis=1)
        words = "least confident first"
    elif sort == "random":
        keys = np.zeros(len(rows))
        keys[drawn] = range(len(drawn))
        words = "in random order"
    elif column := rows.column(str(sort)):
        keys = -rows.numbers(column)
        words = f"highest {column} first"
    else:
        raise UsageError(
            f"cannot sort by {sort}: give review, confidence, random, or a column like p_bent"
        )
    order = np.lexsort((keys, ~rows.is_galaxy))
    return order[rows.source_of[order] == order].tolist(), words
