"""``survey`` beside PyBDSF on real fields: ``python -m benchmarks.source_finders``.

It needs ``pip install bdsf h5py``. Each has one core, and neither one's start-up is counted.
"""

import contextlib
import io
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from astropy.table import Table

from radioclf import Classifier
from radioclf.sky.matching import SkyIndex
from radioclf.sky.survey import FIRST
from training.data.fields import SkyField, sky_fields
from training.data.sky_tables import coordinates, table
from training.sky.results import lone_rows
from training.sky.score import large_doubles

FIELDS = 100


def compare() -> None:
    rows = table("components.csv")
    with tempfile.TemporaryDirectory() as folder:
        fields = _as_plain_files(sky_fields(set_aside=True), Path(folder))
        centres = SkyIndex([field.centre for field in fields])
        rows = rows[centres.nearest(coordinates(rows), 250) >= 0]
        galaxies = table("mirabest_labels.csv")
        galaxies = galaxies[centres.nearest(coordinates(galaxies)) >= 0]

        Classifier(images=fields[0].path).survey()
        started = time.perf_counter()
        classifier = Classifier(images=folder)
        found = classifier.survey().table
        seconds = time.perf_counter() - started
        groups = np.ma.filled(classifier.classify_catalogue(rows).table["group_id"], 0)
        _report(
            "radioclf",
            seconds / len(fields),
            np.column_stack([found["ra_deg"], found["dec_deg"]]),
            groups,
            rows,
            galaxies,
        )

        for name, wavelets in (("PyBDSF", False), ("PyBDSF with wavelets", True)):
            _pybdsf(fields[0], wavelets)
            started = time.perf_counter()
            images = [_pybdsf(field, wavelets) for field in fields]
            seconds = (time.perf_counter() - started) / len(fields)
            places = np.array([one.posn_sky_centroid for image in images for one in image.sources])
            _report(name, seconds, places, _islands(images, centres, rows), rows, galaxies)


def _pybdsf(field: SkyField, wavelets: bool) -> Any:
    import bdsf

    limits = {"thresh_isl": 3, "thresh_pix": 5, "atrous_do": wavelets}
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return bdsf.process_image(str(field.path), ncores=1, quiet=True, frequency=1.4e9, **limits)


def _as_plain_files(fields: list[SkyField], folder: Path) -> list[SkyField]:
    """The first whole ones, with the beam that PyBDSF needs."""
    plain: list[SkyField] = []
    for field in fields:
        pixels, header = field.read()
        if len(plain) < FIELDS and len(pixels) == FIRST.cutout_pixels and np.isfinite(pixels).all():
            beam = FIRST.beam_at(field.centre)
            header.update(BMAJ=beam.major_arcsec / 3600, BMIN=beam.minor_arcsec / 3600, BPA=0.0)
            plain.append(SkyField(folder / f"{len(plain)}.fits", field.centre, field.side))
            fits.writeto(plain[-1].path, pixels, header)
    return plain


def _islands(images: list[Any], centres: SkyIndex, rows: Table) -> np.ndarray:
    """A number for the island that each row is on, or 0."""
    numbers = []
    for position, field in zip(
        coordinates(rows), centres.nearest(coordinates(rows), 250), strict=True
    ):
        island = images[field].pyrank[tuple(np.rint(images[field].sky2pix(position)).astype(int))]
        numbers.append(0 if island < 0 else 1000 * field + island + 1)
    return np.array(numbers)


def _report(
    name: str, seconds: float, places: np.ndarray, groups: np.ndarray, rows: Table, galaxies: Table
) -> None:
    lone = coordinates(rows[lone_rows(rows, SkyIndex(coordinates(galaxies))) & (rows["Fint"] > 2)])
    found = np.count_nonzero(SkyIndex(places).nearest(lone, 5) >= 0)
    whole = [
        groups[own].all() and len(set(groups[own])) == 1 for own in large_doubles(rows, galaxies)
    ]
    print(
        f"{name}: {1e3 * seconds:.1f} ms a field, {len(places)} sources, "
        f"{found} of {len(lone)} lone rows found, "
        f"{sum(whole)} of {len(whole)} large FRIIs whole",
        flush=True,
    )


if __name__ == "__main__":
    compare()
