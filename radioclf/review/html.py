"""The review page: one HTML file that needs nothing else."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import cycle, islice
from typing import Any

import numpy as np
import pyarrow as pa

from radioclf import __version__
from radioclf.drawing.colours import CLASS_COLOURS
from radioclf.errors import RadioclfError
from radioclf.identity import PEAK_TOLERANCE, SAME_POSITION_ARCSEC
from radioclf.results.names import names_of
from radioclf.results.record import NOT_REAL, SAME_PART_ARCSEC, Record
from radioclf.results.shapes import UNCLASSIFIED, is_shapeless, is_worth_a_look
from radioclf.results.spellings import other_name, spellings_of
from radioclf.results.table import NO_CLASS, ResultTable
from radioclf.results.threshold import thresholds_of
from radioclf.results.truth import Truth
from radioclf.review.estimate import FEWEST_TO_QUOTE, WIDEST_TO_QUOTE
from radioclf.review.packing import CURVE_STEPS_PER_ARCSEC
from radioclf.schema import probability_columns
from radioclf.sky.matching import SAME_SOURCE_ARCSEC
from radioclf.sky.survey import credited
from radioclf.status import Flag, Status, rules_out_trust
from radioclf.system.output import Output

MAX_ROWS = 200_000

_MEASURED = {
    "peak": "peak_mjy",
    "rms": "rms_mjy",
    "size": "size_arcsec",
    "offset": "offset_arcsec",
    "flux": "flux_mjy",
    "fluxError": "flux_err_mjy",
    "total": "total_flux_mjy",
    "totalError": "total_flux_err_mjy",
    "las": "las_arcsec",
    "limit": "las_limit_arcsec",
    "lasError": "las_err_arcsec",
    "length": "length_arcsec",
    "angle": "pa_deg",
    "bendError": "bend_err_deg",
    "frRatio": "fr_ratio",
    "bend": "bend_deg",
    "parts": "components",
    "kpc": "size_kpc",
    "power": "power_w_hz",
    "frChance": "fr_confidence",
    "coreRa": "core_ra_deg",
    "coreDec": "core_dec_deg",
    "hostRa": "host_ra_deg",
    "hostDec": "host_dec_deg",
    "coreError": "core_err_arcsec",
    "coreFlux": "core_flux_mjy",
    "hostChance": "host_p",
    "secondChance": "host2_p",
    "z": "z_used",
    "index": "spectral_index",
    "indexError": "spectral_index_err",
    "missing": "missing_share",
}
_WORDED = {
    "jName": "source_name",
    "totalFrom": "total_flux_from",
    "partner": "compared_partner",
    "flags": "flags",
    "message": "message",
    "image": "image_source",
    "frType": "fr_type",
    "hostStatus": "host_status",
    "host": "host_id",
    "second": "host2_id",
}
_LIMITS = {"fluxIsLimit": "flux_is_limit", "sizeIsLimit": "size_is_limit"}
_DECIDED = ("reviewer", "named", "label", "sample", "time", "rank", "seen")
_SHADES = 33


def write_page(
    output: Output,
    truth: Truth,
    order: list[int],
    ordered_by: str,
    drawn: list[int],
    pictures: Iterable[tuple[int, dict[str, Any]]],
) -> None:
    """`order` is that of the cards, and `drawn` that of the random sample."""
    rows = truth.rows
    sources = _sources(rows, order)
    for place, row in enumerate(drawn):
        sources[row]["draw"] = place
    pending = {edit.key for edit in truth.pending}
    for row, record in truth.records.items():
        sources[row] |= _said(record, pending)
    for row, picture in pictures:
        sources[row]["picture"] = picture

    now = datetime.now(UTC)
    thresholds = thresholds_of(rows)
    page = _template().stream(
        name=rows.name,
        rows=len(rows),
        ordered_by=ordered_by,
        card=rows.card,
        models=rows.models,
        thresholds=thresholds.recorded,
        surveys=credited(rows.text("survey"), rows.text("image_source")),
        palette=_palette(),
        version=__version__,
        date=now.date(),
        data={
            "classes": rows.classes,
            "other": other_name(rows.classes),
            "notReal": NOT_REAL,
            "unclassified": UNCLASSIFIED,
            "samePart": SAME_PART_ARCSEC,
            "spellings": list(spellings_of(rows.classes).items()),
            "probabilityColumns": probability_columns(rows.classes),
            "colours": list(islice(cycle(CLASS_COLOURS), len(rows.classes))),
            "threshold": thresholds.used,
            "model": ", ".join(rows.models),
            "match": [SAME_POSITION_ARCSEC, SAME_SOURCE_ARCSEC, PEAK_TOLERANCE],
            "fewestToQuote": FEWEST_TO_QUOTE,
            "widestToQuote": WIDEST_TO_QUOTE,
            "made": round(1000 * now.timestamp()),
            "curveSteps": CURVE_STEPS_PER_ARCSEC,
            "firstStorageKey": _first_storage_key(rows),
            "columns": _sortable(rows, order),
            "sources": list(sources.values()),
        },
    )
    with output.writing() as temporary:
        page.dump(str(temporary), "utf-8", "backslashreplace")


def _said(record: Record, pending: set[tuple[Any, ...]]) -> dict[str, Any]:
    """Give the labels, the edits that are still to be carried out, and those that were."""
    current = {(one.reviewer, one.time) for one in record.current}
    labels = [
        one for one in record.labels if not one.is_on_lobe or (one.reviewer, one.time) in current
    ]
    said: dict[str, Any] = {"given": [[getattr(one, key) for key in _DECIDED] for one in labels]}
    for one in record.edits:
        edit = {"reviewer": one.reviewer, "edit": one.action, "part": one.part, "time": one.time}
        kind = "givenEdits" if one.key in pending else "doneEdits"
        said.setdefault(kind, []).append(edit | {"seen": one.seen, "on": one.on})
    return said


def _sources(rows: ResultTable, order: list[int]) -> dict[int, dict[str, Any]]:
    """What is empty is left out, as the page may hold very many."""
    names = names_of(rows)
    flags = rows.text("flags")
    worded = {key: rows.result_text(name) for key, name in _WORDED.items()}
    measured = {key: rows.result(column).tolist() for key, column in _MEASURED.items()}
    worded |= {key: rows.result_truths(name).tolist() for key, name in _LIMITS.items()}
    worded["shapeless"] = is_shapeless(rows).tolist()
    worded["isWorthALook"] = is_worth_a_look(rows).tolist()
    point_like = rows.card.point_like if rows.card else ()
    sources: dict[int, dict[str, Any]] = {}
    for row in order:
        label = rows.classes[rows.labels[row]] if rows.labels[row] != NO_CLASS else ""
        source = {
            "name": names[row],
            "status": rows.status[row],
            "label": label,
            "p": rows.probabilities[row].tolist() if label else None,
        } | {key: cells[row] for key, cells in worded.items()}
        raised = set(flags[row].split()) - {Flag.LOW_CONFIDENCE}
        if rows.status[row] == Status.UNCERTAIN and rules_out_trust(raised, label in point_like):
            source["flagged"] = True
        sources[row] = {key: value for key, value in source.items() if value} | {"rows": []}
        sources[row] |= {key: one[row] for key, one in measured.items() if one[row] == one[row]}
    for row, leader in enumerate(rows.source_of.tolist()):
        members = sources[leader]["rows"]
        if row == leader:
            members.insert(0, [row + 1, rows.positions.get(row)])
        else:
            members.append([row + 1, rows.positions.get(row), names[row]])
    return sources


def _sortable(rows: ResultTable, order: list[int]) -> list[tuple[str, str | list[Any]]]:
    """For each column, its key in a source, or else its values."""
    keys = {name: key for key, name in (_MEASURED | _WORDED).items() if name in rows.our_columns}
    columns: list[tuple[str, str | list[Any]]] = []
    for name in rows.table.column_names:
        if name in keys:
            columns.append((name, keys[name]))
        elif not pa.types.is_nested(rows.table[name].type):
            values = _sort_values(rows, name, order)
            if len(set(values)) > 1:
                columns.append((name, values))
    return columns


def _sort_values(rows: ResultTable, name: str, order: list[int]) -> list[Any]:
    """Text is given by its rank, which is shorter."""
    with suppress(RadioclfError):
        return [value if value == value else None for value in rows.numbers(name)[order].tolist()]
    _, ranks = np.unique(np.array(rows.text(name), object)[order], return_inverse=True)
    return [f"{rank:06}" for rank in ranks.tolist()]


def _palette() -> dict[str, str]:
    """By channel, the colour of each shade."""
    from matplotlib import colormaps

    table = colormaps["magma"](np.linspace(0, 1, _SHADES))[:, :3].round(3)
    return {name: " ".join(map(str, column)) for name, column in zip("RGB", table.T, strict=True)}


def _first_storage_key(rows: ResultTable) -> str:
    """Where a page of release 0.2.0 kept its decisions in the browser, by row number."""
    return "radioclf-" + hashlib.sha256(repr(rows.positions).encode()).hexdigest()[:20]


def _template() -> Any:
    import jinja2

    loader = jinja2.PackageLoader("radioclf.review")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template("page.html")
