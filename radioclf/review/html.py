"""The review page: one HTML file that needs nothing else."""

import base64
import hashlib
import io
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import cycle, islice
from typing import Any

import jinja2
import numpy as np
from matplotlib import colormaps
from PIL import Image

from radioclf import __version__
from radioclf.identity import PEAK_TOLERANCE, SAME_POSITION_ARCSEC
from radioclf.review.estimate import FEWEST_TO_QUOTE, WIDEST_TO_QUOTE
from radioclf.review.names import names_of
from radioclf.review.pictures import Curves, Picture
from radioclf.review.rows import NO_CLASS, ResultTable
from radioclf.review.spellings import other_name, spellings_of
from radioclf.review.threshold import thresholds_of
from radioclf.review.truth import Truth
from radioclf.schema import probability_columns
from radioclf.sky.matching import SAME_SOURCE_ARCSEC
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
}
_DECIDED = ("reviewer", "named", "label", "sample", "time", "rank")
# Pictures are stored grey, which is smaller, and the page colours them.
_SHADES = 33
_CURVE_STEPS_PER_ARCSEC = 4


def write_page(
    output: Output,
    truth: Truth,
    order: list[int],
    ordered_by: str,
    drawn: list[int],
    pictures: Iterable[tuple[int, Picture]],
    wide: list[int],
) -> None:
    """`order` is that of the cards, and `drawn` that of the random sample."""
    rows, with_contours = truth.rows, set(wide)
    sources = _sources(rows, order)
    for place, row in enumerate(drawn):
        sources[row]["draw"] = place
    for row, decisions in truth.on_record.items():
        sources[row]["given"] = [[getattr(one, key) for key in _DECIDED] for one in decisions]
    for row, picture in pictures:
        sources[row]["picture"] = _packed(picture, row in with_contours)

    now, thresholds = datetime.now(UTC), thresholds_of(rows)
    page = _template().stream(
        name=rows.name,
        rows=len(rows),
        ordered_by=ordered_by,
        card=rows.card,
        models=rows.models,
        thresholds=thresholds.recorded,
        other_survey=rows.flagged(Flag.OTHER_SURVEY).any(),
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
            "sources": list(sources.values()),
        },
    )
    with output.writing() as temporary:
        page.dump(str(temporary), "utf-8", "backslashreplace")


def _sources(rows: ResultTable, order: list[int]) -> dict[int, dict[str, Any]]:
    """What is empty is left out, as the page may hold very many."""
    names, flags, messages = names_of(rows), rows.text("flags"), rows.text("message")
    j_names = rows.text("source_name")
    measured = {key: rows.result(column).tolist() for key, column in _MEASURED.items()}
    point_like, origins = rows.card.point_like if rows.card else (), rows.text("image_source")
    sources: dict[int, dict[str, Any]] = {}
    for row in order:
        label = rows.classes[rows.labels[row]] if rows.labels[row] != NO_CLASS else ""
        source = {
            "name": names[row],
            "jName": j_names[row],
            "status": rows.status[row],
            "label": label,
            "p": rows.probabilities[row].tolist() if label else None,
            "flags": flags[row],
            "message": messages[row],
            "image": origins[row],
        }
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


def _packed(picture: Picture, with_contours: bool) -> dict[str, Any]:
    """In the page's coordinates: arcseconds to the west and south."""
    grey = np.rint(255 * np.nan_to_num(picture.stretched()))
    opacity = 255 * np.isfinite(picture.sigmas)
    stream = io.BytesIO()
    Image.fromarray(np.dstack([grey, opacity]).astype(np.uint8)).save(
        stream, "WEBP", quality=85, method=2
    )
    corner = -picture.middle - picture.reach * (1 + 1j)
    packed = {
        "webp": base64.b64encode(stream.getvalue()).decode(),
        "square": np.round([corner.real, corner.imag, 2 * picture.reach], 2).tolist(),
        "frame": round(picture.frame, 1),
    }
    if with_contours:
        packed |= {"contours": _svg_path(picture.contours()), "outline": _svg_path(picture.outline)}
        packed["ridge"] = _svg_path(picture.ridge)
        # The shade at which the smoothed view clips, and the sigma of its blur in arcseconds.
        packed["smoothing"] = np.round(
            [picture.shade(5), 1.2 * picture.beam.major_arcsec], 3
        ).tolist()
    return packed


def _svg_path(curves: Curves) -> str:
    moves = []
    for curve in curves:
        points = np.rint(-_CURVE_STEPS_PER_ARCSEC * np.column_stack([curve.real, curve.imag]))
        x, y, *steps = np.diff(points.astype(int), axis=0, prepend=0).ravel().tolist()
        moves.append(f"M{x} {y}l" + " ".join(map(str, steps or (0, 0))))
    return "".join(moves).replace(" -", "-")


def _palette() -> dict[str, str]:
    """By channel, the colour of each shade."""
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


def _template() -> jinja2.Template:
    loader = jinja2.PackageLoader("radioclf.review")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template("page.html")
