"""The text that tells a reader which bytes of a row hold which column."""

import re
import textwrap

from radioclf.tables.cds.columns import CdsColumn, as_prose
from radioclf.tables.text import escapes

LINE_WIDTH = 80
RULE = "-" * LINE_WIDTH
DOUBLE_RULE = "=" * LINE_WIDTH

_LONGEST_ALIGNED_LABEL = 24
_ON_ESCAPES = (
    r"In a column marked so, \uXXXX stands for the character with that hexadecimal UTF-16 code, "
    "as in JSON."
)


def row_length(columns: list[CdsColumn]) -> int:
    return sum(column.width for column in columns) + len(columns) - 1


def paragraph(heading: str, notes: str, columns: list[CdsColumn]) -> list[str]:
    """Notes stand above the columns, where no reader takes them for rows."""
    if any(column.explanation.endswith(escapes.MARK) for column in columns):
        notes = f"{notes} {_ON_ESCAPES}"
    lines = textwrap.wrap(as_prose(notes), LINE_WIDTH - 4, break_on_hyphens=False)
    return [f"{heading}:", *(f"    {line}" for line in lines), ""] if lines else []


def byte_by_byte(file_name: str, columns: list[CdsColumn]) -> list[str]:
    digits = max(len(str(row_length(columns))), 3)
    format_width = max(len("Format"), *(len(column.format) for column in columns))
    unit_width = max(len("Units"), *(len(column.unit) for column in columns))
    label_width = max(len("Label"), *(len(column.label) for column in columns))
    label_width = min(label_width, _LONGEST_ALIGNED_LABEL)

    def lead(places: str, form: str, unit: str, label: str) -> str:
        return (
            f" {places:>{2 * digits + 1}} {form:<{format_width}} {unit:<{unit_width}} "
            f"{label:<{label_width}} "
        )

    heading = lead("Bytes", "Format", "Units", "Label")
    lines = [f"Byte-by-byte Description of file: {file_name}", RULE, f"{heading}Explanations", RULE]
    first = 1
    for column in columns:
        last = first + column.width - 1
        places = f"{first}-{last:{digits}}" if last > first else str(last)
        start = lead(places, column.format, column.unit, column.label)
        lines += _wrapped(start, column.explanation, indent=len(heading) + 1)
        first = last + 2
    return [*lines, RULE]


def _wrapped(start: str, explanation: str, indent: int) -> list[str]:
    """Break only before a letter: a line that starts with a number is taken for a new column."""
    first, *rest = re.split(r" (?=\(?[A-Za-z])", explanation)
    lines = [start + first]
    for words in rest:
        if len(lines[-1]) + 1 + len(words) <= LINE_WIDTH:
            lines[-1] += f" {words}"
        else:
            lines.append(" " * indent + words)
    return lines
