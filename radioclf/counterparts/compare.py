"""Measuring the sources of a table of results in a second survey."""

import math
import re
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from radioclf.counterparts.photometry import GROWTH, Mask, Sum
from radioclf.errors import BadInput, RadioclfError, Unclassifiable, UsageError
from radioclf.images.cache import Cache
from radioclf.images.cutout import ImageSource
from radioclf.images.folders import find_fits
from radioclf.images.local import LocalImages
from radioclf.remote.images import RemoteImages
from radioclf.results.extension import Extension, extended, with_physical
from radioclf.results.originals import Originals, Refound
from radioclf.results.reading import ResultsLike
from radioclf.results.results import Results
from radioclf.results.rows import ResultTable
from radioclf.runs.workers import on_this_machine
from radioclf.schema import COMPARED
from radioclf.settings import BeamLike, Network, Paths, Progress, as_beam, as_paths, as_survey
from radioclf.sky.positions import Position
from radioclf.sky.survey import Survey
from radioclf.sources.background import Sky
from radioclf.sources.hulls import along
from radioclf.sources.ragged import Complex
from radioclf.system.machine import single_threaded_blas
from radioclf.system.threads import map_ahead
from radioclf.tables.arrow import distinct

Cells = dict[str, Any]

_SEEN_SIGMA = 3
_MOST_BLANK, _MOST_NEIGHBOURS = 0.03, 0.1
# Closer frequencies than this give no index, and their fluxes should agree.
_LEAST_LEVER = math.log(1.15)
_USUAL_SCALE_ERROR = 0.1
_COARSER = 2
_ROWS_FOR_A_PROCESS = 300


def compare(
    results: ResultsLike,
    output: str | Path | None = None,
    *,
    images: Paths | None = None,
    survey: str | None = None,
    beam: BeamLike = None,
    originals: Paths | None = None,
    original_beam: BeamLike = None,
    network: Network | None = None,
    workers: int = 1,
    progress: Progress | None = None,
    overwrite: bool = False,
) -> Results:
    """Add each source's flux in a second survey, and its spectral index or the flux that it misses.

    Parameters
    ----------
    results
        As for `evaluate`.
    images, beam, survey
        The second survey: FITS files or folders, perhaps with their beam, or one to download.
    originals, original_beam
        The images that the results came from, if they have moved, and any beam given for them.
    output, network, workers, progress, overwrite
        As for `Classifier` and its `classify_catalogue`.
    """
    if bool(images) == bool(survey):
        raise UsageError("give the second survey as either --images or --survey")
    network, own = network or Network(), find_fits(as_paths(originals or ()))
    files = find_fits(as_paths(images or ()))
    extension = Extension.start(results, output, overwrite, [*own, *files])
    rows = extension.rows
    second: ImageSource = (
        RemoteImages(network, as_survey(survey))
        if survey
        else LocalImages(files, Cache(network.cache_dir), as_beam(beam))
    )
    first = Originals(rows, own, network, as_beam(original_beam))
    wanted = [row for row in rows.sources[rows.counted[rows.sources]].tolist() if first.has(row)]
    if not wanted:
        raise RadioclfError(f"{rows.name} has no source whose image is known: give --originals")
    is_local = not (survey or first.downloads)
    processes = min(workers, len(wanted) // _ROWS_FOR_A_PROCESS) if is_local else 1
    measured: dict[int, Cells] = {}
    with single_threaded_blas():
        for some in on_this_machine(_Comparer(first, second), first.in_chunks(wanted), processes):
            measured |= some
            if progress:
                progress(len(measured), len(wanted))
    unfinished = [one["compared_message"] for one in measured.values() if one.get("may_mend")]
    if not unfinished and not any("compared_survey" in one for one in measured.values()):
        raise RadioclfError(
            f"no source could be compared: {measured[wanted[0]]['compared_message']}"
        )
    return extension.finish(_table(rows, measured), unfinished)


@dataclass(frozen=True)
class _Comparer:
    first: Originals
    second: ImageSource

    def __call__(self, rows: list[int]) -> dict[int, Cells]:
        problems: dict[int, Unclassifiable] = {}
        measured: dict[int, Cells] = {}
        for found in self.first.search(rows, problems):
            lost = BadInput("the source is not found in its own image again: classify it again")
            problems |= dict.fromkeys(found.rows[found.number < 0].tolist(), lost)
            measured |= self._compared(found)
        for row, problem in problems.items():
            measured[row] = _failed(problem)
            measured[row]["compared_message"] = str(problem).replace("--images", "--originals")
        return measured

    def _compared(self, found: Refound) -> dict[int, Cells]:
        segmentation, is_found = found.segmentation, found.number >= 0
        is_wanted = segmentation.sources.reliability > segmentation.finder.min_reliability
        is_wanted[found.number[is_found]] = True
        if not len(real := np.flatnonzero(is_wanted)):
            return {}
        segments, lengths = segmentation.segments(real), segmentation.sources.length[real]
        apertures = segments.aperture.each.split(segments.aperture.xy)
        centres = segments.coordinates_at(segments.centre[:, None])[:, 0]
        rows, sources = found.rows[is_found], real.searchsorted(found.number[is_found])
        positions = (Position(*centres[one].tolist()) for one in sources)
        others = chain.from_iterable(map_ahead(self._read, positions, self.second.concurrency, 16))
        measured = {}
        for row, one, other in zip(rows.tolist(), sources.tolist(), others, strict=True):
            if isinstance(other, Unclassifiable):
                measured[row] = _failed(other)
                continue
            sky, beam = segments.skies[one], other.cutout.beam
            reach = 4 * beam.major_arcsec + lengths[one] + lengths
            is_near = (
                abs(segments.centre - segments.centre[one]) * sky.cutout.survey.pixel_arcsec < reach
            )
            near = np.flatnonzero(is_near & (segments.image == segments.image[one]))
            everything = np.concatenate([apertures[number] for number in near])
            everything = np.unique(everything) if len(near) > 1 else everything
            measured[row] = _cells(sky, apertures[one], everything, other)
        return measured

    def _read(self, position: Position) -> Sky | Unclassifiable:
        try:
            return Sky.of(self.second.cutout(position))
        except Unclassifiable as problem:
            return problem


def _cells(sky: Sky, own: Complex, everything: Complex, other: Sky) -> Cells:
    """Neighbours in the mask are taken to have the source's own spectrum."""
    first, second = sky.cutout.survey, other.cutout.survey
    mask = Mask(sky.cutout, own, other.cutout.beam)
    here, there = mask.over(sky, everything), mask.over(other)
    alone = here if len(own) == len(everything) else mask.over(sky, own)
    cells: Cells = {"compared_survey": second.name, "compared_mhz": second.mhz or np.nan}
    if there.blank > _MOST_BLANK:
        return cells | _warned({"partly_blank": f"{there.blank:.0%} of the mask has no data"})
    if not (first.is_beam_known and second.is_beam_known and np.isfinite(here.flux + there.flux)):
        return cells | _warned({"uncalibrated": "the beam or the unit of an image is unknown"})
    if min(alone.flux, here.flux) <= 0:
        return cells | _warned({"faint": "the source has no flux under its mask"})
    warnings = {}
    if (share := 1 - alone.flux / here.flux) > _MOST_NEIGHBOURS:
        warnings["confused"] = f"neighbours give {share:.0%} of the flux under the mask"
    elif second.beam_arcsec > _COARSER * first.beam_arcsec:
        # A coarse survey sees emission that the first does not, and that may be another's.
        wider = Mask(sky.cutout, own, other.cutout.beam, 2 * GROWTH)
        around = wider.over(other)
        beyond = around.flux - there.flux * wider.over(sky, everything).flux / here.flux
        if beyond > max(_MOST_NEIGHBOURS * there.flux, 2 * around.error):
            warnings["confused"] = "the second survey has more emission just outside the mask"
    size = np.ptp(along(own), axis=0).max() * first.pixel_arcsec
    for survey in (first, second):
        if size - 3 * first.beam_arcsec > survey.largest_arcsec:
            warnings["resolved_out"] = f"{survey.name} misses emission of this size"
    cells["flux_mjy"] = alone.flux * first.flux_scale
    return cells | _warned(warnings) | _ratios(here, there, first, second)


def _ratios(here: Sum, there: Sum, first: Survey, second: Survey) -> Cells:
    """Fluxes are given as multiples of the row's own, which is not known here."""
    lever = math.log(second.mhz / first.mhz) if first.mhz and second.mhz else math.nan
    is_seen = there.flux > _SEEN_SIGMA * there.error
    ratio = (there.flux if is_seen else max(there.flux, 0) + _SEEN_SIGMA * there.error) / here.flux
    multiple, has_index = ratio / first.flux_scale, abs(lever) > _LEAST_LEVER
    if not is_seen:
        index = math.log(ratio) / lever if has_index else math.nan
        return {"compared_limit_mjy": multiple, "spectral_index_limit": index}
    error = math.hypot(there.error / there.flux, here.error / here.flux)
    cells = {"compared_flux_mjy": multiple, "compared_err_mjy": multiple * there.error / there.flux}
    if has_index:
        scales = (one.scale_error or _USUAL_SCALE_ERROR for one in (first, second))
        cells["spectral_index"] = math.log(ratio) / lever
        cells["spectral_index_err"] = error / abs(lever)
        cells["spectral_index_scale_err"] = math.hypot(*scales) / abs(lever)
    elif abs(lever) <= _LEAST_LEVER and second.beam_arcsec > first.beam_arcsec:
        cells |= {"missing_share": 1 - 1 / multiple, "missing_share_err": error / multiple}
    return cells


def _warned(reasons: dict[str, str]) -> Cells:
    return {"compared_flags": " ".join(reasons), "compared_message": "; ".join(reasons.values())}


def _failed(problem: Unclassifiable) -> Cells:
    return _warned({problem.status.value: str(problem)}) | {"may_mend": not problem.is_final}


def _table(rows: ResultTable, measured: dict[int, Cells]) -> pa.Table:
    by_row, columns = [measured.get(source, {}) for source in rows.source_of.tolist()], {}
    # Results of release 0.2.0 have no flux of their own.
    flux, under_mask = rows.result("flux_mjy"), [cells.get("flux_mjy", np.nan) for cells in by_row]
    for name, column in COMPARED.items():
        blank = "" if column.type is str else np.nan
        values = np.array(
            [cells.get(name, blank) for cells in by_row], object if not blank else float
        )
        if column.unit == "mJy":
            values *= np.where(np.isnan(flux), under_mask, flux)
        columns[name] = values if column.type is str else values.round(3)
    table = extended(_with_earlier_renamed(rows, set(columns["compared_survey"])), columns)
    has_new_index = np.isfinite(columns["spectral_index"]).any()
    if has_new_index and "z_used" in rows.our_columns and "z_used" in table.column_names:
        return with_physical(table, rows.result("z_used"))
    return table


def _with_earlier_renamed(rows: ResultTable, surveys: set[str]) -> ResultTable:
    """Keep an earlier comparison with another survey, under names that end with that survey's."""
    earlier = set(rows.text("compared_survey")) - {""}
    if "compared_survey" not in rows.our_columns or earlier <= surveys:
        return rows
    ending = re.sub(r"\W+", "_", min(earlier).lower(), flags=re.ASCII)
    names = (f"{name}_{ending}" if name in COMPARED else name for name in rows.table.column_names)
    return replace(rows, table=rows.table.rename_columns(distinct(names)))
