"""Which positions in two lists are the same source."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from radioclf.positions import ARCSEC, Position
from radioclf.survey import SAME_SOURCE_ARCSEC

_CHORD = SAME_SOURCE_ARCSEC * ARCSEC


def nearest(positions: Sequence[Position], among: Sequence[Position]) -> NDArray[np.intp]:
    """For each position, the index of the same source in `among`, or -1."""
    distance, index = KDTree(_vectors(among)).query(_vectors(positions))
    return np.where(distance < _CHORD, index, -1)


def repeated(positions: Sequence[Position]) -> NDArray[np.bool_]:
    """Whether each source is in the list more than once."""
    vectors = _vectors(positions)
    return KDTree(vectors).query_ball_point(vectors, _CHORD, return_length=True) > 1


def _vectors(positions: Sequence[Position]) -> NDArray[np.float64]:
    return np.array([position.vector() for position in positions]).reshape(-1, 3)
