"""Writing files so that a reader finds them whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from radioclf.errors import RadioclfError, UsageError

PARTIAL_SUFFIX = ".partial"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block succeeds."""
    temporary = path.with_name(f".{secrets.token_hex(8)}{PARTIAL_SUFFIX}")
    try:
        yield temporary
        temporary.replace(path)
    except OSError as error:
        raise RadioclfError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if temporary.exists():
            temporary.unlink()


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder: name a file to write")
    if not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path.parent, os.W_OK):
        raise RadioclfError(f"cannot write {path}: its folder is read-only")
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise UsageError(f"{path} is an input, and would be overwritten: choose another name")


def path_text(path: Path) -> str:
    """A path for a table. Unlike a file name, a cell must be valid Unicode."""
    return os.fsencode(path).decode(errors="backslashreplace")


def stamp(path: Path) -> str:
    """Text that changes when the file does."""
    try:
        status = path.stat()
    except OSError:
        return f"{path} missing"
    return f"{os.path.abspath(path)} {status.st_size} {status.st_mtime_ns}"
