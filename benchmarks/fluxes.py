"""Fluxes beside PyBDSF's, on real VLASS and NVSS images: ``python -m benchmarks.fluxes``.

It needs ``pip install bdsf``. PyBDSF chooses the sources: one Gaussian of over 20 sigma, under
1.5 beams long, that accounts for its island, lies two beams inside the image, and has no other
source within six beams.
"""

import contextlib
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from astropy.io import fits

import catalogs
from radioclf import Classifier
from radioclf.sky.beam import FWHM_PER_SIGMA
from radioclf.sky.matching import SkyIndex

NVSS_BEAM_DEG = 45 / 3600


def compare() -> None:
    for survey in ("vlass", "nvss"):
        paths = sorted((catalogs.root() / "other_surveys" / survey).iterdir())
        ratios = np.array([ratio for path in paths for ratio in _ratios(path)])
        print(f"{survey}: {len(ratios)} sources in {len(paths)} images", flush=True)
        for name, ratio in zip(("flux", "peak"), ratios.T, strict=True):
            low, median, high = np.nanpercentile(ratio, (16, 50, 84))
            print(
                f"  {name} over PyBDSF's: {median:.3f} ({low:.3f} to {high:.3f} for 68%), "
                f"{np.count_nonzero(abs(ratio - 1) < 0.1)} within 10%, "
                f"{np.count_nonzero(np.isnan(ratio))} not found"
            )


def _ratios(path: Path) -> Iterator[tuple[float, float]]:
    """Of the flux and the peak of each lone compact source."""
    import bdsf

    pixels, header = fits.getdata(path, header=True)
    for name, value in (("BMAJ", NVSS_BEAM_DEG), ("BMIN", NVSS_BEAM_DEG), ("BPA", 0.0)):
        header.setdefault(name, value)
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        fits.writeto(plain := f"{folder}/image.fits", pixels, header, output_verify="silentfix")
        options = {"thresh_isl": 3, "thresh_pix": 5, "frequency": 1.4e9, "rms_map": False}
        image = bdsf.process_image(plain, ncores=1, quiet=True, **options)
    theirs = image.sources
    margin = 2 * image.pixel_beam()[0] * FWHM_PER_SIGMA
    ours = Classifier(images=path).survey().table
    beam = 3600 * header["BMAJ"]
    our_sky = SkyIndex(np.column_stack([ours["source_ra_deg"], ours["source_dec_deg"]]))
    their_sky = SkyIndex([source.posn_sky_centroid for source in theirs])
    for source in theirs:
        pixel = np.array(image.sky2pix(source.posn_sky_centroid))
        if (
            source.code == "S"
            and image.islands[source.island_id].total_flux < 1.05 * source.total_flux
            and min(*pixel, *(image.ch0_arr.shape - pixel)) > margin
            and source.peak_flux_max > 20 * source.rms_isl
            and source.size_sky[0] < 1.5 * header["BMAJ"]
            and len(their_sky.around(source.posn_sky_centroid, 6 * beam)) == 1
        ):
            row = our_sky.nearest(np.array([source.posn_sky_centroid]), beam)[0]
            flux, peak = ours["flux_mjy", "peak_mjy"][row] if row >= 0 else (np.nan, np.nan)
            yield flux / 1e3 / source.total_flux, peak / 1e3 / source.peak_flux_max


if __name__ == "__main__":
    compare()
