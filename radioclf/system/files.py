"""Writing files so that a reader finds them whole or not at all."""

import atexit
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from radioclf.errors import RadioclfError
from radioclf.system.signals import uninterrupted

PARTIAL_SUFFIX = ".partial"

_being_written: set[Path] = set()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path whose content `path` gets if the block succeeds.

    A link stays a link and a pipe a pipe, and a file keeps its permissions.
    """
    try:
        with _poured_into(path) if is_stream(path) else _moved_onto(followed(path)) as temporary:
            yield temporary
    except OSError as error:
        raise RadioclfError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _moved_onto(path: Path) -> Iterator[Path]:
    temporary = path.with_name(f".{secrets.token_hex(8)}{PARTIAL_SUFFIX}")
    old = path.stat() if path.is_file() else None
    _being_written.add(temporary)
    try:
        yield temporary
        if old and old.st_nlink > 1:
            with uninterrupted():
                shutil.copyfile(temporary, path)  # A move would part it from its other names.
            return
        if old:
            # Windows has no owners of this kind, and some file systems have no modes.
            with suppress(OSError, AttributeError):
                os.chown(temporary, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
            with suppress(OSError):
                temporary.chmod(old.st_mode)
        temporary.replace(path)
    finally:
        if temporary.exists():
            temporary.unlink()
        _being_written.discard(temporary)


@atexit.register
def _remove_unfinished() -> None:
    """The threads that save downloads are not unwound when the program ends."""
    for temporary in list(_being_written):
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def _poured_into(path: Path) -> Iterator[Path]:
    """By way of a file, since some writers seek."""
    with tempfile.TemporaryDirectory() as folder:
        yield (temporary := Path(folder, "output"))
        with temporary.open("rb") as source, path.open("ab") as stream:
            shutil.copyfileobj(source, stream)


def followed(path: Path) -> Path:
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a device, or a name such as /dev/stdout for what is already open."""
    is_open = path.parent == Path("/dev/fd") or path in (Path("/dev/stdout"), Path("/dev/stderr"))
    return is_open or path.is_fifo() or path.is_char_device()


def path_text(path: Path) -> str:
    """A path for a table. Unlike a file name, a cell must be valid Unicode."""
    return os.fsencode(path).decode(errors="backslashreplace")


def size_and_time(path: Path | str) -> tuple[int, int]:
    """Both are -1 if the file cannot be reached."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return -1, -1
    return status.st_size, status.st_mtime_ns


def stamp(path: Path) -> str:
    """Text that changes when the file does."""
    size, time = size_and_time(path)
    return f"{os.path.abspath(path)} {size} {time}"
