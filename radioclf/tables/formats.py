"""The table formats, by file suffix."""

from enum import Enum, auto
from pathlib import Path

from radioclf.errors import UsageError
from radioclf.system.files import is_stream


class Format(Enum):
    CSV = auto()
    TSV = auto()
    ECSV = auto()
    FITS = auto()
    VOTABLE = auto()
    PARQUET = auto()
    JSONL = auto()


_SUFFIXES = {
    ".csv": Format.CSV,
    ".tsv": Format.TSV,
    ".ecsv": Format.ECSV,
    **dict.fromkeys((".fits", ".fit", ".fts"), Format.FITS),
    **dict.fromkeys((".vot", ".votable", ".xml"), Format.VOTABLE),
    **dict.fromkeys((".parquet", ".pq"), Format.PARQUET),
    **dict.fromkeys((".jsonl", ".ndjson"), Format.JSONL),
}


def input_format(path: Path) -> Format | None:
    """None for text of a layout that its suffix does not tell."""
    return _SUFFIXES.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def output_format(path: Path) -> Format:
    """A pipe whose name tells nothing gets CSV."""
    if not path.suffix and is_stream(path):
        return Format.CSV
    if path.suffix.lower() not in _SUFFIXES:
        raise UsageError(f"cannot tell what format {path} should be: use {', '.join(_SUFFIXES)}")
    return _SUFFIXES[path.suffix.lower()]
