"""Labelled, preprocessed images: from SkyView, or from the Griese set in its place."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from catalogs import CLASSES
from catalogs.ma import Source
from radioclf.errors import FetchFailed, NoCoverage, RadioclfError
from radioclf.model.preprocessing import becker
from radioclf.remote.images import RemoteImages
from radioclf.sky.matching import SkyIndex
from radioclf.sky.positions import Position
from radioclf.system.threads import map_ahead
from training.data import griese

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sample:
    """A row of `images` is a flattened 300 x 300 image. Thresholding leaves 99% of it zero.

    A source that is `test_only` is in the Griese test set, which never enters any training.
    """

    images: sparse.csr_array
    labels: NDArray[np.intp]
    positions: list[Position]
    test_only: NDArray[np.bool_]
    preprocessing: str
    origin: str

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: NDArray[np.intp]) -> Self:
        return replace(
            self,
            images=self.images[rows],
            labels=self.labels[rows],
            positions=[self.positions[row] for row in rows],
            test_only=self.test_only[rows],
        )

    @property
    def counts(self) -> dict[str, int]:
        return {name: int((self.labels == label).sum()) for label, name in enumerate(CLASSES)}


def fetched(sources: Sequence[Source], remote: RemoteImages) -> Sample:
    """Through the cache, so that a second run asks only for what the first did not get."""

    def fetch(source: Source) -> sparse.csr_array | None:
        try:
            return _row(becker.thresholded(remote.cutout(source.position)))
        except NoCoverage:
            return None
        except FetchFailed as failure:
            raise RadioclfError(
                f"cannot fetch {source.name}: {failure}. Run again to go on from here"
            ) from failure

    images = []
    for image in chain.from_iterable(map_ahead(fetch, sources, remote.concurrency)):
        images.append(image)
        if len(images) % 500 == 0:
            log.info("fetched %d of %d cutouts", len(images), len(sources))
    kept = [source for source, image in zip(sources, images, strict=True) if image is not None]
    return Sample(
        sparse.vstack([image for image in images if image is not None], "csr"),
        np.array([source.label for source in kept]),
        [source.position for source in kept],
        np.zeros(len(kept), bool),
        "becker-1",
        "FIRST cutouts, with the labels of Ma et al. 2019",
    )


def stood_in(sources: Sequence[Source]) -> Sample:
    """The sources that have a Griese image, with their own labels."""
    galaxies = griese.training_galaxies() + griese.held_out_galaxies()
    rows = SkyIndex([g.position for g in galaxies]).nearest([source.position for source in sources])
    return replace(
        from_griese([galaxies[row] for row in rows if row >= 0]),
        labels=np.array([source.label for source in sources])[rows >= 0],
        origin="images of Griese, Kummer & Rustige, with the labels of Ma et al. 2019",
    )


def from_griese(galaxies: Sequence[griese.Galaxy]) -> Sample:
    return Sample(
        sparse.vstack([_row(becker.clipped_and_thresholded(g.cutout)) for g in galaxies], "csr"),
        griese.labels(galaxies),
        [galaxy.position for galaxy in galaxies],
        np.array([galaxy.fold is None for galaxy in galaxies]),
        "griese-becker-2",
        f"images of {griese.CREDIT}",
    )


def _row(image: NDArray[np.float32]) -> sparse.csr_array:
    return sparse.csr_array(image.reshape(1, -1))
