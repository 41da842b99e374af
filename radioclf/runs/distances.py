"""Sizes in kiloparsecs and radio powers, from redshifts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from radioclf.schema import PHYSICAL
from radioclf.sky.matching import ARCSEC
from radioclf.status import Flag
from radioclf.tables.arrow import declared
from radioclf.tables.numbers import Numbers

COSMOLOGY = "Planck18"
SPECTRAL_INDEX, POWER_MHZ = -0.7, 1400
ASSUMPTIONS = {"cosmo": COSMOLOGY, "alpha": str(SPECTRAL_INDEX)}

# Beyond these, a cell is a stand-in for "unknown", such as -1 or 99.
_REDSHIFTS = np.geomspace(1e-4, 9, 600)


def with_physical_columns(results: pa.Table, redshifts: Numbers) -> pa.Table:
    """A row with no redshift, or whose position misses its source, gets neither figure."""
    from astropy import cosmology, units

    is_beside = pc.match_substring(results["flags"], Flag.OFF_CENTRE).to_numpy()
    usable = (redshifts >= _REDSHIFTS[0]) & (redshifts <= _REDSHIFTS[-1]) & ~is_beside
    z = np.where(usable, redshifts, np.nan)
    # astropy integrates afresh for each redshift, and a catalogue may have a million.
    known = getattr(cosmology, COSMOLOGY).luminosity_distance(_REDSHIFTS).to_value(units.kpc)
    distance = np.exp(np.interp(np.log(z), np.log(_REDSHIFTS), np.log(known)))
    las, limit, flux, mhz = (
        results[name].to_numpy()
        for name in ("las_arcsec", "las_limit_arcsec", "flux_mjy", "frequency_mhz")
    )
    size, limit = np.array([np.where(las, las, np.nan), limit]) * ARCSEC * distance / (1 + z) ** 2
    luminosity = (4 * np.pi * distance**2 * flux * units.kpc**2 * units.mJy).to_value("W/Hz")
    power = luminosity / (1 + z) * (POWER_MHZ / (mhz * (1 + z))) ** SPECTRAL_INDEX
    size, power, limit = (
        np.array([float(f"{x:.4g}") for x in one]) for one in (size, power, limit)
    )
    assumed = np.where(usable, f"{COSMOLOGY} alpha={SPECTRAL_INDEX}", "")
    for column, values in zip(declared(PHYSICAL), (size, power, assumed, limit), strict=True):
        results = results.append_column(column, pa.array(values, column.type, from_pandas=True))
    return results
