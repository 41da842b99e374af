"""From facts to the table that is written. Every command's output passes through `derive`."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from radioclf.results import cells, repeats
from radioclf.results.facts import GIVEN, Facts
from radioclf.results.layout import host_records, in_order, side_by_side
from radioclf.results.physical import physical_columns
from radioclf.results.record import NOT_REAL, Decision, Edit, Record
from radioclf.results.record_cell import record_cell
from radioclf.results.shapes import UNCLASSIFIED, is_shapeless
from radioclf.results.spellings import other_name, read_labels
from radioclf.results.table import NO_CLASS, ResultTable
from radioclf.schema import ADDED, COMPARED, FINAL, FLUX_GIVEN, HOSTS, RANKS, TOTAL, result_columns
from radioclf.status import Flag, Status
from radioclf.totals import MEASURED, with_totals

MODEL = "model"
UNSURE_MODEL = "model, uncertain"
"""In ``decided_by``, for a source that nobody has labelled."""

_TYPED = "the column final_label"


def derive(facts: Facts) -> pa.Table:
    """Add the total flux and limits, the redshift and index used, size, power and final label."""
    ours = _in_order(facts.ours)
    hosts = repeats.by_catalogue(facts.hosts)
    comparisons = repeats.by_survey(facts.comparisons, cells.numbers(ours, "frequency_mhz"))
    host_sets = _by_suffix(hosts)
    compared_sets = _by_suffix(comparisons)

    ours, totals = _totals(ours, compared_sets.values())
    parts = [cells.without(ours, {*FINAL, *GIVEN}), totals]
    parts.append(ours.select([name for name in FLUX_GIVEN if name in ours.column_names]))
    final = pa.table({})
    is_artefact = ResultTable(ours).flagged(Flag.ARTEFACT)
    if "decision_record" in ours.column_names:
        final = _final_columns(ours)
        is_artefact = cells.texts(final, "final_label") == NOT_REAL
        if "fr_type" in ours.column_names:
            parts[0] = cells.with_columns(parts[0], _published_types(ours, final))
    if _was_given_redshifts(ours, host_sets.values()):
        measured = cells.with_columns(ours, totals)
        parts.append(physical_columns(measured, [*host_sets.values()], compared_sets, is_artefact))
    reserved = set(RANKS) if "ranked_with" in ours.column_names else set()
    for schema, sets in ((HOSTS, host_sets), (COMPARED, compared_sets)):
        for suffix, table in sets.items():
            parts.append(table.rename_columns([name + suffix for name in table.column_names]))
            reserved.update(name + suffix for name in schema)
    return side_by_side(facts.given, _with_empty_text(cells.beside(*parts, final)), reserved)


def _totals(ours: pa.Table, comparisons: Iterable[pa.Table]) -> tuple[pa.Table, pa.Table]:
    """Give our columns with the flags that the total fluxes raise, and those fluxes."""
    schema = result_columns(()) | ADDED
    measured = cells.arrays(ours, {name: schema[name] for name in MEASURED})
    found = with_totals(measured, [cells.arrays(one, COMPARED) for one in comparisons])
    changed = {
        name: found[name]
        for name in found.keys() - TOTAL.keys()
        if (found[name] != measured[name]).any()
    }
    return cells.with_columns(ours, cells.table_of(changed, schema)), cells.table_of(found, TOTAL)


def _in_order(ours: pa.Table) -> pa.Table:
    """As the schema has them, wherever the user has moved them."""
    names = list(result_columns(()))
    probabilities = [name for name in ours.column_names if name.startswith("p_")]
    names[names.index("flags") : names.index("flags")] = probabilities
    return in_order(ours, [*names, *RANKS])


def _by_suffix(sets: list[repeats.Named]) -> dict[str, pa.Table]:
    return dict(zip(repeats.suffixes_for(sets), (one.table for one in sets), strict=True))


def _was_given_redshifts(ours: pa.Table, host_sets: Iterable[pa.Table]) -> bool:
    return "z_given" in ours.column_names or any(
        np.isfinite(cells.numbers(hosts, "host_z_given")).any()
        or any(one.get("redshift") for one in host_records(hosts["host_record"]))
        for hosts in host_sets
    )


def _with_empty_text(table: pa.Table) -> pa.Table:
    """Text has one way to be empty, since most formats know no other."""
    for index, field in enumerate(table.schema):
        if pa.types.is_string(field.type) and table[index].null_count:
            table = table.set_column(index, field, table[index].fill_null(""))
    return table


def _final_columns(ours: pa.Table) -> pa.Table:
    blank = np.full(len(ours), "", object)
    marks = cells.table_of({"final_label": blank, "decided_by": blank}, FINAL)
    rows = ResultTable(cells.with_columns(ours, marks))
    return cells.table_of(cells.arrays(ours, FINAL) | verdicts(rows) | _frii_chances(ours), FINAL)


def _frii_chances(ours: pa.Table) -> dict[str, np.ndarray]:
    """Keep the model's view of the type, since the published one follows the final label."""
    confidence = cells.numbers(ours, "fr_confidence")
    chance = np.where(cells.texts(ours, "fr_type") == "FRII", confidence, 1 - confidence)
    kept = cells.numbers(ours, "frii_chance")
    return {"frii_chance": np.where(np.isnan(kept), chance.round(4), kept)}


def _published_types(ours: pa.Table, final: pa.Table) -> pa.Table:
    chance = cells.numbers(final, "frii_chance")
    types = np.select([chance > 0.5, chance <= 0.5], ["FRII", "FRI"], "").astype(object)
    for labels in (cells.texts(ours, "label"), cells.texts(final, "final_label")):
        types = np.where(np.isin(labels, ["FRI", "FRII"]), labels, types)
    types[np.isin(cells.texts(final, "final_label"), ["Compact", UNCLASSIFIED])] = ""
    confidence = np.select([types == "FRII", types == "FRI"], [chance, 1 - chance], np.nan)
    columns = {"fr_type": types, "fr_confidence": confidence.round(4)}
    return cells.table_of(columns, result_columns(()))


def verdicts(rows: ResultTable) -> dict[str, np.ndarray]:
    """Work out each row's ``final_label``, ``decided_by`` and ``disagreement``."""
    is_artefact = rows.flagged(Flag.ARTEFACT)
    labels = np.array([*rows.classes, ""], object)[rows.labels]
    labels[is_shapeless(rows)] = UNCLASSIFIED
    labels[is_artefact] = NOT_REAL
    by = np.where(rows.status == Status.OK, MODEL, UNSURE_MODEL).astype(object)
    by[rows.labels == NO_CLASS] = ""
    disagreements = np.full(len(rows), "", object)
    other = other_name(rows.classes)
    for row, record in rows.records.items():
        disagreements[row] = _disagreement(record)
        if standing := record.standing:
            labels[row] = standing.label if record.keeps(is_artefact[row], other) else NOT_REAL
            agreeing = (one for one in record.current if one.label == standing.label)
            by[row] = ", ".join(one.reviewer for one in agreeing)
    return {"final_label": labels, "decided_by": by, "disagreement": disagreements}


def _disagreement(record: Record) -> str:
    def wish(edit: Edit) -> str:
        return f"{edit.reviewer}: {edit.action} ({edit.on.j_name})"

    views = record.held if record.is_in_conflict else []
    lines = [", ".join(f"{one.reviewer}: {one.label}" for one in views), record.note]
    lines += [f"the part at {one.part}: {wish(one)}, {wish(two)}" for one, two in record.disputes]
    return "; ".join(filter(None, lines))


def with_typed_labels(rows: ResultTable) -> ResultTable:
    """Take a ``final_label`` that somebody has typed over for their decision, which stands."""
    if "final_label" not in rows.our_columns:
        return rows
    expected = verdicts(rows)
    written = cells.texts(rows.table, "final_label")
    changed = np.flatnonzero((written != "") & (written != expected["final_label"])).tolist()
    if not changed:
        return rows
    stored = cells.texts(rows.table, "decision_record")
    named = cells.texts(rows.table, "decided_by")
    labels = read_labels(written[changed].tolist(), {}, rows.classes)
    for row, label in zip(changed, labels, strict=True):
        if written[row].casefold() == UNCLASSIFIED.casefold():
            label = UNCLASSIFIED
        if label not in ("", expected["final_label"][row]):
            is_signed = named[row] not in ("", expected["decided_by"][row])
            record = rows.records.get(row, Record())
            stored[row] = record_cell(
                _overruled(record, label, named[row] if is_signed else _TYPED)
            )
    records = cells.table_of({"decision_record": stored}, FINAL)
    return replace(rows, table=cells.with_columns(rows.table, records))


def _overruled(record: Record, label: str, reviewer: str) -> Record:
    times = tuple(sorted({one.time for one in record.labels} | {one.time for one in record.edits}))
    time = max(times, default=0) + 1
    typed = Decision(0, label, "", time, _TYPED, reviewer, named=True, seen=times)
    return replace(record, labels=(*record.labels, typed))
