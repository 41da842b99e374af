"""Feeding a sample to Keras: rotated, cropped, and with every class weighing the same."""

from functools import cache

import keras
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from radioclf.model.preprocessing.becker import central
from radioclf.sky.survey import FIRST
from training.becker.samples import Sample
from training.networks.costs import BATCH_SIZE

ROTATIONS = 24


class Batches(keras.utils.PyDataset):
    """With no `rotations`, each source once, upright and in order: for scoring.

    Otherwise an epoch holds that many images a source, drawn from all 24 rotations. With 24 and
    equal classes it is the paper's epoch, of every image once.
    """

    def __init__(self, sample: Sample, side: int, rotations: int = 0, seed: int = 0) -> None:
        super().__init__()
        turns = range(ROTATIONS if rotations else 1)
        self._images = sparse.vstack([sample.images @ _turn(turn, side) for turn in turns], "csr")
        self._labels = np.tile(sample.labels, len(turns))
        self._side = side
        self._seed = seed
        self._size = rotations * len(sample)
        self._order = np.arange(len(sample))
        if rotations:
            self.draw(0)

    def __len__(self) -> int:
        return -(-len(self._order) // BATCH_SIZE)

    def __getitem__(self, batch: int) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
        rows = self._order[batch * BATCH_SIZE : (batch + 1) * BATCH_SIZE]
        images = self._images[rows].toarray().reshape(-1, self._side, self._side, 1)
        return images, self._labels[rows]

    def draw(self, *epoch: int) -> None:
        """Choose and shuffle an epoch's images, whatever epochs came before."""
        random = np.random.default_rng((self._seed, *epoch))
        classes = [np.flatnonzero(self._labels == label) for label in np.unique(self._labels)]
        each = self._size // len(classes)
        rows = [np.resize(random.permutation(members), each) for members in classes]
        self._order = random.permutation(np.concatenate(rows))


@cache
def _turn(turn: int, side: int) -> sparse.csr_array:
    """The matrix that takes flattened images to the central crop of their bilinear rotation."""
    middle = (FIRST.cutout_pixels - 1) / 2
    rows, columns = np.mgrid[central(side), central(side)].reshape(2, -1) - middle
    origin = (columns + 1j * rows) * np.exp(2j * np.pi * turn / ROTATIONS) + middle * (1 + 1j)
    x = origin.real.round(9)
    y = origin.imag.round(9)
    column = np.floor(x).astype(int) + np.array([[0], [1], [0], [1]])
    row = np.floor(y).astype(int) + np.array([[0], [0], [1], [1]])
    weight = ((1 - abs(x - column)) * (1 - abs(y - row))).astype(np.float32)
    used = (
        (weight > 0)
        & (np.minimum(row, column) >= 0)
        & (np.maximum(row, column) < FIRST.cutout_pixels)
    )
    cells = (row * FIRST.cutout_pixels + column)[used], np.nonzero(used)[1]
    return sparse.csr_array((weight[used], cells), shape=(FIRST.cutout_pixels**2, side**2))
