"""A folder's ReadMe, which describes every table in it. Adding one leaves the rest as it is."""

import re
from fnmatch import fnmatch
from pathlib import Path

from radioclf.tables.cds.columns import CdsColumn
from radioclf.tables.cds.description import (
    DOUBLE_RULE,
    LINE_WIDTH,
    RULE,
    byte_by_byte,
    paragraph,
    row_length,
)

_FLAGS = re.MULTILINE | re.IGNORECASE
_RULE = r"(?:-{10,}|={10,}) *\n"
_UP_TO_RULE = rf"(?:(?!{_RULE}|Byte-by-byte).*\n)*"
# Its paragraph, its title, the headings and the columns between three rules, and its footnotes.
_SECTION = re.compile(
    r"^(?:Description of \S+:\n(?: .*\n)*\n)?"
    r"Byte-by-byte Description of files?: *(?P<names>.*)\n"
    rf"(?:{_UP_TO_RULE}{_RULE}){{3}}(?:Notes?\b{_UP_TO_RULE}-{{10,}} *\n)?",
    _FLAGS,
)
_SUMMARY = re.compile(rf"^File Summary: *\n(?:{_UP_TO_RULE}{_RULE}){{2}}({_UP_TO_RULE})", _FLAGS)
_END = re.compile(r"^={10,} *\n\(End\)", _FLAGS)


def new_readme(title: str) -> str:
    return f"{title}\n{DOUBLE_RULE}\n{title}\n    Authors\n{DOUBLE_RULE}\n\n{DOUBLE_RULE}\n(End)\n"


def with_table(readme: str, path: Path, columns: list[CdsColumn], caption: str, notes: str) -> str:
    """Describe the table at `path` in a ReadMe, in the place of any earlier description of it."""
    lines = paragraph(f"Description of {path.name}", notes, columns)
    lines += byte_by_byte(path.name, columns)
    readme = _with_section(readme.removesuffix("\n") + "\n", path.name, "\n".join(lines) + "\n")
    entry = _entry(path.name, row_length(columns), len(columns[0].cells), caption)
    return _with_entry(_with_summary(readme, path), path.name, entry)


def _names(section: re.Match[str]) -> list[str]:
    return section["names"].replace(",", " ").split()


def _with_section(readme: str, name: str, section: str) -> str:
    for old in _SECTION.finditer(readme):
        if _names(old) == [name]:
            return readme[: old.start()] + section + readme[old.end() :]
        # Other files need that section, and a reader takes the first that fits.
        if any(fnmatch(name, pattern) for pattern in _names(old)):
            return _inserted(readme, old.start(), section)
    end = _END.search(readme)
    return _inserted(readme, end.start() if end else len(readme), section)


def _with_summary(readme: str, path: Path) -> str:
    """Add a File Summary if there is none, with the other tables that the ReadMe describes."""
    if _SUMMARY.search(readme):
        return readme
    sections = list(_SECTION.finditer(readme))
    entries = [_entry("ReadMe", LINE_WIDTH, ".", "This file")]
    for name in dict.fromkeys(name for section in sections for name in _names(section)):
        if name != path.name and (other := path.parent / name).is_file():
            rows = other.read_bytes().splitlines()
            entries.append(_entry(name, max(map(len, rows), default=0), len(rows), ""))
    headings = _entry(" FileName", "Lrecl", "Records", "Explanations")
    summary = f"File Summary:\n{RULE}\n{headings}{RULE}\n{''.join(entries)}{RULE}\n"
    return _inserted(readme, sections[0].start(), summary)


def _with_entry(readme: str, name: str, entry: str) -> str:
    start, stop = next(_SUMMARY.finditer(readme)).span(1)
    own_entry = re.compile(rf"^ ?{re.escape(name)} .*\n(?:  +\S.*\n)*", re.MULTILINE)
    if old := own_entry.search(readme, start, stop):
        return readme[: old.start()] + entry + readme[old.end() :]
    return readme[:stop] + entry + readme[stop:]


def _entry(name: str, length: int | str, records: int | str, explanation: str) -> str:
    return f"{name:<20} {length:>6} {records:>8}  {explanation}".rstrip() + "\n"


def _inserted(readme: str, place: int, block: str) -> str:
    """Set a block between blank lines."""
    before = readme[:place].rstrip("\n")
    return f"{before}\n\n{block}\n{readme[place:]}"
