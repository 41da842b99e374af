"""The 2,158 labelled FIRST images of Griese, Kummer & Rustige, with their published split."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import h5py
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

import catalogs
from catalogs import CLASSES
from radioclf.images.brightness import Brightness
from radioclf.images.cutout import Cutout
from radioclf.model.inputs import CENTRINGS, inputs_for
from radioclf.model.model import Model
from radioclf.model.model_input import ModelInput
from radioclf.model.preprocessing.steps import OF_OWN_PIXELS
from radioclf.model.preprocessing.views import CLIP_SIGMA
from radioclf.simulation.sky import simulate_field
from radioclf.sky.positions import Position
from radioclf.sky.survey import FIRST
from radioclf.sources.matching import source_at
from radioclf.sources.measurements import segments_of
from radioclf.system.threads import batched

CREDIT = (
    "Griese, Kummer & Rustige (doi:10.5281/zenodo.7120632, MIT), labelled by the authors of "
    "MiraBest, CoNFIG, FRICAT, FRIICAT, FR0CAT and Proctor 2011"
)
FOLDS = range(5)
CENTRE = (FIRST.cutout_pixels - 1) / 2 * (1 + 1j)

_PUBLISHED_ORDER = ("FRI", "FRII", "Compact", "Bent")
_SPECK_PIXELS = 6


@dataclass(frozen=True)
class Galaxy:
    """One image, already clipped at 3 sigma and scaled to 255 levels.

    `label` indexes `CLASSES`. `fold` is the one in which the galaxy is held out for validation,
    and None for a test galaxy. `known_levels` is how many grey levels make one sigma.
    """

    pixels: NDArray[np.uint8]
    label: int
    ra_deg: float
    dec_deg: float
    fold: int | None
    known_levels: float | None = None
    is_curated: bool = True

    @property
    def position(self) -> Position:
        return Position(self.ra_deg, self.dec_deg)

    @property
    def cutout(self) -> Cutout:
        """Its noise measures zero, so the runtime's clip leaves it as it is."""
        pixels = self.pixels.astype(np.float32)
        return Cutout.of_array(pixels, self.position, FIRST, "Griese et al.")

    @property
    def in_sigmas(self) -> Cutout:
        """With the clip level added back, to the pixels that were above it."""
        levels = self.known_levels or self._noise_levels
        sigmas = (self.pixels + np.float32(0.5)) / levels + CLIP_SIGMA
        return replace(self.cutout, pixels=np.where(self.pixels, sigmas, 0), local_rms=1.0)

    @property
    def in_noise(self) -> Cutout:
        """With simulated noise under the clip, which the runtime needs to find it."""
        clipped = self.in_sigmas
        noise = np.minimum(_simulated_noise(), CLIP_SIGMA - 0.1)
        pixels = np.where(self.pixels, clipped.pixels, noise)
        return replace(clipped, pixels=pixels, brightness=Brightness(1e3 * FIRST.rms_jy))

    def shown_to(self, model: Model) -> ModelInput:
        """As the runtime would find and centre it."""
        # Becker's networks learnt from the images as they are stored.
        is_beckers = "becker" in model.card.training.get("preprocessing", model.card.preprocessing)
        if model.card.takes_cutouts:
            return ModelInput(self.cutout if is_beckers else self.in_noise)
        cutout = self.cutout if is_beckers else self.in_sigmas
        if not (source := source_at(self.in_noise)).size:
            return ModelInput(cutout)
        if model.card.preprocessing in OF_OWN_PIXELS:
            return inputs_for(source, model.card)[0]
        centre = CENTRINGS[model.card.centring](segments_of(source), source.pixel)[0]
        return ModelInput(replace(cutout, centre=centre))

    @cached_property
    def _noise_levels(self) -> float:
        """From how far specks of noise stand above the clip, as raw copies of the images show."""
        patch = ndimage.label(self.pixels, np.ones((3, 3)))[0][self.pixels > 0]
        specks = self.pixels[self.pixels > 0][np.bincount(patch)[patch] <= _SPECK_PIXELS]
        # A few specks may be pieces of the source.
        return 3.2 * (float(np.minimum(specks, 25).mean()) - 0.65) if len(specks) > 10 else 0.6


@cache
def training_galaxies() -> list[Galaxy]:
    """The 1,758 galaxies of the five folds."""
    return [galaxy for fold in FOLDS for galaxy in _read(fold, b"valid")]


@cache
def held_out_galaxies() -> list[Galaxy]:
    """The 400 test galaxies. Only for scoring a frozen model."""
    return list(_read(None, b"test"))


def labels(galaxies: Sequence[Galaxy]) -> NDArray[np.intp]:
    return np.array([galaxy.label for galaxy in galaxies])


def predict(model: Model, galaxies: Sequence[Galaxy]) -> NDArray[np.float64]:
    """Probabilities through the runtime, entering after its clipping and its quality checks.

    An empty image gets all zeros, which scores as a miss.
    """
    shown = batched((galaxy.shown_to(model) for galaxy in galaxies), 32)
    probabilities = np.concatenate([model.classify(some).probabilities for some in shown])
    probabilities[[not galaxy.pixels.any() for galaxy in galaxies]] = 0
    return probabilities


@cache
def _simulated_noise() -> NDArray[np.float32]:
    return simulate_field(Position(180, 30)).data / np.float32(FIRST.rms_jy)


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
