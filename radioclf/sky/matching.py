"""Distances on the sky, and which positions lie near one another."""

from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from scipy.spatial import KDTree

Coordinates = NDArray[np.float64]
"""RA and Dec in degrees, of shape (rows, 2). NaN where a row has no position."""

ARCSEC = np.pi / 180 / 3600
SAME_SOURCE_ARCSEC = 10.0
# Comparing so many pairs is quicker than importing the tree.
_FEW_PAIRS = 10**6


def rounded(coordinates: Coordinates) -> Coordinates:
    """As `Position.rounded` does."""
    ra, dec = coordinates.T
    return np.array([(ra % 360).round(7) % 360, dec.round(7) + 0.0]).T


def unit_vectors(coordinates: ArrayLike) -> NDArray[np.float64]:
    """A last axis of (RA, Dec) becomes one of (x, y, z)."""
    ra, dec = np.radians(coordinates).T
    return np.array([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)]).T


def arcsec_between(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """Row by row, or from one position to each of many."""
    chord = np.linalg.norm(unit_vectors(first) - unit_vectors(second), axis=-1)
    return 2 * np.arcsin(np.minimum(chord / 2, 1)) / ARCSEC


class SkyIndex:
    """A list of positions, to be searched. Every answer is an index into that list."""

    def __init__(self, positions: ArrayLike) -> None:
        self._vectors = _rows(positions)

    def nearest(
        self, positions: ArrayLike, within_arcsec: ArrayLike = SAME_SOURCE_ARCSEC
    ) -> NDArray[np.intp]:
        """For each of `positions`, the nearest in the list, or -1 if none is so near."""
        vectors = _rows(positions)
        if 0 < len(vectors) * len(self._vectors) <= _FEW_PAIRS:
            index = (vectors @ self._vectors.T).argmax(axis=1)
            chord = np.linalg.norm(self._vectors[index] - vectors, axis=1)
        else:
            chord, index = self._tree.query(vectors)
        return np.where(chord < _chord(within_arcsec), index, -1)

    def around(self, position: ArrayLike, within_arcsec: float) -> list[int]:
        return self._tree.query_ball_point(unit_vectors(position), _chord(within_arcsec))

    def around_each(self, positions: ArrayLike, within_arcsec: float) -> NDArray[np.intp]:
        """Each pair of one of `positions` and one in the list that is so near: (2, pairs)."""
        vectors = _rows(positions)
        chord = _chord(within_arcsec)
        if len(vectors) * len(self._vectors) <= _FEW_PAIRS:
            return np.array(np.nonzero(vectors @ self._vectors.T >= 1 - chord**2 / 2))
        found = type(self._tree)(vectors).sparse_distance_matrix(self._tree, chord, 2, "ndarray")
        return np.array([found["i"], found["j"]], np.intp)

    def within(self, positions: Coordinates, arcsec: NDArray[np.float64]) -> NDArray[np.intp]:
        """As `around_each`, with a radius for each of `positions`."""
        if not len(positions):
            return np.empty((2, 0), np.intp)
        found = self._tree.query_ball_point(_rows(positions), _chord(arcsec))
        rows = np.repeat(range(len(found)), list(map(len, found)))
        return np.array([rows, list(chain.from_iterable(found))], np.intp)

    def repeated(self, within_arcsec: float = SAME_SOURCE_ARCSEC) -> NDArray[np.bool_]:
        """Whether each has another so near."""
        chords, _ = self._tree.query(self._vectors, k=[2])  # The nearest is itself.
        return chords.ravel() < _chord(within_arcsec)

    def pairs(self, within_arcsec: float) -> NDArray[np.intp]:
        """Each pair that is so near, once: (pairs, 2)."""
        return self._tree.query_pairs(_chord(within_arcsec), output_type="ndarray")

    @cached_property
    def _tree(self) -> "KDTree":
        from scipy.spatial import KDTree

        return KDTree(self._vectors)


def _rows(positions: ArrayLike) -> NDArray[np.float64]:
    return unit_vectors(np.reshape(positions, (-1, 2)))


def _chord(arcsec: ArrayLike) -> NDArray[np.float64]:
    return 2 * np.sin(np.minimum(np.multiply(arcsec, ARCSEC), np.pi) / 2)
