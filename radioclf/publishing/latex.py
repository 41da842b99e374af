"""A final catalogue as one LaTeX table, which runs over as many pages as it needs."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import jinja2
import numpy as np
import pyarrow as pa

from radioclf.errors import UsageError
from radioclf.publishing.quantities import LOWER, UPPER, Quantity
from radioclf.publishing.standard import REVIEWED, STANDARD, UNSURE, qualities, standard_columns
from radioclf.results.shapes import UNCLASSIFIED
from radioclf.results.table import ResultTable
from radioclf.tables.arrow import about
from radioclf.tables.tex import as_tex

_SIGNS = {"": "", LOWER: r"{\geq}", UPPER: "{<}"}
_MARKS = {UNSURE: ":", REVIEWED: r"$^\dagger$"}
_ON_MARKS = r"A colon marks a class of which the model is uncertain, and $\dagger$ a reviewer's."
_ON_LIMITS = r"Errors are 68\% intervals, $\geq$ marks a lower limit, and $<$ an upper one."
_MINUS_IN_NAME = re.compile(r"(?<=\d\d\d|\d\.\d|\.\d\d)-(?=\d\d)")
# Longer text is wrapped.
_LONGEST_LINE = 24
_BOX = r"\parbox[t]{12em}"
_WIDEST_TRIED = 4
# As many characters as fit across a page, upright and on its side, in the smallest type.
_UPRIGHT_CHARACTERS = 120
_SIDEWAYS_CHARACTERS = 180


class Printed(NamedTuple):
    """A number has as many decimals as its error calls for, or else these."""

    heading: str
    decimals: int = 0


_USUAL = {
    "source_name": Printed("Source"),
    "source_ra_deg": Printed("RA", 4),
    "source_dec_deg": Printed("Dec", 4),
    "final_label": Printed("Class"),
    "total_flux_mjy": Printed(r"$S_\mathrm{tot}$", 1),
    "las_arcsec": Printed("LAS", 1),
    "z_used": Printed("$z$", 3),
    "size_kpc": Printed("Size", 1),
    "power_w_hz": Printed(r"$\log P_{1.4}$", 2),
}
_PRINTED = _USUAL | {
    "flux_mjy": Printed("$S$", 1),
    "fr_type": Printed("FR"),
    "confidence": Printed("$p$", 2),
    "pa_deg": Printed("PA"),
    "bend_deg": Printed("Bend"),
    "spectral_index": Printed(r"$\alpha$", 2),
}


class _Typeset(NamedTuple):
    """One column. `widths` are in characters as printed."""

    heading: str
    unit: str
    meaning: str
    alignment: str
    cells: list[str]
    widths: list[int]


def latex(rows: ResultTable, names: Sequence[str] | None, title: str) -> str:
    """Typeset the columns of these `names`, or else the usual ones."""
    if names is None:
        names = _usual_names(rows)
    columns = [_typeset(rows, name) for name in names]
    characters = sum(max(*one.widths, _printed_length(one.heading)) + 1 for one in columns)
    if characters > _SIDEWAYS_CHARACTERS:
        raise UsageError(
            f"{len(names)} columns are too wide for a page: choose fewer with --columns, or "
            "write .mrt"
        )
    notes = [f"{one.heading}: {as_tex(one.meaning)}." for one in columns if one.meaning]
    notes += [_ON_MARKS] if "final_label" in names else []
    return _template().render(
        title=title,
        is_wide=characters > _UPRIGHT_CHARACTERS,
        columns="".join(one.alignment for one in columns),
        headings=[one.heading for one in columns],
        units=[one.unit for one in columns],
        widest=list(zip(*map(_widest, columns), strict=True)),
        rows=zip(*(one.cells for one in columns), strict=True),
        notes=[*notes, _ON_LIMITS],
    )


def _widest(column: _Typeset) -> list[str]:
    """With zeros for their digits, so that nobody takes them for rows."""
    cells = (column.cells[row] for row in np.argsort(column.widths)[-_WIDEST_TRIED:])
    return [cell if cell.startswith(_BOX) else re.sub(r"\d", "0", cell) for cell in cells]


def _usual_names(rows: ResultTable) -> list[str]:
    """The user's own names take the place of ours, which only repeat the position."""
    first, *_ = standard = standard_columns(rows)
    names = [name for name in _USUAL if name in standard]
    if first not in rows.our_columns and all(rows.text(first)):
        return [first, *(name for name in names if name != "source_name")]
    return names


def _typeset(rows: ResultTable, name: str) -> _Typeset:
    field = rows.table.field(name)
    is_ours = name in rows.our_columns
    printed = _PRINTED.get(name) if is_ours else None
    heading = printed.heading if printed else as_tex(name)
    meaning = STANDARD[name].meaning if printed else about(field, "description")
    unit = f"({as_tex(about(field, 'unit'))})" if about(field, "unit") else ""
    if printed and pa.types.is_floating(field.type):
        cells = _numbers(Quantity.of(rows, name), printed.decimals, name == "power_w_hz")
        return _Typeset(heading, unit, meaning, "r", cells, list(map(_printed_length, cells)))

    texts = rows.text(name)
    is_long = max(map(len, texts)) > _LONGEST_LINE
    cells = list(map(_wrapped if is_long else _text, texts))
    if is_ours and name == "final_label":
        for row, quality in enumerate(qualities(rows)):
            if texts[row] != UNCLASSIFIED or quality == REVIEWED:
                cells[row] += _MARKS.get(quality, "")
    widths = [min(len(text), _LONGEST_LINE) for text in texts]
    return _Typeset(heading, unit, meaning, "l", cells, widths)


def _numbers(quantity: Quantity, decimals: int, as_logarithm: bool) -> list[str]:
    values, errors, signs = quantity
    if as_logarithm:
        errors = errors / values / math.log(10)
        values = np.log10(values)
    cells = []
    for value, error, sign in zip(values.tolist(), errors.tolist(), signs, strict=True):
        if math.isnan(value):
            cells.append(r"\dots")
        elif error > 0:
            places = min(max(-math.floor(math.log10(error / 2)), 0), max(decimals, 1))
            cells.append(rf"${value:.{places}f}{{\pm}}{max(error, 10**-places):.{places}f}$")
        else:
            cells.append(f"${_SIGNS[sign]}{value:.{decimals}f}$")
    return cells


def _text(text: str) -> str:
    """A minus sign, in a number or a J-name, is no hyphen."""
    return as_tex(re.sub(r"^-(?=[\d.])", "−", _MINUS_IN_NAME.sub("−", text)))


def _wrapped(text: str) -> str:
    """A long word may break too."""
    pieces = r"\allowbreak{}".join(map(_text, re.findall(r"\S{1,10}\s*|\s+", text)))
    return rf"{_BOX}{{\raggedright\strut {pieces}\strut}}"


def _printed_length(tex: str) -> int:
    return len(re.sub(r"[${}]", "", re.sub(r"\\[a-z]+", "x", tex)))


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("radioclf.publishing", ""),
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template("table.tex.j2")
