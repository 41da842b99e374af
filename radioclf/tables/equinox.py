"""The frame of a table's positions, from wherever the table states it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from radioclf.errors import RadioclfError
from radioclf.sky.frames import GALACTIC, ICRS, Frame, stated_frames
from radioclf.sky.matching import Coordinates
from radioclf.tables.arrow import Sheet, about, as_text
from radioclf.tables.headings import read_heading, squashed

_SYSTEM_KEYS = ("radesys", "radecsys", "frame", "coordsys", "coosys", "system")
_EQUINOX_KEYS = ("equinox", "equin")
_ON_POSITIONS = re.compile(r"equinox|coord|coosys|position|epoch|\br\.?a\b|fk4|b19[05]0")
_ON_NAMES = re.compile(r"\bname|designation")
# In prose, a year with nothing to mark it is a count or a citation.
_MERE_YEAR = re.compile(r"(equinox\D{0,5}\d+|epoch\W*\d+|\(1950\)|1950 coord)|\b\d{4}\b(?!\.0)")


class RowFrames(NamedTuple):
    """`of_row` says which of `frames` each row is in. None stands for one that cannot be read."""

    frames: list[Frame | None]
    of_row: np.ndarray

    @classmethod
    def all_in(cls, frame: Frame, rows: int) -> "RowFrames":
        return cls([frame], np.zeros(rows, np.int8))

    def to_icrs(self, coordinates: Coordinates) -> Coordinates:
        """Convert them in place."""
        coordinates[self.rows_in(None) | ~np.isfinite(coordinates).all(axis=1)] = np.nan
        for number, frame in enumerate(self.frames):
            rows = (self.of_row == number) & np.isfinite(coordinates[:, 0])
            if frame and frame != ICRS and rows.any():
                coordinates[rows] = frame.to_icrs(coordinates[rows])
        return coordinates

    def rows_in(self, frame: Frame | None) -> np.ndarray:
        return np.array([each == frame for each in self.frames], bool)[self.of_row]

    def __str__(self) -> str:
        return ", ".join(sorted({str(frame) for frame in self.frames if frame}))


def frames_of(sheet: Sheet, columns: list[str]) -> RowFrames:
    """The nearest statement wins: the columns' own, then each row's, then the table's."""
    fields = [sheet.table.field(name) for name in columns]
    statements = (
        [heading.frame if (heading := read_heading(name)) else _years(name) for name in columns],
        [about(column, "frame") for column in fields],
        [about(column, "description") for column in fields],
    )
    own = next(filter(None, (_one_frame(texts, " ".join(columns)) for texts in statements)), None)
    own = own or _in_notes([f"position {about(column, 'note')}" for column in fields])
    if not own and (by_row := _by_row(sheet.table)):
        return by_row
    frame = own or _one_frame([_keywords(sheet.meta)], "the header") or _in_notes(sheet.notes)
    return RowFrames.all_in(frame or ICRS, len(sheet.table))


def _years(name: str) -> str:
    return " ".join(re.findall(r"[bj]?(?:1950|2000)", name.lower()))


def _one_frame(statements: Iterable[str], where: str) -> Frame | None:
    try:
        frames = {frame for text in statements for frame in _frames(text)}
    except ValueError as error:
        raise RadioclfError(f"cannot use {where}: {error}. Convert them to ICRS") from error
    if len(frames) > 1:
        raise RadioclfError(
            f"{' and '.join(sorted(map(str, frames)))} are both stated, in {where}: "
            "choose with --frame"
        )
    return next(iter(frames), None)


def _frames(text: str) -> set[Frame]:
    return {GALACTIC} if text.strip().lower() == "galactic" else stated_frames(text)


def _keywords(values: dict[str, str]) -> str:
    """One statement from FITS's keywords and their like. EPOCH is the old name of EQUINOX."""
    system = " ".join(values[key] for key in _SYSTEM_KEYS if values.get(key))
    if system.lower() == "galactic":
        return system
    if equinox := next(filter(None, map(values.get, _EQUINOX_KEYS)), None):
        return f"{system} equinox {equinox}"
    return f"{system} epoch {values.get('epoch', '')}"


def _in_notes(notes: list[str]) -> Frame | None:
    statements = []
    for note in map(str.lower, notes):
        if _ON_POSITIONS.search(note) and (not _ON_NAMES.search(note) or "equinox" in note):
            # Prose may well mention the ecliptic without being in its frame.
            with suppress(ValueError):
                stated_frames(statement := _MERE_YEAR.sub(lambda match: match[1] or "", note))
                statements.append(statement)
    return _one_frame(statements, "the comments")


def _by_row(table: pa.Table) -> RowFrames | None:
    """From columns named as those keywords are. A frame or an epoch may be something else."""
    columns = {squashed(name): name for name in table.column_names}
    cells = {
        key: pc.utf8_trim_whitespace(as_text(table[columns[key]]))
        for key in (*_SYSTEM_KEYS, *_EQUINOX_KEYS, "epoch")
        if key in columns
    }
    cells = {key: text for key, text in cells.items() if _states_frames(key, text)}
    if not cells:
        return None
    joined = pc.binary_join_element_wise(*cells.values(), "\0").combine_chunks().dictionary_encode()
    frames = [
        _of_row(dict(zip(cells, values.split("\0"), strict=True)))
        for values in joined.dictionary.to_pylist()
    ]
    if set(frames) <= {ICRS, None} and not any(key in cells for key in _EQUINOX_KEYS):
        return RowFrames.all_in(ICRS, len(table))
    return RowFrames(frames, np.array(joined.indices))


def _states_frames(key: str, cells: pa.ChunkedArray) -> bool:
    pattern = r"(?i)^([bj]?(1855|1875|1900|1950|2000)(\.0*)?)$"
    if key in _SYSTEM_KEYS:
        pattern = r"(?i)^(icrs|fk[45]|galactic|ecliptic|[bj]\d{4}(\.\d*)?)$"
    filled = cells.filter(pc.not_equal(cells, ""))
    if key in _EQUINOX_KEYS:
        return len(filled) > 0
    return bool(pc.all(pc.match_substring_regex(filled, pattern)).as_py())


def _of_row(values: dict[str, str]) -> Frame | None:
    letters = {"b": "B1950", "j": "J2000"}
    with suppress(RadioclfError):
        return _one_frame(
            [_keywords({k: letters.get(v.lower(), v) for k, v in values.items()})], ""
        )
    return None
