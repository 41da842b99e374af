"""How alike sources are, by their embeddings.

Each number of an embedding is first measured from its mean among the sources, in units of its
spread there, so that what they all have in common does not count.
"""

import math

import numpy as np
from numpy.typing import NDArray

NEIGHBOURS = 5

# Beyond this, a sample stands in for the rest, so that the time grows no faster than the table.
_MOST_COMPARED = 5000
_ROWS_AT_ONCE = 2000

Embeddings = NDArray[np.float32]


def similarity(embeddings: Embeddings, examples: Embeddings) -> NDArray[np.float32]:
    """The cosine to the likest of the examples: 1 for a copy of one."""
    return (_directions(embeddings, embeddings) @ _directions(examples, embeddings).T).max(axis=1)


def oddness(embeddings: Embeddings) -> NDArray[np.float32]:
    """The mean distance to each source's `NEIGHBOURS` nearest others, in spreads.

    A cosine would put first the sources near the mean, whose direction is only noise.
    """
    offsets = _offsets(embeddings, embeddings) / np.float32(embeddings.shape[1] ** 0.5)
    compared = np.arange(0, len(offsets), math.ceil(len(offsets) / _MOST_COMPARED))
    count = min(NEIGHBOURS, len(compared) - 1)
    squares = np.square(offsets).sum(axis=1)
    found = []
    for start in range(0, len(offsets), _ROWS_AT_ONCE):
        rows = np.arange(start, min(start + _ROWS_AT_ONCE, len(offsets)))
        apart = squares[rows, None] + squares[compared] - 2 * offsets[rows] @ offsets[compared].T
        apart[rows[:, None] == compared] = np.inf
        found.append(np.sqrt(np.partition(apart, count - 1)[:, :count].clip(0)).mean(axis=1))
    return np.concatenate(found)


def _offsets(embeddings: Embeddings, among: Embeddings) -> Embeddings:
    spread = among.std(axis=0)
    return (embeddings - among.mean(axis=0)) / (spread + 0.2 * spread.mean() + 1e-9)


def _directions(embeddings: Embeddings, among: Embeddings) -> Embeddings:
    offsets = _offsets(embeddings, among)
    return offsets / np.linalg.norm(offsets, axis=1, keepdims=True).clip(1e-12)
