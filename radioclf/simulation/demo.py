"""A small simulated field and its catalogue, to try radioclf with no network."""

from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from astropy.io.fits import PrimaryHDU

from radioclf.simulation.sky import SHAPES, SimulatedSource, simulate_field
from radioclf.sky.positions import Position
from radioclf.system.output import Output

_CENTRE = Position(180.0, 30.0)
_LABELLED_CENTRE = Position(150.0, 20.0)
# The labelled galaxies are far too many for so little sky, and must not be taken for lobes.
_SPACING_ARCSEC = 300
_LABELLED_SPACING = 440
_CLASSES_IN_TURN = ("FRI", "Bent", "FRII", "Bent")
_LABELLED_SIDE = 6
_HOST_MAGNITUDE = 17
_FIELD_MAGNITUDE = 21


class DemoFiles(NamedTuple):
    field: Path
    catalogue: Path
    results: Path
    report: Path
    survey: Path
    labelled_field: Path
    labels: Path
    optical: Path


def make_demo(folder: Path, overwrite: bool = False) -> DemoFiles:
    """Write two fields and their catalogues, once all the demo's files may be written."""
    files = DemoFiles(
        field=folder / "simulated_field.fits",
        catalogue=folder / "simulated_catalogue.csv",
        results=folder / "simulated_results.csv",
        report=folder / "simulated_report.html",
        survey=folder / "simulated_survey.csv",
        labelled_field=folder / "simulated_labelled_field.fits",
        labels=folder / "simulated_labels.csv",
        optical=folder / "simulated_optical.csv",
    )
    outputs = {path: Output(path, overwrite, makes_folder=True) for path in files}
    for field, catalogue, (image, text) in (
        (files.field, files.catalogue, _field_of_each_class()),
        (files.labelled_field, files.labels, _labelled_field()),
    ):
        with outputs[field].writing() as temporary:
            image.writeto(temporary)
        with outputs[catalogue].writing() as temporary:
            temporary.write_text(text, "utf-8")
    with outputs[files.optical].writing() as temporary:
        temporary.write_text(_optical_objects(), "utf-8")
    return files


def _place(column: int, row: int) -> Position:
    return _CENTRE.moved(_SPACING_ARCSEC * complex(column - 1.5, row - 1))


def _optical_objects() -> str:
    """A bright host for each source of the first field, among fainter galaxies."""
    random = np.random.default_rng(2)
    hosts = [_place(column, row) for column, row in np.ndindex(len(SHAPES), 3)]
    others = map(_CENTRE.moved, random.uniform(-800, 800, (400, 2)) @ (1, 1j))
    lines = ["name,ra,dec,r,z"]
    for number, place in enumerate([*hosts, *others], 1):
        magnitude = random.normal(_HOST_MAGNITUDE if place in hosts else _FIELD_MAGNITUDE)
        redshift = random.uniform(0.05, 0.4)
        lines.append(
            f"SIMG{number:03},{place.ra_deg:.5f},{place.dec_deg:.5f},{magnitude:.2f},{redshift:.3f}"
        )
    return "\n".join(lines) + "\n"


def _field_of_each_class() -> tuple[PrimaryHDU, str]:
    """Three sources of each class, and a catalogue that has two empty rows too."""
    random = np.random.default_rng(0)
    sources = [
        SimulatedSource(
            label,
            _place(column, row),
            peak_mjy=random.uniform(6, 30),
            size_arcsec=random.uniform(45, 80),
            angle_deg=random.uniform(0, 360),
        )
        for column, label in enumerate(SHAPES)
        for row in range(3)
    ]
    rows = [(source.position, source.label) for source in sources]
    rows.append((_CENTRE.moved(2j * _SPACING_ARCSEC), "empty sky"))
    rows.append((_CENTRE.moved(3600j), "off the field"))
    lines = ["id,ra,dec,simulated_as"]
    lines += [
        f"SIM{n:02},{p.ra_deg:.5f},{p.dec_deg:.5f},{what}" for n, (p, what) in enumerate(rows, 1)
    ]
    return simulate_field(_CENTRE, sources, side=900), "\n".join(lines) + "\n"


def _labelled_field() -> tuple[PrimaryHDU, str]:
    """Another field to teach a model on, whose 36 galaxies are labelled straight or tailed."""
    random = np.random.default_rng(1)
    middle = complex(_LABELLED_SIDE - 1, _LABELLED_SIDE - 1) / 2
    sources = [
        SimulatedSource(
            label,
            _LABELLED_CENTRE.moved(_LABELLED_SPACING * (complex(east, north) - middle)),
            peak_mjy=random.uniform(5, 20),
            size_arcsec=random.uniform(35, 75),
            angle_deg=random.uniform(0, 360),
        )
        for label, (east, north) in zip(
            cycle(_CLASSES_IN_TURN), np.ndindex(_LABELLED_SIDE, _LABELLED_SIDE)
        )
    ]
    lines = (
        f"{s.position.ra_deg:.5f},{s.position.dec_deg:.5f},"
        f"{'tailed' if s.label == 'Bent' else 'straight'}\n"
        for s in sources
    )
    image = simulate_field(_LABELLED_CENTRE, sources, side=1400, seed=1)
    return image, "ra,dec,shape\n" + "".join(lines)
