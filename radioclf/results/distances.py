"""Sizes in kiloparsecs and radio powers, from redshifts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from radioclf.schema import PHYSICAL
from radioclf.sky.matching import ARCSEC
from radioclf.status import Flag
from radioclf.tables.arrow import as_text, declared, from_columns
from radioclf.tables.numbers import Numbers, as_numbers

COSMOLOGY = "Planck18"
SPECTRAL_INDEX, POWER_MHZ = -0.7, 1400
ASSUMPTIONS = {"cosmo": COSMOLOGY, "alpha": str(SPECTRAL_INDEX)}

# Sources' indices scatter by about this much, so a looser measurement is worse than the mean.
_LOOSEST_INDEX = 0.4
# Beyond these, a cell is a stand-in for "unknown", such as -1 or 99.
_REDSHIFTS = np.geomspace(1e-4, 9, 600)


def usable(redshifts: Numbers) -> Numbers:
    return np.where((redshifts >= _REDSHIFTS[0]) & (redshifts <= _REDSHIFTS[-1]), redshifts, np.nan)


def physical_columns(results: pa.Table, redshifts: Numbers) -> pa.Table:
    """A row with no redshift, an artefact, or a position beside its source gets no figure."""
    from astropy import cosmology, units

    def column(name: str) -> Numbers:
        is_there = name in results.column_names
        return as_numbers(results[name]) if is_there else np.full(len(results), np.nan)

    z = usable(redshifts)
    if "flags" in results.column_names:
        flags = f"{Flag.OFF_CENTRE}|{Flag.ARTEFACT}"
        z[pc.match_substring_regex(as_text(results["flags"]), flags).to_numpy()] = np.nan
    # astropy integrates afresh for each redshift, and a catalogue may have a million.
    known = getattr(cosmology, COSMOLOGY).luminosity_distance(_REDSHIFTS).to_value(units.kpc)
    distance = np.exp(np.interp(np.log(z), np.log(_REDSHIFTS), np.log(known)))
    las, kpc_per_arcsec = column("las_arcsec"), ARCSEC * distance / (1 + z) ** 2
    measured = column("spectral_index")
    is_measured = column("spectral_index_err") <= _LOOSEST_INDEX
    if "compared_flags" in results.column_names:
        is_measured &= pc.equal(as_text(results["compared_flags"]), "").to_numpy()
    index = np.where(is_measured, measured, SPECTRAL_INDEX)
    flux = np.where((mjy := column("flux_mjy")) > 0, mjy, np.nan) * units.mJy
    luminosity = (4 * np.pi * (distance * units.kpc) ** 2 * flux).to_value("W/Hz")
    power = luminosity / (1 + z) * (POWER_MHZ / (column("frequency_mhz") * (1 + z))) ** index
    words = ["", f"{COSMOLOGY} alpha={SPECTRAL_INDEX}", f"{COSMOLOGY} alpha=spectral_index"]
    columns = {
        "size_kpc": _rounded(np.where(las, las, np.nan) * kpc_per_arcsec),
        "power_w_hz": _rounded(power),
        "assumptions": np.array(words, object)[np.isfinite(z) * (1 + is_measured)],
        "size_limit_kpc": _rounded(column("las_limit_arcsec") * kpc_per_arcsec),
        "z_used": z,
    }
    return pa.table(from_columns(columns, pa.schema(declared(PHYSICAL))))


def _rounded(values: Numbers) -> Numbers:
    is_known = np.isfinite(values)
    values[is_known] = [float(f"{value:.4g}") for value in values[is_known].tolist()]
    return values
