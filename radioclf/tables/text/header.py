"""Finding a plain text table's header, and with it the separator.

The header is the line above the data that names the position columns. A table of J-names needs
no such names, and a bare list of coordinates needs no header.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from radioclf.sky.positions import is_pair
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.headings import BOTH, read_heading
from radioclf.tables.names import is_position_name
from radioclf.tables.text.bare_lists import of_bare_list, over_names
from radioclf.tables.text.lines import (
    GAPS,
    MARKS,
    SPACES,
    Header,
    has_content,
    holds_position,
    names_positions,
    split,
    without_lead,
)

_MOST_CHARACTERS = 100_000
_MOST_CANDIDATES = 100
# Between spaces, a unit or an equinox belongs to the name before it.
_SPACED_NAME = re.compile(
    r"""("[^"]*"|(?i:right\s+asc)\S*|\S+?(?:[(\[][^)\]]{0,40}[)\]]\S*)?(?!\S))"""
    r"""((?:\s+(?:\([^)]{0,40}\)|\[[^\]]{0,40}\]|[BJ]?(?:1950|2000)(?:\.0)?)(?!\S))*)"""
)
_TRIPLES = re.compile(r"(?<!\S)\d\d?\s+\d\d?\s+\d\d?(\.\d*)?\s+[+−-]\d\d?\s+\d\d?\s+\d\d?(?!\d)")
_MINUTES = re.compile(r"(^|ra|[\W_\d])(mm?|min[a-z]*)($|[\W_\d])", re.IGNORECASE)


def find_header(lines: list[str], choice: ColumnChoice) -> Header:
    """A title or a comment may mention RA and Dec too, so the rows below must agree."""
    lines = [line[:_MOST_CHARACTERS] for line in lines]
    candidates = islice(_naming_positions(lines, choice), _MOST_CANDIDATES)
    best = max(candidates, key=lambda h: _fit(h, lines), default=None)
    fit = _fit(best, lines) if best else None
    if best and fit and fit.has_fitting_rows:
        return best
    other = over_names(lines) or of_bare_list(lines, choice)
    if not best or not fit:
        return other or _first_line(lines, choice)
    # Prose gives way to a table that explains itself, but a header that fits no row is reported.
    is_prose = best.is_spaced and not (other and other.is_spaced and fit.is_no_comment)
    return other if other and (not fit.has_rows or is_prose) and any(other.names) else best


def _naming_positions(lines: list[str], choice: ColumnChoice) -> Iterator[Header]:
    """The lines that name the coordinates, down to the first row under one of them."""
    latest: list[Header] = []
    for index, line in enumerate(lines):
        if any(_is_row(line, header) and not line.startswith("#") for header in latest):
            return
        # A spreadsheet's heading may wrap within its quotation marks.
        end = index + 1
        while line.count('"') % 2 and end < min(len(lines), index + 100):
            line = f"{line.rstrip()} {lines[end]}"
            end = end + 1
        if line.count('"') % 2:
            line = lines[index]
            end = index + 1
        if not is_position_name(line):
            found = _readings(without_lead(line), end, lines, choice)
            latest = found or latest
            yield from found


def _readings(line: str, end: int, lines: list[str], choice: ColumnChoice) -> list[Header]:
    """The ways in which a line can be split so that it names the coordinates, the best first."""
    splits = {mark: split(line, mark) for mark in MARKS if mark in line or mark == ","}
    spaced = [
        " ".join([name.strip('"'), *after.split()]) for name, after in _SPACED_NAME.findall(line)
    ]
    gapped = split(line, GAPS)
    if len(gapped) > 1 and gapped != spaced:
        splits[GAPS] = gapped
    splits |= {SPACES: spaced, GAPS: gapped}
    headers = (Header.of(names, separator, end, choice) for separator, names in splits.items())
    return [
        header._replace(has_triples=_has_triples(header, lines))
        for header in headers
        if names_positions(header.names, choice) or _heads_pairs(header, lines)
    ]


def _heads_pairs(header: Header, lines: list[str]) -> bool:
    """Whether a heading such as ``Coordinates`` does stand over cells that hold an RA and a Dec."""
    at = [i for i in header.positions if (h := read_heading(header.names[i])) and h.axis == BOTH]
    is_title = len(header.names) == 1 and lines[header.end - 1].startswith("#")
    if not at or is_title:
        return False
    cells = split(next(_rows(header, lines), ""), header.separator)
    return len(cells) == len(header.names) and is_pair(cells[at[0]])


def _has_triples(header: Header, lines: list[str]) -> bool:
    """Whether the rows have ``10 12 30 +21 30 45`` and the header has no names for the parts."""
    if header.separator != SPACES or not _TRIPLES.search(next(_rows(header, lines), "")):
        return False
    following = next(iter(header.names[min(header.positions) + 1 :]), "")
    return not _MINUTES.search(following)


class _Fit(NamedTuple):
    """How well a line does as the header, in order of weight."""

    has_rows: bool
    has_fitting_rows: bool
    is_no_comment: bool
    lateness: int
    fitting_rows: int


def _fit(header: Header, lines: list[str]) -> _Fit:
    rows = [split(line, header.separator) for line in islice(_rows(header, lines), 50)]
    fitting = sum(map(header.fits, rows))
    is_comment = lines[header.end - 1].startswith("#")
    return _Fit(bool(rows), bool(fitting), not is_comment, header.end, fitting)


def _rows(header: Header, lines: list[str]) -> Iterator[str]:
    return (line for line in lines[header.end :] if _is_row(line, header))


def _is_row(line: str, header: Header) -> bool:
    cells = split(line, header.separator)
    is_comment = line.startswith("#") and not header.fits(cells)
    return not is_comment and (len(cells) > 1 or len(header.names) == 1) and holds_position(cells)


def _first_line(lines: list[str], choice: ColumnChoice) -> Header:
    """A last resort, so that the error can list the columns that there are."""
    for index, line in enumerate(lines):
        if has_content(line):
            separator = max(MARKS, key=line.count)
            separator = separator if separator in line else SPACES
            return Header.of(split(line, separator), separator, index + 1, choice)
    raise ValueError("it is empty")
