"""The 2,158 labelled FIRST images of Griese, Kummer & Rustige, with their published split."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import h5py
import numpy as np
from numpy.typing import NDArray

import catalogs
from radioclf.emission import Emission
from radioclf.model import Model
from radioclf.survey import CLASSES, CUTOUT_PIXELS

FOLDS = range(5)
CENTRE = (CUTOUT_PIXELS - 1) / 2 * (1 + 1j)

_PUBLISHED_ORDER = ("FRI", "FRII", "Compact", "Bent")


@dataclass(frozen=True)
class Galaxy:
    """One image, already clipped at 3 sigma and scaled to 255 levels.

    `label` indexes `CLASSES`. `fold` is the one in which the galaxy is held out for validation,
    and None for a test galaxy.
    """

    pixels: NDArray[np.uint8]
    label: int
    ra_deg: float
    dec_deg: float
    fold: int | None

    @cached_property
    def emission(self) -> Emission:
        return Emission.above(0, self.pixels, CENTRE)


@cache
def training_galaxies() -> list[Galaxy]:
    """The 1,758 galaxies of the five folds."""
    return [galaxy for fold in FOLDS for galaxy in _read(fold, b"valid")]


def held_out_galaxies() -> list[Galaxy]:
    """The 400 test galaxies. Only for scoring a frozen model."""
    return list(_read(None, b"test"))


def labels(galaxies: Sequence[Galaxy]) -> NDArray[np.intp]:
    return np.array([galaxy.label for galaxy in galaxies])


def predict(model: Model, emissions: Sequence[Emission]) -> NDArray[np.float64]:
    """Probabilities through the runtime, entering after its clipping and its quality checks.

    An empty image gets all zeros, which scores as a miss.
    """
    probabilities = model.predict(np.stack([model.preprocess(emission) for emission in emissions]))
    probabilities[[not len(emission) for emission in emissions]] = 0
    return probabilities


def _read(fold: int | None, split: bytes) -> Iterator[Galaxy]:
    name = f"galaxy_data_crossvalid_{'test' if fold is None else fold}_h5"
    with zipfile.ZipFile(catalogs.file("griese", f"{name}.zip")) as archive:
        content = io.BytesIO(archive.read(f"{name}.h5"))
    with h5py.File(content) as groups:
        for group in groups.values():
            if group["Split_literature"][()] == split:
                image = group["Img"]
                label = CLASSES.index(_PUBLISHED_ORDER[int(group["Label_literature"][()])])
                yield Galaxy(image[()], label, image.attrs["RA"], image.attrs["DEC"], fold)
