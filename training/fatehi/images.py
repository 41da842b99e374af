"""CIFAR and ImageNet 64x64: whole, or as class-balanced subsets."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import keras
import numpy as np
from numpy.typing import NDArray
from PIL import Image

import catalogs
from radioclf.errors import RadioclfError
from training.fatehi.race import Batch

BATCH_SIZE = 32

_SUBSET_FILES = {
    "cifar10": "cifar10_subset.npz",
    "cifar100": "cifar100_subset.npz",
    "imagenet": "tiny_imagenet_subset.zip",
}
TINY_IMAGENET = "20 classes of Tiny ImageNet"
_IMAGENET_SUBSET_CLASSES = 20


class Images(NamedTuple):
    pixels: NDArray[np.uint8]
    labels: NDArray[np.intp]

    def balanced(self, size: int) -> "Images":
        """About `size` of them, and at least one of each class."""
        classes = np.unique(self.labels)
        each = max(1, size // len(classes))
        return self.at(np.concatenate([np.flatnonzero(self.labels == c)[:each] for c in classes]))

    def at(self, rows: NDArray) -> "Images":
        return Images(self.pixels[rows], self.labels[rows])

    def batches(self, order: NDArray[np.intp]) -> Iterator[Batch]:
        for start in range(0, len(order), BATCH_SIZE):
            pixels, labels = self.at(order[start : start + BATCH_SIZE])
            yield np.divide(pixels, 255, dtype=np.float32), labels


@dataclass(frozen=True)
class ImageSet:
    """`shards` are read one at a time, since ImageNet's come to 16 GB."""

    origin: str
    shards: Sequence[Callable[[], Images]]
    valid: Images

    def epoch(self, seed: int, number: int) -> Iterator[Batch]:
        random = np.random.default_rng((seed, number))
        for shard in random.permutation(len(self.shards)):
            images = self.shards[shard]()
            order = random.permutation(len(images.labels))
            # A last, short batch would make Keras compile again in the middle of the timing.
            yield from images.batches(order[: len(order) - len(order) % BATCH_SIZE])

    def validation(self) -> Iterator[Batch]:
        return self.valid.batches(np.arange(len(self.valid.labels)))


def load(task: str, sizes: tuple[int, int] | None, imagenet: Path | None) -> ImageSet:
    """The official data set, or a subset with these numbers of training and validation images."""
    if sizes is None:
        return _imagenet(imagenet) if task == "imagenet" else _cifar(task)
    whole = _stored_subset(task) if has_subset(task) else load(task, None, imagenet)
    train = whole.shards[0]()
    valid = whole.valid
    if task == "imagenet":
        train, valid = (part.at(part.labels < _IMAGENET_SUBSET_CLASSES) for part in (train, valid))
    train = train.balanced(sizes[0])
    valid = valid.balanced(sizes[1])
    origin = f"{len(train.labels):,} training and {len(valid.labels):,} validation images"
    return ImageSet(f"{origin} of {whole.origin}", [lambda: train], valid)


def has_subset(task: str) -> bool:
    return _subset_path(task).exists()


def imagenet_files(folder: Path | None) -> tuple[list[Path], Path]:
    """The training shards and the validation file, anywhere under the user's folder."""
    shards = sorted(folder.rglob("train_data_batch_*.npz")) if folder else []
    valid = sorted(folder.rglob("val_data.npz")) if folder else []
    if not shards or len(valid) != 1:
        raise RadioclfError(
            "ImageNet 64x64 cannot be downloaded without an account. Give --imagenet the folder "
            "with your train_data_batch_*.npz and val_data.npz, or leave it out with --arch"
        )
    return shards, valid[0]


def _cifar(task: str) -> ImageSet:
    train, valid = (Images(x, y.ravel()) for x, y in getattr(keras.datasets, task).load_data())
    return ImageSet("the official download", [lambda: train], valid)


def _imagenet(folder: Path | None) -> ImageSet:
    shards, valid = imagenet_files(folder)
    return ImageSet("ImageNet 64x64", [partial(_shard, path) for path in shards], _shard(valid))


def _shard(path: Path) -> Images:
    """A row is the red plane, the green and the blue. Labels count from 1."""
    with np.load(path) as stored:
        pixels = stored["data"]
        labels = stored["labels"]
    if pixels.shape[1:] != (3 * 64 * 64,):
        raise RadioclfError(f"{path} does not hold images of 64 x 64 pixels")
    return Images(pixels.reshape(-1, 3, 64, 64).transpose(0, 2, 3, 1), labels - 1)


def _subset_path(task: str) -> Path:
    return catalogs.root() / "natural_images" / _SUBSET_FILES[task]


def _stored_subset(task: str) -> ImageSet:
    if task == "imagenet":
        with zipfile.ZipFile(_subset_path(task)) as archive:
            train = _jpegs(archive, "train")
            valid = _jpegs(archive, "test")
        return ImageSet(f"{TINY_IMAGENET}, as a stand-in", [lambda: train], valid)
    with np.load(_subset_path(task)) as stored:
        train, valid = (Images(stored[f"x_{p}"], stored[f"y_{p}"]) for p in ("train", "test"))
    return ImageSet("a stored subset", [lambda: train], valid)


def _jpegs(archive: zipfile.ZipFile, part: str) -> Images:
    names = sorted(n for n in archive.namelist() if PurePosixPath(n).match(f"{part}/*/*.JPEG"))
    pixels = [np.asarray(Image.open(archive.open(name)).convert("RGB")) for name in names]
    folders = [PurePosixPath(name).parent.name for name in names]
    return Images(np.stack(pixels), np.unique(folders, return_inverse=True)[1])
