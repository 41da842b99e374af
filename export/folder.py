"""Writing a model folder: the ONNX file and its card."""

import hashlib
from pathlib import Path
from typing import Any

from radioclf.card import WEIGHTS_FILE, Card
from radioclf.files import replacing


def write_model(folder: Path, weights: bytes, description: str, **card: Any) -> None:
    """The model takes the folder's name. `card` holds the other fields of `Card`."""
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / WEIGHTS_FILE) as temporary:
        temporary.write_bytes(weights)
    digest = hashlib.sha256(weights).hexdigest()
    Card(name=folder.name, description=description, sha256=digest, **card).save(folder)
