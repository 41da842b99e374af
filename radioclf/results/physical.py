"""Sizes in kiloparsecs and radio powers, from the best redshift and spectral index of each row."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import pyarrow as pa

from radioclf.errors import RadioclfError, UsageError
from radioclf.results.cells import numbers, table_of, texts
from radioclf.results.facts import Facts
from radioclf.schema import PHYSICAL
from radioclf.sky.matching import ARCSEC
from radioclf.status import Flag
from radioclf.tables.arrow import as_text
from radioclf.tables.numbers import Numbers, matches

COSMOLOGY = "Planck18"
SPECTRAL_INDEX = -0.7
POWER_MHZ = 1400
ASSUMPTIONS = {"cosmo": COSMOLOGY, "alpha": str(SPECTRAL_INDEX)}
GIVEN = "given"

# Sources' indices scatter by about this much, so a looser measurement is worse than the mean.
_LOOSEST_INDEX = 0.4
_LEAST_HOST_CHANCE = 0.5
# Beyond these, a cell is a stand-in for "unknown", such as -1 or 99.
_REDSHIFTS = np.geomspace(1e-4, 9, 600)


def usable(redshifts: Numbers) -> Numbers:
    return np.where((redshifts >= _REDSHIFTS[0]) & (redshifts <= _REDSHIFTS[-1]), redshifts, np.nan)


def with_cosmology(facts: Facts, name: str | None) -> Facts:
    """Record a choice of cosmology, which then holds in every later command."""
    if name is None:
        return facts
    chosen = {"cosmology_given": np.full(len(facts), _known(name), object)}
    return facts.with_columns(table_of(chosen, PHYSICAL))


def cosmology_of(table: pa.Table) -> str:
    return _given_cosmology(table) or COSMOLOGY


def _given_cosmology(table: pa.Table) -> str:
    """One holds for a whole table, also for rows that were stacked under it."""
    names = sorted(set(map(_known, set(texts(table, "cosmology_given")) - {""})))
    if len(names) > 1:
        raise RadioclfError(
            f"the tables assume {' and '.join(names)}: export each with the same --cosmology first"
        )
    return "".join(names)


def _known(name: str) -> str:
    from astropy.cosmology import available

    for known in available:
        if known.lower() == str(name).strip().lower():
            return known
    raise UsageError(f"astropy has no cosmology {name!r}: choose from {', '.join(available)}")


def physical_columns(
    measured: pa.Table,
    hosts: Sequence[pa.Table],
    comparisons: Mapping[str, pa.Table],
    is_artefact: np.ndarray,
) -> pa.Table:
    """`comparisons` are by the suffix of their columns. An artefact gets no figure."""
    z, origins = _best_redshifts(measured, hosts)
    z[is_artefact] = np.nan
    has_z = np.isfinite(z)
    index, index_error, index_names = _best_indices(comparisons, len(measured))

    cosmology = cosmology_of(measured)
    distance = _distance_kpc(z, cosmology)
    kpc_per_arcsec = ARCSEC * distance / (1 + z) ** 2
    las = numbers(measured, "las_arcsec")
    flux = numbers(measured, "total_flux_mjy")
    mhz = numbers(measured, "frequency_mhz")
    power = np.where(flux > 0, flux * _power_per_mjy(z, distance, index, mhz), np.nan)
    # The index carries the flux from the frequency at which it was emitted to that of the power.
    from_index = index_error * np.log(mhz * (1 + z) / POWER_MHZ)
    from_flux = numbers(measured, "total_flux_err_mjy") / np.where(flux > 0, flux, np.nan)
    columns = {
        "size_kpc": _rounded(np.where(las > 0, las * kpc_per_arcsec, np.nan)),
        "power_err_w_hz": _rounded(power * np.hypot(np.nan_to_num(from_flux), from_index)),
        "power_w_hz": _rounded(power),
        "assumptions": np.where(has_z, f"{cosmology} alpha=" + index_names, ""),
        "size_limit_kpc": _rounded(numbers(measured, "las_limit_arcsec") * kpc_per_arcsec),
        "z_used": z,
        "z_from": np.where(has_z, origins, ""),
        "index_used": np.where(has_z, index, np.nan),
        "z_given": numbers(measured, "z_given"),
        "cosmology_given": np.full(len(z), _given_cosmology(measured), object),
    }
    return table_of(columns, PHYSICAL)


def _best_redshifts(measured: pa.Table, hosts: Sequence[pa.Table]) -> tuple[Numbers, np.ndarray]:
    """The user's own comes first, then a likely host's, then a doubtful one's."""
    z = usable(numbers(measured, "z_given"))
    if "flags" in measured.column_names:
        # It is that of whatever lies at the row's position.
        z[matches(as_text(measured["flags"]), Flag.OFF_CENTRE)] = np.nan
    origins = np.full(len(z), GIVEN, object)
    for status in ("likely", "doubtful"):
        for found in hosts:
            own = usable(numbers(found, "host_z_given"))
            serves = np.isnan(z) & np.isfinite(own) & (texts(found, "host_status") == status)
            serves &= numbers(found, "host_p") > _LEAST_HOST_CHANCE
            z[serves] = own[serves]
            origins[serves] = texts(found, "host_catalogue")[serves]
    return z, origins


def _best_indices(
    comparisons: Mapping[str, pa.Table], count: int
) -> tuple[Numbers, Numbers, np.ndarray]:
    """Take the unflagged index with the least error. Give that error, and say which it is."""
    index = np.full(count, SPECTRAL_INDEX)
    names = np.full(count, str(SPECTRAL_INDEX), object)
    least_error = np.full(count, _LOOSEST_INDEX)
    for suffix, found in comparisons.items():
        scale_error = np.nan_to_num(numbers(found, "spectral_index_scale_err"))
        error = np.hypot(numbers(found, "spectral_index_err"), scale_error)
        is_better = (error < least_error) & (texts(found, "compared_flags") == "")
        index[is_better] = numbers(found, "spectral_index")[is_better]
        names[is_better] = f"spectral_index{suffix}"
        least_error[is_better] = error[is_better]
    return index, least_error, names


def redshifts_behind(power: Numbers, flux_mjy: Numbers) -> Numbers:
    """Find the redshifts at which fluxes at 1.4 GHz, of the usual index, have these powers."""
    known = _power_per_mjy(_REDSHIFTS, _luminosity_distances(COSMOLOGY), SPECTRAL_INDEX, POWER_MHZ)
    return np.exp(np.interp(np.log(power / flux_mjy), np.log(known), np.log(_REDSHIFTS)))


def _power_per_mjy(
    z: Numbers, distance_kpc: Numbers, index: Numbers | float, mhz: Numbers | float
) -> Numbers:
    from astropy import units

    sphere = 4 * np.pi * (distance_kpc * units.kpc) ** 2
    emitted_mhz = mhz * (1 + z)
    return (sphere * units.mJy).to_value("W/Hz") / (1 + z) * (POWER_MHZ / emitted_mhz) ** index


def _distance_kpc(z: Numbers, cosmology: str) -> Numbers:
    """Interpolated, since astropy integrates afresh for each, and there may be a million."""
    return np.exp(
        np.interp(np.log(z), np.log(_REDSHIFTS), np.log(_luminosity_distances(cosmology)))
    )


@cache
def _luminosity_distances(name: str) -> Numbers:
    from astropy import cosmology

    return getattr(cosmology, name).luminosity_distance(_REDSHIFTS).to_value("kpc")


def _rounded(values: Numbers) -> Numbers:
    is_known = np.isfinite(values)
    values[is_known] = [float(f"{value:.4g}") for value in values[is_known].tolist()]
    return values
