"""Finding the host galaxies of a table of results in an optical or infrared catalogue."""

import logging
from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from radioclf.counterparts.likelihood import COVERED_ARCSEC, Matches, Objects, RadioSources, match
from radioclf.counterparts.optical import SURVEYS, Optical, is_file
from radioclf.errors import RadioclfError
from radioclf.results import physical
from radioclf.results.cells import NO_ROW, beside, table_of, texts
from radioclf.results.layout import host_records
from radioclf.results.reading import ResultsLike
from radioclf.results.record_cell import as_json
from radioclf.results.results import Results
from radioclf.results.step import Step
from radioclf.results.table import ResultTable
from radioclf.schema import HOSTS
from radioclf.settings import Network, Progress
from radioclf.sources.ragged import Indices, Real
from radioclf.tables.arrow import MAX_CELL_CHARACTERS
from radioclf.tables.catalogue import CatalogueLike
from radioclf.tables.choice import ColumnChoice

log = logging.getLogger(__name__)

LIKELY = 0.8

_LEAST_RUNNER_UP = 0.01
# How far a host may lie from a centre, for a release that gave no core: at least, and by size.
_CENTRE_ARCSEC = 1.5
_CENTRE_SHARE = 0.12


@dataclass(frozen=True)
class HostOptions:
    """The catalogue's columns that the user has named, which the rows record."""

    magnitude: str | None
    redshift: str | None
    position: ColumnChoice

    def record(self, copied_columns: list[str]) -> str:
        position = {key: value for key, value in asdict(self.position).items() if value}
        named = {"magnitude": self.magnitude, "redshift": self.redshift, "position": position}
        stated = {key: value for key, value in named.items() if value}
        record = as_json(stated | {"columns": copied_columns})
        if len(record) > MAX_CELL_CHARACTERS:
            raise RadioclfError(
                f"the catalogue has {len(copied_columns):,} columns, and their names take over "
                f"{MAX_CELL_CHARACTERS:,} characters: keep fewer"
            )
        return record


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
    inputs = [Path(str(catalogue))] if is_file(catalogue) else []
    step = Step.start(results, output, overwrite, inputs)
    options = HostOptions(magnitude, redshift, columns or ColumnChoice())
    found = _search(step.rows, catalogue, options, network or Network(), progress)
    counts = Counter(texts(found, "host_status"))
    log.info(
        "Rows with a likely host: %s. A doubtful one: %s. No likely host: %s. "
        "Outside the catalogue: %s.",
        *(f"{counts[status]:,}" for status in ("likely", "doubtful", "none", "no_coverage")),
    )
    return step.finish(step.facts.with_hosts(found))


def hosts_again(rows: ResultTable, earlier: pa.Table, network: Network) -> pa.Table:
    """Repeat an `earlier` search, as its rows record it. Raises if it cannot."""
    name = max(texts(earlier, "host_catalogue"))
    catalogue = rows.file_named(name) or (name if name in SURVEYS else None)
    records = host_records(earlier["host_record"])
    if not catalogue or not records or "options_unknown" in records[0]:
        raise RadioclfError(f"{name} is not at hand, or its options are not recorded")
    record = records[0]
    position = ColumnChoice(**record.get("position", {}))
    options = HostOptions(record.get("magnitude"), record.get("redshift"), position)
    return _search(rows, catalogue, options, network, None)


def _search(
    rows: ResultTable,
    catalogue: CatalogueLike,
    options: HostOptions,
    network: Network,
    progress: Progress | None,
) -> pa.Table:
    sources, source_of = _sources(rows)
    optical = Optical.load(catalogue, options.position, sources.core, network, progress)
    optical = replace(optical, name=_as_named_before(optical.name, rows))
    objects = Objects(
        optical.objects.coordinates,
        optical.magnitudes(options.magnitude) if options.magnitude else None,
        optical.redshifts(options.redshift) if options.redshift else None,
    )
    found = match(sources, objects, optical.cone_arcsec)
    if not found.is_covered.any():
        raise RadioclfError(
            f"{optical.name} does not cover the sources: it has no object within "
            f"{COVERED_ARCSEC / 60:.0f}' of any. Check its position columns and their units"
        )
    return _table(found, source_of, optical, objects.redshifts, options)


def _sources(rows: ResultTable) -> tuple[RadioSources, Indices]:
    """List each source once, in order of Dec, and give each row's number there, or `NO_ROW`."""
    core = np.column_stack([rows.result("core_ra_deg"), rows.result("core_dec_deg")])
    core = np.where(np.isnan(core), rows.centres, core)
    size = np.nan_to_num(np.fmin(rows.result("las_arcsec"), rows.result("size_arcsec")))
    error = rows.result("core_err_arcsec")
    error = np.where(np.isnan(error), np.hypot(_CENTRE_ARCSEC, _CENTRE_SHARE * size), error)
    wanted = np.flatnonzero(rows.is_galaxy & np.isfinite(core[:, 0]))
    if not len(wanted):
        raise RadioclfError(f"{rows.name} has no source with a position")
    # Complex numbers sort by their real part first.
    _, first, which = np.unique(core[wanted] @ (1j, 1), return_index=True, return_inverse=True)
    source_of = np.full(len(rows), NO_ROW)
    source_of[wanted] = which
    every_row = RadioSources(
        core=core,
        error=error,
        has_core=np.isfinite(rows.result("core_flux_mjy")),
        centre=rows.centres,
        size=size,
        pa_deg=np.nan_to_num(rows.result("pa_deg")),
    )
    return every_row.take(wanted[first]), source_of


def _as_named_before(name: str, rows: ResultTable) -> str:
    """A file that has been searched before keeps its name, though it be reached another way."""
    for names in rows.layout.hosts:
        for earlier in set(rows.text(names["host_catalogue"])) - {""}:
            file = rows.file_named(earlier)
            is_moved = not file and Path(earlier).name == Path(name).name
            if is_file(name) and (is_moved or (file and file.samefile(name))):
                return earlier
    return name


def _table(
    found: Matches,
    source_of: Indices,
    optical: Optical,
    redshifts: Real | None,
    options: HostOptions,
) -> pa.Table:
    best, second = found.objects.T
    best_chance, second_chance = found.chances.T
    has_host = best_chance > found.no_host
    status = np.select(
        [~found.is_covered, ~has_host, best_chance <= LIKELY],
        ["no_coverage", "none", "doubtful"],
        "likely",
    )
    # With no likely host, the best of the unlikely is shown as the runner-up.
    runner_up = np.where(has_host, second, best)
    runner_up_chance = np.where(has_host, second_chance, best_chance)
    runner_up[runner_up_chance < _LEAST_RUNNER_UP] = NO_ROW

    def by_row(values: np.ndarray, blank: object) -> np.ndarray:
        return np.append(values.astype(object) if blank == "" else values, [blank])[source_of]

    host = by_row(np.where(has_host, best, NO_ROW), NO_ROW)
    id_column = optical.id_column()
    columns = {"host_status": by_row(status, "")}
    for prefix, rows, chance in (
        ("host", host, best_chance),
        ("host2", by_row(runner_up, NO_ROW), runner_up_chance),
    ):
        is_named = rows != NO_ROW
        ra, dec = optical.objects.coordinates[rows].round(7).T
        columns[f"{prefix}_id"] = optical.ids(rows, id_column)
        columns[f"{prefix}_ra_deg"] = np.where(is_named, ra, np.nan)
        columns[f"{prefix}_dec_deg"] = np.where(is_named, dec, np.nan)
        columns[f"{prefix}_p"] = np.where(is_named, chance[source_of].round(4), np.nan)

    z = np.full(len(host), np.nan)
    if redshifts is not None:
        z = np.where(host == NO_ROW, np.nan, redshifts[host])
    if unusable := np.count_nonzero(np.isfinite(z) & np.isnan(physical.usable(z))):
        words = "Hosts whose %s is no redshift, and that get no power: %d."
        log.warning(words, options.redshift, unusable)
    own = optical.own_columns(host, id_column)
    is_sought = (source_of != NO_ROW).astype(np.intp)
    columns["host_z_given"] = z
    columns["host_catalogue"] = np.array(["", optical.name], object)[is_sought]
    columns["host_record"] = np.array(["", options.record(own.column_names)], object)[is_sought]
    return beside(table_of(columns, HOSTS), own)
