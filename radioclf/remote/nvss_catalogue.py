"""The NVSS catalogue's rows round many positions, from one TAP query, and cached for each."""

import json
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from radioclf.errors import BadReply, FetchFailed, RadioclfError
from radioclf.images.cache import DERIVED, Cache
from radioclf.remote.service import Service
from radioclf.settings import Network
from radioclf.sky.matching import Coordinates, arcsec_between
from radioclf.sky.positions import Position
from radioclf.system.threads import batched

CATALOGUE = "VIII/65/nvss"
POSITIONS_AT_ONCE = 32

_CONE_ARCSEC = 120
_COLUMNS = ("RAJ2000", "DEJ2000", "S1.4", "e_S1.4")
_MOST_ROWS = 100_000


class Entries(NamedTuple):
    coordinates: Coordinates
    flux_mjy: np.ndarray
    error_mjy: np.ndarray

    @classmethod
    def of(cls, rows: list[list[float]]) -> "Entries":
        ra, dec, flux, error = np.reshape(rows, (-1, len(_COLUMNS))).T
        return cls(np.column_stack([ra, dec]), flux, error)


class NvssCatalogue:
    def __init__(self, network: Network, cache: Cache | None = None) -> None:
        self.network = network
        self._cache = cache or Cache(network.cache_dir)
        self._service = Service("TAP")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.network,)

    def round(self, positions: Sequence[Position]) -> list[Entries | FetchFailed]:
        found: dict[Position, Entries | FetchFailed] = {}
        for position in positions:
            if body := self._cache.get(_key(position)):
                found[position] = Entries.of(json.loads(body))
        for some in batched(sorted(set(positions) - set(found)), POSITIONS_AT_ONCE):
            try:
                rows = self._download(some)
            except FetchFailed as failure:
                found |= dict.fromkeys(some, failure)
                continue
            for position in some:
                near = rows[arcsec_between(rows[:, :2], np.array(position)) <= _CONE_ARCSEC]
                self._cache.put(_key(position), json.dumps(near.tolist()).encode())
                found[position] = Entries.of(near.tolist())
        return [found[position] for position in positions]

    def _download(self, positions: list[Position]) -> np.ndarray:
        if self.network.offline:
            raise FetchFailed("offline, and NVSS's catalogue is not in the cache")
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._service.call(partial(self._ask, positions))
        except (BadReply, RadioclfError) as failure:
            raise FetchFailed(f"NVSS's catalogue: {failure}") from failure

    def _ask(self, positions: list[Position]) -> np.ndarray:
        from radioclf.remote.http import Session
        from radioclf.remote.search import MAX_REPLY_BYTES, Region, tap_rows

        columns = ", ".join(f'"{name}"' for name in _COLUMNS)
        cones = " OR ".join(Region(one, _CONE_ARCSEC / 3600).adql() for one in positions)
        with Session(self.network.timeout, MAX_REPLY_BYTES) as session:
            query = f'SELECT {columns} FROM "{CATALOGUE}" WHERE {cones}'
            table = tap_rows(session, query, _MOST_ROWS)
        # A VOTable's identifiers cannot hold a point, so some services spell it otherwise.
        named = {name.replace("_", "."): table[name] for name in table.colnames}
        try:
            cells = [np.ma.filled(named[name.replace("_", ".")], 0) for name in _COLUMNS]
            return np.column_stack(cells).astype(float)
        except (KeyError, ValueError) as error:
            raise BadReply(f"the reply is no table of {CATALOGUE}") from error


def _key(position: Position) -> str:
    return f"{DERIVED}{position.slug}_nvss"
