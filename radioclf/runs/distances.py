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
SPECTRAL_INDEX = -0.7
ASSUMPTIONS = {"cosmo": COSMOLOGY, "alpha": str(SPECTRAL_INDEX)}

# Beyond these, a cell is a stand-in for "unknown", such as -1 or 99.
_REDSHIFTS = np.geomspace(1e-4, 9, 600)


def with_physical_columns(results: pa.Table, redshifts: Numbers) -> pa.Table:
    """A row with no redshift, or whose position misses its source, gets neither figure."""
    from astropy import cosmology, units

    def is_flagged(flag: Flag) -> np.ndarray:
        return pc.match_substring(results["flags"], flag).to_numpy()

    usable = (
        (redshifts >= _REDSHIFTS[0]) & (redshifts <= _REDSHIFTS[-1]) & ~is_flagged(Flag.OFF_CENTRE)
    )
    z = np.where(usable, redshifts, np.nan)
    # astropy integrates afresh for each redshift, and a catalogue may have a million.
    known = getattr(cosmology, COSMOLOGY).luminosity_distance(_REDSHIFTS).to_value(units.kpc)
    distance = np.exp(np.interp(np.log(z), np.log(_REDSHIFTS), np.log(known)))
    size = results["las_arcsec"].to_numpy() * ARCSEC * distance / (1 + z) ** 2
    luminosity = 4 * np.pi * distance**2 * results["flux_mjy"].to_numpy() * units.kpc**2 * units.mJy
    power = luminosity.to_value(units.W / units.Hz) / (1 + z) ** (1 + SPECTRAL_INDEX)
    power[is_flagged(Flag.OTHER_SURVEY)] = np.nan  # Its frequency is not FIRST's.

    size, power = (np.array([float(f"{value:.4g}") for value in one]) for one in (size, power))
    assumed = np.where(usable, f"{COSMOLOGY} alpha={SPECTRAL_INDEX}", "")
    for column, values in zip(declared(PHYSICAL), (size, power, assumed), strict=True):
        results = results.append_column(column, pa.array(values, column.type, from_pandas=True))
    return results
