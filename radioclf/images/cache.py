"""Good replies as they came, and what was worked out from many images, up to a total size."""

import gzip
import logging
import os
import re
import threading
import time
import zlib
from contextlib import suppress
from pathlib import Path

from radioclf.errors import RadioclfError, UsageError
from radioclf.system.files import PARTIAL_SUFFIX, replacing

log = logging.getLogger(__name__)

DEFAULT_LIMIT_BYTES = 10 * 10**9
DERIVED = "derived-"
"""Starts the key of what is no cutout."""

_PREFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}


class Cache:
    """Safe to share between processes. Trouble with the disk costs speed, never a row."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._folder = root / "cutouts-v1"
        self._limit_file = self._folder / "limit"
        self._room: int | None = None
        self._has_warned = False
        self._lock = threading.Lock()

    def get(self, key: str) -> bytes | None:
        path = self._path(key)
        try:
            body = gzip.decompress(path.read_bytes())
        except (OSError, EOFError, zlib.error):
            return None
        with suppress(OSError):
            path.touch()
        return body

    def put(self, key: str, body: bytes) -> None:
        path = self._path(key)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as temporary:
                # Noise does not compress: gzip is here for its checksum.
                temporary.write_bytes(gzip.compress(body, compresslevel=0))
            self._make_room(len(body))
        except (OSError, RadioclfError) as error:
            if not self._has_warned:
                self._has_warned = True
                log.warning("Cutouts are not being cached (%s). See RADIOCLF_CACHE_DIR.", error)

    @property
    def limit(self) -> int:
        # Release 0.2.0 kept it in the root, where a file of that name may also be the user's.
        for path in (self._limit_file, self.root / "limit"):
            with suppress(OSError), path.open("rb") as file:
                if (digits := file.read(32)).isdigit():
                    return int(digits)
        return DEFAULT_LIMIT_BYTES

    def set_limit(self, size: str) -> None:
        """Set the limit for every later run, as in ``"500MB"``, and shrink to it."""
        match = re.fullmatch(r"(\d+(?:\.\d*)?) ?([kmgt]?)b?", size.strip().lower())
        if not match:
            raise UsageError(f"cannot read {size!r} as a size: write, say, 500MB or 2GB")
        self._folder.mkdir(parents=True, exist_ok=True)
        with replacing(self._limit_file) as temporary:
            temporary.write_text(str(int(float(match[1]) * _PREFIXES[match[2]])))
        self.shrink(self.limit)

    def usage(self) -> tuple[int, int]:
        """The number of cutouts, and the bytes of all that is kept."""
        entries = self._entries()
        cutouts = sum(not path.name.startswith(DERIVED) for *_, path in entries)
        return cutouts, sum(size for _, size, _ in entries)

    def shrink(self, limit: int) -> int:
        """Delete the least recently used cutouts down to `limit` bytes. Returns the bytes left."""
        for leftover in self._folder.glob(f"*/.*{PARTIAL_SUFFIX}"):
            with suppress(FileNotFoundError):
                if leftover.stat().st_mtime < time.time() - 60:
                    leftover.unlink()
        entries = sorted(self._entries())
        total = sum(size for _, size, _ in entries)
        for _, size, path in entries:
            if total <= limit:
                break
            path.unlink(missing_ok=True)
            total -= size
        return total

    def _make_room(self, written: int) -> None:
        """Look at the disk once for each twentieth of the limit written, not for each cutout."""
        with self._lock:
            if self._room is None or self._room < written:
                self.shrink(int(0.95 * self.limit))
                self._room = int(0.05 * self.limit)
            else:
                self._room -= written

    def _entries(self) -> list[tuple[float, int, Path]]:
        entries = []
        for path in self._folder.glob("*/*.gz"):
            with suppress(FileNotFoundError):
                status = os.stat(path)
                entries.append((status.st_mtime, status.st_size, path))
        return entries

    def _path(self, key: str) -> Path:
        name = f"{key}.gz" if key.startswith(DERIVED) else f"{key}.fits.gz"
        return self._folder / f"{zlib.crc32(key.encode()) % 256:02x}" / name
