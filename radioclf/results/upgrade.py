"""What the results of earlier releases lack, or have in another form. Only this module knows."""

import re
from collections import Counter
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pyarrow as pa

from radioclf import identity
from radioclf.results import cells
from radioclf.results.derive import MODEL, UNSURE_MODEL
from radioclf.results.layout import HOST_PREFIX, Names
from radioclf.results.physical import redshifts_behind
from radioclf.results.record import Decision, Record
from radioclf.results.record_cell import as_json, record_cell
from radioclf.results.repeats import UNRECORDED
from radioclf.results.shapes import UNCLASSIFIED, is_shapeless
from radioclf.results.table import ResultTable
from radioclf.schema import ADDED, HOSTS, result_columns
from radioclf.sky.matching import rounded
from radioclf.sky.positions import parse_j_name
from radioclf.sky.survey import FIRST
from radioclf.status import Flag
from radioclf.tables.numbers import as_numbers

Columns = dict[str, np.ndarray]

# 0.2.0 numbered its groups from 1 in every run. Later releases number them by their place.
_MOST_GROUPS_IN_A_RUN = 10**7
_CUTOUT_ARCSEC = 540
_SIZE_TOLERANCE = 0.2
_DISPUTED_PART = "the part at "


def status_column(names: list[str]) -> int:
    return next((index for index, name in enumerate(names) if name.lower() == "status"), 0)


def with_own_columns_renamed(table: pa.Table) -> pa.Table:
    """Prefix the user's own columns whose names a later release has taken, as a run now does."""
    last = {"0.2.0": "group_id", "0.3.0": "threshold"}.get(_release(table))
    if not last:
        return table
    ours = list(result_columns(()))
    later = ours[ours.index(last) + 1 :]
    names = table.column_names
    for index, name in enumerate(names[: status_column(names)]):
        if name.lower() in later:
            names[index] = f"input_{name}"
    return table.rename_columns(names)


def _release(table: pa.Table) -> str:
    """Tell it by the columns, for a table from before ``radioclf_version``."""
    columns = {name.lower(): table[name] for name in table.column_names}
    if "radioclf_version" in columns:
        return ""
    if "group_id" in columns and (as_numbers(columns["group_id"]) < _MOST_GROUPS_IN_A_RUN).any():
        return "0.2.0"
    return "0.4.0" if "source_ra_deg" in columns else "0.3.0"


def with_later_columns(rows: ResultTable) -> ResultTable:
    """Add the facts that an earlier release left unsaid, as far as its columns tell them."""
    found = _measurements(rows) | _rank(rows) | _decisions(rows)
    copied = _copied_host_columns(rows)
    found |= _host_record(rows, copied) | _redshifts(rows, copied)
    table = rows.table
    if found:
        table = cells.with_columns(table, cells.table_of(found, result_columns(()) | ADDED))
    for names in rows.layout.comparisons:
        if "compared_image" not in names:
            table = _with_failures_named(table, names)
    return rows if table is rows.table else replace(rows, table=table)


def _measurements(rows: ResultTable) -> Columns:
    names = rows.table.column_names
    found: Columns = {}
    if "source_name" in names and "source_ra_deg" not in names:
        centres = [parse_j_name(name) or (np.nan, np.nan) for name in rows.text("source_name")]
        found["source_ra_deg"], found["source_dec_deg"] = np.reshape(centres, (-1, 2)).T.round(7)
    # Only a flag told that an image was not FIRST's.
    is_first = ~rows.flagged(Flag.OTHER_SURVEY)
    if "image_source" in names and "survey" not in names:
        found["survey"] = np.where(is_first, FIRST.name, "")
    if "image_source" in names and "frequency_mhz" not in names:
        found["frequency_mhz"] = np.where(is_first, FIRST.mhz, np.nan)
    if "group_id" in names and (release := _release(rows.table)):
        found["radioclf_version"] = np.full(len(rows), release)
    return found


def _rank(rows: ResultTable) -> Columns:
    """The scores of ``similar`` were known by coming after the status."""
    names = rows.table.column_names
    is_ranked = {"similarity", "oddness"}.intersection(names[status_column(names) :])
    if not is_ranked or "radioclf_version" in names:
        return {}
    return {"ranked_with": np.full(len(rows), "")}


def _copied_host_columns(rows: ResultTable) -> list[str]:
    """The catalogue's own columns came right after ours, and are empty where there is no host."""
    names = rows.table.column_names
    if not rows.layout.hosts or "host_record" in names or "host2_p" not in names:
        return []
    following = names[names.index("host2_p") + 1 :]
    lacks_host = np.isnan(rows.numbers("host_p"))
    return [
        name
        for name in takewhile(lambda name: name.startswith(HOST_PREFIX), following)
        if name not in HOSTS and cells.is_blank(rows.table[name])[lacks_host].all()
    ]


def _host_record(rows: ResultTable, copied: list[str]) -> Columns:
    if "host_status" not in rows.our_columns:
        return {}
    stand_ins = {
        "host_catalogue": rows.meta.get("hostcat", UNRECORDED),
        "host_record": as_json({"options_unknown": True, "columns": copied}),
    }
    return {
        name: np.where(cells.is_blank(rows.table["host_status"]), "", cell)
        for name, cell in stand_ins.items()
        if name not in rows.table.column_names
    }


def _redshifts(rows: ResultTable, copied: list[str]) -> Columns:
    """Find where the redshifts behind the powers came from."""
    if "power_w_hz" not in rows.our_columns or "z_given" in rows.table.column_names:
        return {}
    if "z_used" not in rows.table.column_names:
        return {"z_given": _redshift_column(rows)}
    used = rows.numbers("z_used")
    has_z = np.isfinite(used)
    if any(np.allclose(as_numbers(rows.table[name])[has_z], used[has_z]) for name in copied):
        return {"z_given": np.full(len(rows), np.nan), "host_z_given": used}
    return {"z_given": used}


def _redshift_column(rows: ResultTable) -> np.ndarray:
    """0.3.0 did not keep the redshift, so find the user's column that gives its powers."""
    behind = redshifts_behind(rows.result("power_w_hz"), rows.result("flux_mjy"))
    has_z = np.isfinite(behind)
    for name in rows.own_columns:
        given = as_numbers(rows.table[name])
        if has_z.any() and np.allclose(given[has_z], behind[has_z], rtol=2e-3):
            return given
    return behind


def _with_failures_named(table: pa.Table, names: Names) -> pa.Table:
    """A row that could not be compared did not say with what."""
    surveys = cells.texts(table, names["compared_survey"])
    mhz = cells.numbers(table, names.get("compared_mhz", ""))
    has_failed = (cells.texts(table, names["compared_flags"]) != "") & (surveys == "")
    has_failed &= np.isnan(mhz)
    if not has_failed.any() or not np.isfinite(mhz).any():
        return table
    ((commonest, _),) = Counter(surveys[np.isfinite(mhz)].tolist()).most_common(1)
    surveys[has_failed] = commonest
    mhz[has_failed] = np.nanmedian(mhz)
    named = cells.table_of({"compared_survey": surveys, "compared_mhz": mhz}, ADDED)
    return cells.with_columns(table, named.rename_columns([names[n] for n in named.column_names]))


def _decisions(rows: ResultTable) -> Columns:
    """0.4.0 kept only who had chosen the label, and any disagreement in words."""
    if "final_label" not in rows.our_columns or "decision_record" in rows.table.column_names:
        return {}
    said = zip(*map(rows.text, ("final_label", "decided_by", "disagreement")), strict=True)
    records = [_record(*one) for one in said]
    for row in np.flatnonzero(rows.is_edited).tolist():
        records[row] = replace(records[row], was=rows.positions.get(row))
    # It left nothing Unclassified, and the model's label must not pass for one typed over that.
    labels = np.array(rows.text("final_label"), object)
    is_unchanged = (labels == rows.text("label")) & np.isin(
        rows.text("decided_by"), [MODEL, UNSURE_MODEL]
    )
    labels[is_unchanged & is_shapeless(rows)] = UNCLASSIFIED
    stored = np.array(list(map(record_cell, records)), object)
    return {"decision_record": stored, "final_label": labels}


def _record(final_label: str, decided_by: str, disagreement: str) -> Record:
    views, found, parts = disagreement.partition(_DISPUTED_PART)
    opinions = re.findall(r"(?:^|, )(.+?): ([^,;]+)", views)
    if not opinions and decided_by not in ("", MODEL, UNSURE_MODEL):
        opinions = [(reviewer, final_label) for reviewer in decided_by.split(", ")]
    labels = (Decision(0, label, "", 0, "", reviewer, named=True) for reviewer, label in opinions)
    return Record(tuple(labels), note=found + parts)


def with_lasting_groups(rows: ResultTable) -> ResultTable:
    """Number 0.2.0's groups by their place, so that those of different runs are told apart."""
    places = rows.places
    is_old = places.group < _MOST_GROUPS_IN_A_RUN
    if not is_old.any():
        return rows
    own = np.arange(len(rows))
    reach = np.fmin(places.offset + (places.size + FIRST.beam_arcsec) / 2, _CUTOUT_ARCSEC)
    by_group = identity.linked(places.group, np.nan_to_num(places.position), reach)
    # Runs on different lobes of a source still find the same brightest pixel.
    leads = is_old & (by_group == own) & np.isnan(places.centre[:, 0])
    leads &= np.isfinite(places.position[:, 0])
    by_peak = identity.linked(np.where(leads, places.peak, np.nan), places.position, reach)
    is_alike = abs(places.size - places.size[by_peak]) <= _SIZE_TOLERANCE * places.size
    first = identity.connected(by_group, np.where(is_alike, by_peak, own))
    by_place = identity.group_ids(rounded(np.nan_to_num(places.position[first])))
    groups = np.where(is_old, by_place, places.group)
    numbered = cells.table_of({"group_id": groups}, result_columns(()))
    return replace(rows, table=cells.with_columns(rows.table, numbered))
