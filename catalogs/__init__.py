"""Where each public data set is: its address, checksums and terms. See the TOML files here."""

import hashlib
import os
import tomllib
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pooch

from radioclf.errors import RadioclfError

CLASSES = ("Compact", "FRI", "FRII", "Bent")
"""Those of the labelled data sets, and so of the models that are trained on them."""
POINT_LIKE = ("Compact",)


def files(dataset: str) -> list[Path]:
    """Every file of a data set, verified: from ``RADIOCLF_DATA`` if set, else downloaded."""
    return [file(dataset, name) for name in names(dataset)]


def parts(dataset: str) -> list[str]:
    return sorted(name for name in _registry() if name.startswith(f"{dataset}/"))


def names(dataset: str) -> list[str]:
    return list(entry(dataset)["sha256"])


def entry(dataset: str) -> dict[str, Any]:
    return _registry()[dataset]


def file(dataset: str, name: str) -> Path:
    """One file of a data set, verified, and downloaded first if it is missing."""
    known = entry(dataset)
    path = root() / known.get("folder", dataset) / name
    if not path.exists():
        pooch.retrieve(known["url"] + quote(name), known["sha256"][name], name, path.parent)
    elif pooch.file_hash(str(path)) != known["sha256"][name]:
        raise RadioclfError(f"{path} is not the published file: its checksum differs")
    return path


def members(dataset: str) -> Iterator[tuple[str, bytes]]:
    """The listed files of a data set that comes as one archive, each verified."""
    known = entry(dataset)
    path = root() / dataset / "images.zip"
    if not path.exists():
        pooch.retrieve(known["url"] + known["archive"], None, path.name, path.parent)
    with zipfile.ZipFile(path) as archive:
        for name, checksum in known["sha256"].items():
            content = archive.read(name)
            if hashlib.sha256(content).hexdigest() != checksum:
                raise RadioclfError(f"{name} in {path} is not the published file")
            yield name, content


def root() -> Path:
    return Path(os.environ.get("RADIOCLF_DATA") or pooch.os_cache("radioclf-data"))


@cache
def _registry() -> dict[str, Any]:
    lists = Path(__file__).parent.glob("*.toml")
    return tomllib.loads("\n".join(path.read_text("utf-8") for path in lists))
