"""Headers for text in which no line names the coordinates: lists of J-names or of numbers."""

import re

from radioclf.sky.angles import angle_in
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.names import is_position_name
from radioclf.tables.text.lines import (
    GAPS,
    MARKS,
    SPACES,
    TRIPLES_SPARE_CELLS,
    Header,
    has_content,
    split,
    without_lead,
)

# Above a bare list, these show that it is not simply RA and then Dec.
_OTHERWISE = re.compile(r"galactic|ecliptic|\bg?(l|lon)\b|hour|radian|\bdec\w*\W+(and )?ra\b")
_EQUINOX = re.compile(r"([BJ](1[89]|20)\d\d|1900|1950|2000)(\.0*)?")
_SOURCE_NAME = re.compile(r"\s\d+$|\d\d")


def over_names(lines: list[str]) -> Header | None:
    """The header over a column of J-names, which is made up if there is none."""
    first = next((i for i, line in enumerate(lines) if line[0] != "#" and _has_name(line)), None)
    if first is None:
        return None
    separator = max(MARKS, key=lines[first].count)
    cells = split(lines[first], separator)
    if len(cells) == 1 and any(map(angle_in, split(lines[first], SPACES))):
        has_prefix = not is_position_name(lines[first].split()[0])
        separator = GAPS if has_prefix and "  " in lines[first].strip() else SPACES
        cells = split(lines[first], separator)
    column = next((i for i, cell in enumerate(cells) if is_position_name(cell)), 0)
    candidates = [
        Header(names, separator, index + 1, [column])
        for index, line in enumerate(lines[:first])
        if len(names := split(without_lead(line), separator)) == len(cells)
        and sum(map(bool, names)) >= min(2, len(cells))
        and (len(cells) > 1 or not line.startswith("#"))
        and not _SOURCE_NAME.search(re.sub("1950|2000|87GB", "", names[column]))
        and not any(map(angle_in, names))
    ]
    # Where in doubt take the earliest, so that rows with other kinds of name are not lost above it.
    if candidates:
        return min(candidates, key=lambda header: "name" not in header.names[column].lower())
    made_up = ["name" if index == column else "" for index in range(len(cells))]
    return Header(made_up, separator, 0, [column])


def _has_name(line: str) -> bool:
    return any(map(is_position_name, re.split(r'[,;\t|"]', line)))


def of_bare_list(lines: list[str], choice: ColumnChoice) -> Header | None:
    """For rows whose only numbers, or only sexagesimal ones, are an RA and then a Dec."""
    start = next((i for i, line in enumerate(lines) if has_content(line)), None)
    if start is None:
        return None
    # Commas come last, since they may be decimal ones.
    for separator in (";", "\t", "|", SPACES, ","):
        cells = split(lines[start], separator)
        angles = {index: angle for index, cell in enumerate(cells) if (angle := angle_in(cell))}
        equinoxes = [index for index, cell in enumerate(cells) if _EQUINOX.fullmatch(cell)]
        angles = {index: angle for index, angle in angles.items() if index not in equinoxes}
        if len(angles) < 2:
            continue
        above = split(without_lead(lines[start - 1]), separator) if start else []
        if len(above) == len(cells) and all(above) and not choice.ra:
            return Header.of(above, separator, start, choice)
        has_triples = separator == SPACES and len(angles) == 6 and _are_triples(cells, min(angles))
        spare = TRIPLES_SPARE_CELLS if has_triples else 0
        names = [""] * (len(cells) - spare)
        at = [i for i, angle in angles.items() if angle.sexagesimal] or [*angles]
        ra = min(at)
        is_doubtful_list = _OTHERWISE.search("".join(lines[:start]).lower())
        if (has_triples or at == [ra, ra + 1]) and not (choice.ra or is_doubtful_list):
            following = ra + 2
            names[ra:following] = "ra", "dec"
            if following + spare in equinoxes:
                names[following] = "equinox"
        return Header.of(names, separator, start, choice)
    return None


def _are_triples(cells: list[str], start: int) -> bool:
    halves = (cells[start : start + 3], cells[start + 3 : start + 6])
    return all(len(half) == 3 and angle_in(" ".join(half)) for half in halves)
