"""Finding the host galaxies of a table of results in an optical or infrared catalogue."""

import logging
import os
from pathlib import Path

import numpy as np
import pyarrow as pa

from radioclf.counterparts.likelihood import COVERED_ARCSEC, Matches, RadioSources, match
from radioclf.errors import RadioclfError, UsageError
from radioclf.results import distances
from radioclf.results.extension import Extension, extended, with_physical
from radioclf.results.names import name_column
from radioclf.results.reading import ResultsLike
from radioclf.results.results import Results, side_by_side
from radioclf.results.rows import HOST_PREFIX, ResultTable
from radioclf.schema import HOSTS
from radioclf.settings import Network, Progress
from radioclf.sky.matching import Coordinates
from radioclf.sources.ragged import Indices, Real
from radioclf.tables.arrow import SAMPLE_ROWS, as_text, distinct
from radioclf.tables.catalogue import Catalogue, CatalogueLike
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.columns import find_column

log = logging.getLogger(__name__)

LIKELY = 0.8
SURVEYS = ("allwise", "sdss")

_LEAST_RUNNER_UP = 0.01
# Beyond these, a cell is a stand-in for "unknown", such as 99.
_MAGNITUDES = (-5, 40)


def hosts(
    results: ResultsLike,
    catalogue: CatalogueLike,
    output: str | Path | None = None,
    *,
    magnitude: str | None = None,
    redshift: str | None = None,
    columns: ColumnChoice | None = None,
    network: Network | None = None,
    progress: Progress | None = None,
    overwrite: bool = False,
) -> Results:
    """Add each source's likeliest host, the runner-up, and the host's own columns.

    Parameters
    ----------
    results
        As for `evaluate`.
    catalogue, columns
        A table as for `Classifier.classify_catalogue`, or ``allwise`` or ``sdss`` to ask CDS.
    magnitude
        A column of the catalogue. Objects as bright as the other hosts are then preferred.
    redshift
        A column of the catalogue, which adds sizes in kpc and powers.
    output, network, progress, overwrite
        As for `Classifier` and its `classify_catalogue`.
    """
    is_file = isinstance(catalogue, str | os.PathLike) and os.path.exists(catalogue)
    extension = Extension.start(results, output, overwrite, [Path(str(catalogue))] * is_file)
    rows = extension.rows
    sources, source_of = _sources(rows)
    if isinstance(catalogue, str) and not is_file and catalogue.lower() in SURVEYS:
        name, objects, cone = _downloaded(catalogue, sources.core, network or Network(), progress)
    elif isinstance(catalogue, str) and not is_file and catalogue.isalnum():
        raise UsageError(f"{catalogue} is no file, and none of {', '.join(SURVEYS)}")
    else:
        name = Path(str(catalogue)).name if is_file else "a table"
        objects, cone = Catalogue.load(catalogue, columns or ColumnChoice()), np.inf
    if not len(objects):
        raise RadioclfError(f"{name} has no objects")
    if objects.problems:
        row, problem = min(objects.problems.items())
        words = "Objects in %s with no position, which are left out: %d. In row %d, %s."
        log.warning(words, name, len(objects.problems), row + 1, problem)
    if redshift:
        _check_redshifts(objects, redshift)
    found = match(
        sources, objects.coordinates, _magnitudes(objects, magnitude) if magnitude else None, cone
    )
    if not found.is_covered.any():
        raise RadioclfError(
            f"{name} does not cover the sources: it has no object within "
            f"{COVERED_ARCSEC / 60:.0f}' of any. Check its position columns and their units"
        )

    added, host = _columns(found, source_of, objects)
    earlier = [one for one in rows.our_columns if one.startswith(HOST_PREFIX)]
    own = _own_columns(objects.table, host)
    z = (
        np.where(added["host_p"] > 0.5, objects.numbers(redshift)[host], np.nan)
        if redshift
        else None
    )
    del objects, found, sources
    table = side_by_side(extended(rows, added, earlier), own)
    if z is None:
        return extension.finish(table, hostcat=name)
    if unusable := np.count_nonzero(np.isfinite(z) & np.isnan(distances.usable(z))):
        log.warning("Hosts whose %s is no redshift, and that get no power: %d.", redshift, unusable)
    return extension.finish(with_physical(table, z), hostcat=name, **distances.ASSUMPTIONS)


def _sources(rows: ResultTable) -> tuple[RadioSources, Indices]:
    """List each source once, in order of Dec, and give each row's number there, or -1."""
    core = np.column_stack([rows.result("core_ra_deg"), rows.result("core_dec_deg")])
    size = np.nan_to_num(np.fmin(rows.result("las_arcsec"), rows.result("size_arcsec")))
    core = np.where(np.isnan(core), rows.centres, core)
    # An earlier release gave only a centre.
    error = rows.result("core_err_arcsec")
    error = np.where(np.isnan(error), np.hypot(1.5, 0.12 * size), error)
    wanted = np.flatnonzero(rows.counted & np.isfinite(core[:, 0]))
    if not len(wanted):
        raise RadioclfError(f"{rows.name} has no source with a position")
    _, first, which = np.unique(core[wanted] @ (1j, 1), return_index=True, return_inverse=True)
    source_of = np.full(len(rows), -1)
    source_of[wanted] = which
    has_core, angle = (
        np.isfinite(rows.result("core_flux_mjy")),
        np.nan_to_num(rows.result("pa_deg")),
    )
    known = core, error, has_core, rows.centres, size, angle
    return RadioSources._make(column[wanted[first]] for column in known), source_of


def _downloaded(
    name: str, cores: Coordinates, network: Network, progress: Progress | None
) -> tuple[str, Catalogue, float]:
    from radioclf.remote import xmatch

    survey = xmatch.HOST_SURVEYS[name.lower()]
    table = xmatch.objects_round(cores, survey, network, progress)
    if table is None:
        raise RadioclfError(f"{name} does not cover the sources: it has no object near any")
    table = table[[survey.id_column, *(one for one in table.colnames if one != survey.id_column)]]
    table[survey.id_column].meta["ucd"] = "meta.id;meta.main"
    return survey.table, Catalogue.load(table, ColumnChoice()), xmatch.CONE_ARCSEC


def _magnitudes(objects: Catalogue, column: str) -> Real:
    values = _numbers(objects, column, "magnitudes")
    values[(values < _MAGNITUDES[0]) | (values > _MAGNITUDES[1])] = np.nan
    if np.isnan(values).all():
        raise UsageError(f"{column} holds no magnitudes: all lie outside {_MAGNITUDES}")
    return values


def _check_redshifts(objects: Catalogue, column: str) -> None:
    values = _numbers(objects, column, "redshifts")
    if np.isnan(distances.usable(values)).all():
        example = values[np.isfinite(values)][0]
        raise UsageError(f"{column} holds no redshifts, only such values as {example:g}")


def _numbers(objects: Catalogue, column: str, what: str) -> Real:
    if np.isnan(values := objects.numbers(column)).all():
        cells = as_text(objects.table[find_column(objects.table, column)][:SAMPLE_ROWS])
        example = next(filter(None, cells.to_pylist()), "")
        held = f"text, such as {example[:40]!r}" if example else "nothing"
        raise UsageError(f"{column} must hold {what}, but it holds {held}")
    return values


def _columns(
    found: Matches, source_of: Indices, objects: Catalogue
) -> tuple[dict[str, np.ndarray], Indices]:
    """Make the schema's columns, and give each row's host among the objects, or -1."""
    best, second = found.chances.T
    has_host = best > found.no_host
    statuses = np.array(["no_coverage", "none", "doubtful", "likely", ""], object)
    status = found.is_covered * (1 + has_host * (1 + (best > LIKELY)))
    columns = {"host_status": statuses[np.append(status, -1)[source_of]]}
    # With no likely host, the best of the unlikely is shown as the runner-up.
    runner_up = np.where(has_host, found.objects[:, 1], found.objects[:, 0])
    second = np.where(has_host, second, best)
    numbers = {}
    for prefix, object_of, chance, is_named in (
        ("host", found.objects[:, 0], best, has_host),
        ("host2", runner_up, second, second >= _LEAST_RUNNER_UP),
    ):
        numbers[prefix] = row = np.append(np.where(is_named, object_of, -1), -1)[source_of]
        values = np.column_stack([objects.coordinates[row].round(7), chance[source_of].round(4)])
        values[row < 0] = np.nan
        columns[f"{prefix}_id"] = _ids(objects.table, row)
        names = (f"{prefix}_{name}" for name in ("ra_deg", "dec_deg", "p"))
        columns.update(zip(names, values.T, strict=True))
    return columns, numbers["host"]


def _ids(table: pa.Table, rows: Indices) -> np.ndarray:
    """From the column of names, or else as row numbers from 1."""
    taken = pa.array(rows, mask=rows < 0)
    name = name_column(table, table.column_names)
    ids = table[name].take(taken) if name else pa.array(rows + 1, mask=rows < 0)
    return as_text(ids).to_numpy(zero_copy_only=False)


def _own_columns(table: pa.Table, rows: Indices) -> pa.Table:
    """The host's cells, each under its own name with a prefix."""
    ids = name_column(table, table.column_names)
    table = table.drop_columns([ids] * (ids.lower() == "id")).take(pa.array(rows, mask=rows < 0))
    names = (HOST_PREFIX + name for name in table.column_names)
    return table.rename_columns(distinct([*HOSTS, *names])[len(HOSTS) :])
