"""The review page: one HTML file that needs nothing else."""

import base64
import hashlib
import io
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import cycle, islice
from typing import Any

import numpy as np
import pyarrow as pa
from PIL import Image

from radioclf import __version__
from radioclf.errors import RadioclfError
from radioclf.identity import PEAK_TOLERANCE, SAME_POSITION_ARCSEC
from radioclf.results.edits import Edit
from radioclf.results.names import names_of
from radioclf.results.rows import NO_CLASS, ResultTable
from radioclf.results.spellings import other_name, spellings_of
from radioclf.results.threshold import thresholds_of
from radioclf.results.truth import Truth
from radioclf.review.estimate import FEWEST_TO_QUOTE, WIDEST_TO_QUOTE
from radioclf.review.pictures import Curves, Picture, bounds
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
    "flags": "flags",
    "message": "message",
    "image": "image_source",
    "frType": "fr_type",
    "hostStatus": "host_status",
    "host": "host_id",
    "second": "host2_id",
}
_DECIDED = ("reviewer", "named", "label", "sample", "time", "rank")
# Pictures are stored grey, which is smaller, and the page colours them.
_SHADES = 33
_CURVE_STEPS_PER_ARCSEC = 4


def write_page(
    output: Output,
    truth: Truth,
    edits: list[Edit],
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
    for row, decisions in truth.on_record.items():
        sources[row]["given"] = [[getattr(one, key) for key in _DECIDED] for one in decisions]
    for row, picture in pictures:
        sources[row]["picture"] = picture
    for time, reviewer, row, edit, part in edits:
        said = {"reviewer": reviewer, "edit": edit, "part": part, "time": time}
        sources[row].setdefault("givenEdits", []).append(said)

    now, thresholds = datetime.now(UTC), thresholds_of(rows)
    page = _template().stream(
        name=rows.name,
        rows=len(rows),
        ordered_by=ordered_by,
        card=rows.card,
        models=rows.models,
        thresholds=thresholds.recorded,
        surveys=credited(rows.surveys),
        palette=_palette(),
        version=__version__,
        date=now.date(),
        data={
            "classes": rows.classes,
            "other": other_name(rows.classes),
            "spellings": list(spellings_of(rows.classes).items()),
            "probabilityColumns": probability_columns(rows.classes),
            "colours": _colours(len(rows.classes)),
            "threshold": thresholds.used,
            "model": ", ".join(rows.models),
            "match": [SAME_POSITION_ARCSEC, SAME_SOURCE_ARCSEC, PEAK_TOLERANCE],
            "fewestToQuote": FEWEST_TO_QUOTE,
            "widestToQuote": WIDEST_TO_QUOTE,
            "made": round(1000 * now.timestamp()),
            "curveSteps": _CURVE_STEPS_PER_ARCSEC,
            "firstStorageKey": _first_storage_key(rows),
            "columns": _sortable(rows, order),
            "sources": list(sources.values()),
        },
    )
    with output.writing() as temporary:
        page.dump(str(temporary), "utf-8", "backslashreplace")


def _sources(rows: ResultTable, order: list[int]) -> dict[int, dict[str, Any]]:
    """What is empty is left out, as the page may hold very many."""
    names, flags = names_of(rows), rows.text("flags")
    worded = {key: rows.result_text(name) for key, name in _WORDED.items()}
    measured = {key: rows.result(column).tolist() for key, column in _MEASURED.items()}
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
        member = [row + 1, rows.positions.get(row), *[names[row]] * (row != leader)]
        members.insert(0 if row == leader else len(members), member)
    return sources


def _sortable(rows: ResultTable, order: list[int]) -> list[tuple[str, str | list[Any]]]:
    """For each column, its key in a source, or else its values. Those of text are ranks."""
    keys, columns = {name: key for key, name in (_MEASURED | _WORDED).items()}, []
    for name in rows.table.column_names:
        if name in keys or pa.types.is_nested(rows.table[name].type):
            columns += [(name, keys[name])] if name in keys else []
            continue
        try:
            values = [
                value if value == value else None for value in rows.numbers(name)[order].tolist()
            ]
        except RadioclfError:
            ranks = np.unique(np.array(rows.text(name), object)[order], return_inverse=True)[1]
            values = [f"{rank:06}" for rank in ranks.tolist()]
        if len(set(values)) > 1:
            columns.append((name, values))  # type: ignore[arg-type]
    return columns  # type: ignore[return-value]


def packed(picture: Picture) -> dict[str, Any]:
    """In the page's coordinates: arcseconds to the west and south."""
    has_data, stream = picture.sigmas == picture.sigmas, io.BytesIO()
    rows, columns = bounds(has_data.any(axis=1)), bounds(has_data.any(axis=0))
    shades, has_data = picture.shade(picture.sigmas[rows, columns]), has_data[rows, columns]
    grey = (255 * np.fmax(shades, 0) + 0.5).astype(np.uint8)
    # JPEG is many times quicker to write, but has no way to show what is blank.
    if kind := "jpeg" * bool(has_data.all()):
        Image.fromarray(grey).save(stream, kind, quality=80, optimize=True)
    else:
        with_blanks = Image.fromarray(np.dstack([grey, np.uint8(255) * has_data]))
        with_blanks.save(stream, kind := "webp", quality=80, method=0)
    step = picture.pixel_arcsec
    corner = picture.middle + picture.reach * (1 + 1j) - step * complex(columns.start, rows.start)
    return {
        "url": f"data:image/{kind};base64,{base64.b64encode(stream.getvalue()).decode()}",
        "box": [*_pair(corner), *(round(step * side, 2) for side in grey.shape[::-1])],
        "reach": round(picture.reach, 2),
        "frame": round(picture.frame, 1),
        "isWide": picture.is_wide,
        "contours": _svg_path(picture.contours()),
        "outline": _svg_path(picture.outline),
        "ridge": _svg_path(picture.ridge),
        "parts": [[*_pair(place), *position, int(own)] for place, position, own in picture.parts],
        "marks": {name: _pair(place) for name, place in picture.marks.items()},
        # The shade at which the smoothed view clips, and the sigma of its blur in arcseconds.
        "smoothing": [round(float(picture.shade(5)), 3), round(1.2 * picture.beam.major_arcsec, 2)],
    }


def _pair(place: complex) -> list[float]:
    return [round(-float(place.real), 2), round(-float(place.imag), 2)]


def _svg_path(curves: Curves) -> str:
    if not curves:
        return ""
    points = np.rint(-_CURVE_STEPS_PER_ARCSEC * np.concatenate(curves).view(float)).astype(int)
    # Every step is relative, even that to the start of the next curve.
    points[2:] -= points[:-2].copy()
    form = "".join("m%d %dl" + ("%+d%+d" * (len(curve) - 1) or "0 0") for curve in curves)
    return (form % tuple(points.tolist())).replace("+", " ")


def _palette() -> dict[str, str]:
    """By channel, the colour of each shade."""
    from matplotlib import colormaps

    table = colormaps["magma"](np.linspace(0, 1, _SHADES))[:, :3].round(3)
    return {name: " ".join(map(str, column)) for name, column in zip("RGB", table.T, strict=True)}


def _colours(count: int) -> list[str]:
    """Those of Okabe and Ito, which colour-blind readers can tell apart, as far as they go."""
    return list(
        islice(
            cycle(("#0072b2", "#009e73", "#d55e00", "#b3539a", "#e69f00", "#56b4e9", "#555555")),
            count,
        )
    )


def _first_storage_key(rows: ResultTable) -> str:
    """Where a page of release 0.2.0 kept its decisions in the browser, by row number."""
    return "radioclf-" + hashlib.sha256(repr(rows.positions).encode()).hexdigest()[:20]


def _template() -> Any:
    import jinja2

    loader = jinja2.PackageLoader("radioclf.review")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template("page.html")
