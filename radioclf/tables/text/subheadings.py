"""The lines between a text table's header and its rows: units, equinoxes, numbers and rules."""

import re
from typing import NamedTuple

from radioclf.sky.angles import angle_in
from radioclf.tables.names import is_position_name
from radioclf.tables.text.lines import Header

_RULE = re.compile(r"[-=+|:#\s]*")
_EQUINOX = re.compile(r"[BJ]?(?:1[89]|20)\d\d(?:\.\d*)?|ICRS|FK[45]")
_ANGLE_UNIT = re.compile(
    r"(decimal )?deg(ree)?s?|°|h(ou)?rs?|rad(ian)?s?|"
    r"[+±s]?[hd]+([: ]*m+([: ]*s+(\.s+)?)?)?",
    re.IGNORECASE,
)
_OTHER_UNIT = re.compile(r"[(\[].*[)\]]|[muµ]?Jy\S*|arc(sec|min)|mag|[kMG]Hz|[kM]?pc|[ms'\"′″]|min")
_COLUMN_NUMBER = re.compile(r"\(\d+\)")
_BLANK = re.compile(r"[-#]*")


class Subheadings(NamedTuple):
    """How many lines they take, and what they say of each column, by its index."""

    lines: int
    units: dict[int, str]
    frames: dict[int, str]


def is_rule(cells: list[str]) -> bool:
    line = "".join(cells)
    return bool(_RULE.fullmatch(line) and re.search("---|===", line))


def read_subheadings(header: Header, lines: list[list[str]]) -> Subheadings:
    found = Subheadings(0, {}, {})
    for index, line in enumerate(lines):
        cells = [cell.strip() for cell in line]
        is_comment = bool(cells) and cells[0].startswith("#")
        if is_comment and cells[0] == "#" and header.is_spaced:
            del cells[0]
        elif is_comment:
            cells[0] = cells[0].removeprefix("#")
        cells = ["" if _BLANK.fullmatch(cell) else cell for cell in cells]
        if (
            not any(cells)
            or is_rule(line)
            or all(map(_COLUMN_NUMBER.fullmatch, filter(None, cells)))
        ):
            found = found._replace(lines=index + 1)
            continue
        placed = _placed(cells, header)
        if not _are_units(cells, placed, header, any(map(is_rule, lines[index + 1 : index + 2]))):
            if is_comment:
                continue
            break
        for column, cell in placed.items():
            found.frames[column] = (
                f"{found.frames.get(column, '')} {' '.join(_EQUINOX.findall(cell))}".strip()
            )
            found.units[column] = _unit(cell) or found.units.get(column, "")
        found = found._replace(lines=index + 1)
    return found


def _placed(cells: list[str], header: Header) -> dict[int, str]:
    """By column. Between spaces a blank leaves no cell, so only the angles' units can be placed."""
    if header.is_spaced and len(cells) != len(header.names):
        angles = [cell for cell in cells if _is_about_angles(cell)]
        return dict(zip(header.positions, angles, strict=False))
    return {index: cell for index, cell in enumerate(cells[: len(header.names)]) if cell}


def _are_units(
    cells: list[str], placed: dict[int, str], header: Header, is_ruled_off: bool
) -> bool:
    """What stands where the position would decides, so a row of flags such as H is not lost."""
    if any(is_position_name(cell) or _is_number(cell) for cell in cells):
        return False
    if at_positions := [placed[index] for index in header.positions if index in placed]:
        return any(map(_is_about_angles, at_positions)) and all(
            _is_about_angles(cell) or _OTHER_UNIT.fullmatch(cell) for cell in at_positions
        )
    return is_ruled_off or all(map(_OTHER_UNIT.fullmatch, filter(None, cells)))


def _is_number(cell: str) -> bool:
    return bool(angle_in(cell)) and not re.fullmatch(r"(1950|2000)(\.0)?", cell)


def _is_about_angles(cell: str) -> bool:
    unit = _unit(cell)
    return bool(_ANGLE_UNIT.fullmatch(unit) if unit else _EQUINOX.search(cell))


def _unit(cell: str) -> str:
    """Sexagesimal marks are spelt out, since astropy would take them for a product of units."""
    unit = _EQUINOX.sub("", cell).strip('()[]", ')
    return re.sub(r"^°\s*['′].*", "d:m:s", unit)
