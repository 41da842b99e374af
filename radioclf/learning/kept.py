"""The embeddings of a table's sources, kept in the cache for as long as their images last."""

import hashlib
import io

import numpy as np
from numpy.typing import NDArray

from radioclf import __version__
from radioclf.images.cache import DERIVED, Cache
from radioclf.images.given import image_stamp
from radioclf.model.card import Card
from radioclf.model.likeness import Embeddings
from radioclf.results.originals import Originals
from radioclf.results.table import ResultTable


class KeptEmbeddings:
    """An entry is for some rows, a network and any ``--images``.

    It is void once one of its files has changed. A file that is merely gone takes nothing from it.
    """

    def __init__(
        self, rows: ResultTable, sources: NDArray[np.intp], originals: Originals, card: Card
    ) -> None:
        self._cache = Cache(originals.network.cache_dir)
        self._stamps = list(map(image_stamp, originals.files))
        facts = np.column_stack([rows.coordinates, *map(rows.result, ("peak_mjy", "size_arcsec"))])
        origins = np.array(rows.text("image_source"))[sources].tolist()
        setting = (
            __version__,
            card.sha256,
            sorted(set(map(repr, originals.beams))),
            origins,
            originals.given and self._stamps,
        )
        digest = hashlib.sha256(ascii(setting).encode() + facts[sources].round(6).tobytes())
        self._key = DERIVED + digest.hexdigest()

    def load(self) -> Embeddings | None:
        if body := self._cache.get(self._key):
            stored = np.load(io.BytesIO(body))
            if set(self._stamps) <= set(stored["stamps"].tolist()):
                return stored["embeddings"]
        return None

    def save(self, embeddings: Embeddings) -> None:
        stream = io.BytesIO()
        np.savez(stream, embeddings=embeddings, stamps=np.array(self._stamps, str))
        self._cache.put(self._key, stream.getvalue())
