"""The columns of a table for a journal or the CDS, which names no folder of the user's."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from radioclf.publishing.quantities import Quantity, may_be_limit
from radioclf.results import cells
from radioclf.results.derive import MODEL, UNSURE_MODEL
from radioclf.results.names import name_column
from radioclf.results.shapes import UNCLASSIFIED
from radioclf.results.step import FILE_COLUMNS
from radioclf.results.table import ResultTable
from radioclf.tables.arrow import about, as_text, described

SURE = "ok"
UNSURE = "uncertain"
REVIEWED = "reviewed"

_RECORDS = ("decision_record", "left_out_record", "host_record")
_FOLDER = re.compile(r".*[/\\]", re.DOTALL)


class Standard(NamedTuple):
    """A column's label at the CDS, and its meaning to a reader who does not know radioclf."""

    label: str
    meaning: str


STANDARD = {
    "source_name": Standard("JName", "Name from the position of the radio source"),
    "source_ra_deg": Standard("RAdeg", "Right ascension of the radio source (ICRS)"),
    "source_dec_deg": Standard("DEdeg", "Declination of the radio source (ICRS)"),
    "final_label": Standard("Class", "Morphological class"),
    "confidence": Standard("Prob", "Probability of Class, if the model gave it"),
    "fr_type": Standard("FR", "Fanaroff-Riley type"),
    "frequency_mhz": Standard("Freq", "Frequency of the image"),
    "flux_mjy": Standard("S", "Flux density in the image"),
    "total_flux_mjy": Standard("Stot", "Total flux density"),
    "total_flux_from": Standard("r_Stot", "Origin of Stot: the image, a survey or an input column"),
    "las_arcsec": Standard("LAS", "Largest angular size"),
    "pa_deg": Standard("PA", "Position angle, east of north"),
    "bend_deg": Standard("Bend", "Angle of the arms from a straight line"),
    "spectral_index": Standard("Sp-Index", "Spectral index: flux goes as frequency to this power"),
    "host_id": Standard("Host", "Likeliest host"),
    "host_p": Standard("HostProb", "Probability of Host"),
    "z_used": Standard("z", "Redshift"),
    "size_kpc": Standard("Size", "Projected largest size"),
    "power_w_hz": Standard("P1.4", "Rest-frame radio power at 1.4 GHz"),
}


def for_publication(rows: ResultTable) -> pa.Table:
    """Leave out the records for a later export, and the folders in our cells."""
    table = rows.table
    plain_names = rows.layout.plain_names | ({"file": "file"} if "file" in rows.own_columns else {})
    files = (name for name, plain in plain_names.items() if plain in (*FILE_COLUMNS, "file"))
    paths = {path for name in files for path in pc.unique(as_text(table[name])).to_pylist()}
    folders = {found[0] for path in paths if (found := _FOLDER.match(path))}
    if folders:
        pattern = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
        for index, field in enumerate(table.schema):
            if field.name in plain_names and pa.types.is_string(field.type):
                names = pc.replace_substring_regex(table[index], pattern, "")
                table = table.set_column(index, field, names)
    return cells.without(table, [name for name, plain in plain_names.items() if plain in _RECORDS])


def standard_columns(rows: ResultTable) -> dict[str, Standard]:
    """List those that the rows have a value in, after the user's own names for them."""
    name = name_column(rows.table, [one for one in rows.own_columns if one != "file"])
    found = {name: Standard("Name", "Name in the input list")} if name else {}
    for column, standard in STANDARD.items():
        is_there = column in rows.our_columns and column in rows.table.column_names
        if is_there and not cells.is_blank(rows.table[column]).all():
            found[column] = standard
    if "frequency_mhz" in found and len(mhz := set(rows.result("frequency_mhz").tolist())) == 1:
        del found["frequency_mhz"]
        for column in found.keys() & {"flux_mjy", "total_flux_mjy"}:
            label, meaning = found[column]
            found[column] = Standard(label, f"{meaning} at {max(mhz):g} MHz")
    return found


def qualities(rows: ResultTable) -> np.ndarray:
    by = np.array(rows.text("decided_by"), object)
    return np.select([by == MODEL, by == UNSURE_MODEL], [SURE, UNSURE], REVIEWED).astype(object)


def standard_table(rows: ResultTable) -> pa.Table:
    """Label the columns as the CDS does: ``l_`` for a limit, ``e_`` an error, ``q_`` a quality."""
    parts = []
    quality = qualities(rows)
    for name, (label, meaning) in standard_columns(rows).items():
        field = rows.table.field(name)
        if name not in rows.our_columns or not pa.types.is_floating(field.type):
            parts.append(_column(label, np.array(rows.text(name), object), meaning))
        else:
            values, errors, signs = Quantity.of(rows, name)
            if name == "confidence":
                is_unclassified = np.array(rows.text("final_label")) == UNCLASSIFIED
                values[is_unclassified | (quality == REVIEWED)] = np.nan
            unit = about(field, "unit")
            parts.append(_column(f"l_{label}", signs, f"Limit flag on {label}"))
            parts.append(_column(label, values, meaning, unit))
            parts.append(_column(f"e_{label}", errors, f"Error on {label} (68%)", unit))
        if name == "final_label":
            words = f"Whether Class is {SURE} or {UNSURE} to the model, or was {REVIEWED}"
            parts.append(_column("q_Class", quality, words))
    return cells.beside(*parts)


def chosen_table(rows: ResultTable, names: list[str]) -> pa.Table:
    """Keep the columns' own names, but put a flag before any that holds limits."""
    parts = []
    for name in names:
        own = rows.table.select([name])
        if name in rows.our_columns and may_be_limit(name):
            values, _, signs = Quantity.of(rows, name)
            parts.append(_column(f"l_{name}", signs, f"Limit flag on {name}"))
            own = pa.table([pa.array(values, from_pandas=True)], own.schema)
        parts.append(own)
    return cells.beside(*parts)


def _column(label: str, values: np.ndarray, meaning: str, unit: str = "") -> pa.Table:
    """One that would be empty is left out."""
    kind = pa.string() if values.dtype == object else pa.float64()
    field = described(label, kind, description=meaning, unit=unit)
    table = pa.table([pa.array(values, kind, from_pandas=True)], pa.schema([field]))
    return pa.table({}) if cells.is_blank(table[label]).all() else table
