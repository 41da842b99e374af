"""What other people have published of the sources in the raw fields.

Each is read from ``first_sky/`` under ``RADIOCLF_DATA``. The catalogue's rows and MiraBest's labels
are built from their originals where that has no copy.
"""

import re
from functools import cache

import numpy as np
from astropy.table import Table, unique, vstack

import catalogs
from radioclf import search_first
from radioclf.errors import RadioclfError
from radioclf.sky.matching import Coordinates, SkyIndex
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST
from radioclf.tables.columns import find_sidelobe_column
from training.data.fields import all_fields, fields_of

# Its class, position, redshift and size. The class is the FR type, doubt, and the subclass.
_MIRABEST_NAME = re.compile(r"(\d)(\d)(\d)_([\d.]+)([+-][\d.]+)_([\d.]+)_([\d.]+)\.fits")
_FR_TYPES = {"1": "FRI", "2": "FRII", "3": "Hybrid"}
_SUBCLASSES = ("standard", "double-double", "WAT", "diffuse", "head-tail")


@cache
def table(name: str) -> Table:
    path = catalogs.root() / "first_sky" / name
    if not is_at_hand(name):
        if name not in _BUILDERS:
            raise RadioclfError(f"there is no {path}: see RADIOCLF_DATA in docs/contributing.md")
        path.parent.mkdir(parents=True, exist_ok=True)
        _BUILDERS[name]().write(path)
    return Table.read(path, format="ascii.csv")


def is_at_hand(name: str) -> bool:
    return (catalogs.root() / "first_sky" / name).is_file()


def coordinates(rows: Table) -> Coordinates:
    return np.column_stack([rows["ra"], rows["dec"]])


def published_size(position: Position) -> float:
    """That of the MiraBest galaxy there, in arcseconds, or 0."""
    galaxies = table("mirabest_labels.csv")
    row = SkyIndex(coordinates(galaxies)).nearest(position)[0]
    return float(galaxies["size_arcsec"][row]) if row >= 0 else 0


def published_type(position: Position) -> str:
    """The FR type of the MiraBest galaxy there, if there is one."""
    galaxies = table("mirabest_labels.csv")
    row = SkyIndex(coordinates(galaxies)).nearest(position)[0]
    return str(galaxies["fr"][row]) if row >= 0 else ""


def mirabest_labels(datasets: tuple[str, ...] = ("first_raw", "first_sky")) -> Table:
    """From the names of its files, with the finer positions of their headers."""
    names = [name for dataset in datasets for name in catalogs.names(f"{dataset}/mirabest")]
    fields = (field for dataset in datasets for field in fields_of(dataset))
    centres = [field.centre for field in fields if field.side == FIRST.cutout_pixels]
    index = SkyIndex(centres)
    rows = []
    for found in filter(None, map(_MIRABEST_NAME.fullmatch, names)):
        kind, doubt, subclass, ra, dec, z, size = found.groups()
        centre = centres[index.nearest((float(ra), float(dec)), np.inf)[0]]
        labels = (_FR_TYPES[kind], doubt == "0", _SUBCLASSES[int(subclass)])
        rows.append((*centre, *labels, float(z), float(size)))
    return Table(rows=rows, names=("ra", "dec", "fr", "confident", "subclass", "z", "size_arcsec"))


def components() -> Table:
    """The FIRST catalogue's rows in the fields (Helfand, White & Becker 2015), from VizieR."""
    boxes = ((field.centre, field.side * FIRST.pixel_arcsec / 3600) for field in all_fields())
    found = (search_first(centre, box_deg=(side, side)) for centre, side in boxes)
    rows = unique(vstack([rows for rows in found if len(rows)]), "FIRST")
    rows.rename_columns(["RAJ2000", "DEJ2000"], ["ra", "dec"])
    rows.rename_column(find_sidelobe_column(rows.colnames), "p(S)")
    return rows["FIRST", "ra", "dec", "p(S)", "Fpeak", "Fint", "Rms", "Maj", "Min", "PA"]


_BUILDERS = {"mirabest_labels.csv": mirabest_labels, "components.csv": components}
