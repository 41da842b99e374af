"""The one rule for every file that a command writes.

Without `overwrite`, radioclf replaces only what it wrote itself and nobody has changed since. It
knows such a file by its checksum, which it keeps in a hidden file beside it.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from radioclf.errors import RadioclfError, UsageError
from radioclf.system.files import followed, is_stream, replacing
from radioclf.system.signals import uninterrupted


@dataclass(frozen=True)
class Output:
    """A path that may be written. Making one checks that, so make it before the work starts.

    Attributes
    ----------
    inputs
        The files that are never replaced, even with `overwrite`.
    makes_folder
        Whether a folder that is missing is made when the file is written.
    """

    path: Path
    overwrite: bool = False
    inputs: Sequence[Path | str] = ()
    makes_folder: bool = False

    def __post_init__(self) -> None:
        self._check()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a temporary path, whose content the output gets if the block succeeds."""
        with ExitStack() as ending:
            with self._replacing() as temporary:
                yield temporary
                # A file without its new checksum would be taken for the user's.
                if not is_stream(self.path):
                    ending.enter_context(uninterrupted())
            self._record()

    @contextmanager
    def amending(self) -> Iterator[Path]:
        """As `writing`, but start from a copy of the file. One that was the user's stays theirs."""
        is_users = self._users_claim() is not None
        with self._replacing() as temporary:
            temporary.write_bytes(self.path.read_bytes() if self.path.is_file() else b"")
            yield temporary
        if not is_users:
            self._record()

    def withdraw(self) -> None:
        """Remove what radioclf wrote here before, if that is still unchanged."""
        if self.path.is_file() and not self._users_claim():
            self.path.unlink()
            self._checksum_file.unlink(missing_ok=True)

    @contextmanager
    def _replacing(self) -> Iterator[Path]:
        if self.makes_folder:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path) as temporary:
            yield temporary
            self._check()  # Somebody may have changed the file while the work went on.

    def _record(self) -> None:
        if not is_stream(self.path):
            # Without its checksum the file is merely safe from the next run.
            with suppress(RadioclfError), replacing(self._checksum_file) as temporary:
                temporary.write_bytes(self._checksum())

    def _check(self) -> None:
        if os.path.isdir(self.path):
            raise UsageError(f"{self.path} is a folder: name a file to write")
        if os.path.isfile(self.path) and any(map(self._is_same_file, self.inputs)):
            raise UsageError(
                f"{self.path} is an input, and would be overwritten: choose another name"
            )
        if is_stream(self.path):
            return
        self._check_writable()
        if not self.overwrite and (cause := self._users_claim()):
            raise UsageError(
                f"{self.path} {cause}: choose another name, or replace it with --overwrite"
            )

    def _check_writable(self) -> None:
        folder = followed(self.path).parent
        while self.makes_folder and not os.path.lexists(folder):
            folder = folder.parent
        if not folder.is_dir():
            raise UsageError(f"cannot write {self.path}: there is no folder {folder}")
        if self.path.exists() and not os.access(self.path, os.W_OK):
            raise RadioclfError(f"cannot write {self.path}: it is read-only")
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise RadioclfError(f"cannot write {self.path}: {error.strerror}") from error

    def _users_claim(self) -> str | None:
        """Say why the file is the user's, if it is."""
        if not self.path.exists() or not self.path.stat().st_size:
            return None
        try:
            is_unchanged = self._checksum_file.read_bytes() == self._checksum()
        except OSError:
            return "exists, and radioclf has no record of writing it"
        return None if is_unchanged else "has changed since radioclf wrote it"

    @property
    def _checksum_file(self) -> Path:
        path = followed(self.path)
        return path.with_name(f".{path.name}.radioclf")

    def _checksum(self) -> bytes:
        with self.path.open("rb") as file:
            return f"sha256 {hashlib.file_digest(file, 'sha256').hexdigest()}\n".encode()

    def _is_same_file(self, other: Path | str) -> bool:
        with suppress(OSError, ValueError):
            return self.path.samefile(other)
        return False


class OutputFolder:
    """Files that belong together, such as a model's. Making one checks them all."""

    def __init__(self, path: Path, names: Iterable[str], overwrite: bool = False) -> None:
        if os.path.isfile(path):
            raise UsageError(f"{path} is a file: name a folder to write into")
        self.path = path
        self._files = [Output(path / name, overwrite, makes_folder=True) for name in names]

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield an empty folder of the same name, whose files this gets if the block succeeds."""
        with tempfile.TemporaryDirectory() as scratch:
            (draft := Path(scratch, self.path.resolve().name)).mkdir(exist_ok=True)
            yield draft
            with uninterrupted():
                for output in self._files:
                    with output.writing() as temporary:
                        shutil.copyfile(draft / output.path.name, temporary)
