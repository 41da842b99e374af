"""One line of a stream: what it asks for, and the caller's own fields."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from radioclf.errors import UsageError
from radioclf.tables.choice import ColumnChoice
from radioclf.tables.jsonl import parse_object
from radioclf.target import Target

MAX_LINE_BYTES = 2**16


class Request(NamedTuple):
    """A position, the centre of an `image`, or a position in one. Or else a problem.

    Attributes
    ----------
    fields
        Every field of the line, as the JSON text of its value.
    place
        The position or the problem. None for the centre of the `image`.
    """

    fields: dict[str, str]
    place: Target | None
    image: Path | None = None


class _Number(str):
    """As it was written: a float could change its digits, which also say how exact an angle is."""


def parse_request(line: bytes, choice: ColumnChoice) -> Request:
    """Never raises."""
    try:
        values = _values(line)
        fields = {name: _as_json(value) for name, value in values.items()}
    except RecursionError:
        return Request({}, Target(None, "the JSON is nested too deeply"))
    except ValueError as error:
        return Request({}, Target(None, str(error)))
    try:
        return Request(fields, *_asked(values, choice))
    except UsageError as error:
        return Request(fields, Target(None, str(error)))


def _values(line: bytes) -> dict[str, Any]:
    if len(line) > MAX_LINE_BYTES:
        raise ValueError(f"the line is over the limit of {MAX_LINE_BYTES:,} bytes")
    if not line.strip():
        raise ValueError("the line is empty")
    try:
        values = parse_object(line.decode("utf-8-sig"), parse_int=_Number, parse_float=_Number)
        # JSON can spell half of a surrogate pair, which no table or file name can hold.
        json.dumps(values, ensure_ascii=False).encode()
    except UnicodeError:
        raise ValueError("the line is not UTF-8 text") from None
    return values


def _as_json(value: Any) -> str:
    if isinstance(value, _Number):
        return str(value)
    if isinstance(value, list):
        return f"[{', '.join(map(_as_json, value))}]"
    if isinstance(value, dict):
        return joined({name: _as_json(item) for name, item in value.items()})
    return json.dumps(value)


def joined(fields: dict[str, str]) -> str:
    """Make an object of values that are JSON text already."""
    pairs = (f"{json.dumps(name)}: {text}" for name, text in fields.items())
    return f"{{{', '.join(pairs)}}}"


def _asked(values: dict[str, Any], choice: ColumnChoice) -> tuple[Target | None, Path | None]:
    ra_name = choice.ra or "ra"
    dec_name = choice.dec or "dec"
    ra, dec, image = (_field(values, name) for name in (ra_name, dec_name, "image"))
    if (ra is None) != (dec is None) or (ra is None and image is None):
        raise UsageError(f'give both "{ra_name}" and "{dec_name}", or an "image"')
    # A pipe or a device would stall the stream.
    if image is not None and not os.path.isfile(image):
        raise UsageError(f"there is no file {image!r}")
    path = None if image is None else Path(image)
    if ra is None or dec is None:
        return None, path
    return Target.of_angles(ra, dec, choice.known_unit), path


def _field(values: dict[str, Any], wanted: str) -> str | None:
    """In any letter case, as a table's column is."""
    alike = (value for name, value in values.items() if name.lower() == wanted.lower())
    value = values.get(wanted, next(alike, None))
    if not isinstance(value, str | None):
        raise UsageError(f'"{wanted}" must be a number or text')
    return None if value is None else str(value)
