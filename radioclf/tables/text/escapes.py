r"""Any text in printable ASCII, by the ``\uXXXX`` of JSON, for tables that count their bytes."""

import re

MARK = r"(with \uXXXX escapes)"
"""Ends the description of a column whose cells are escaped."""

# Readers trim the spaces round a cell, and STILTS takes a row that starts so for a footnote.
UNSAFE = r"[^ -~]|^ | $|^Note \("

_TO_ESCAPE = re.compile(r"[^ -~]|\A | \Z|\AN(?=ote \()|\\(?=u[0-9a-f]{4})")
_ESCAPES = re.compile(r"(?:\\u[0-9a-f]{4})+")


def escaped(cell: str) -> str:
    return _TO_ESCAPE.sub(_as_code_units, cell)


def unescaped(cell: str) -> str:
    return _ESCAPES.sub(_as_characters, cell)


def _as_code_units(character: re.Match[str]) -> str:
    units = character[0].encode("utf-16-be").hex(" ", 2).split()
    return "".join(rf"\u{unit}" for unit in units)


def _as_characters(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace(r"\u", "")).decode("utf-16-be")
