"""The registry of architectures: the 13 that Becker et al. 2021 (MNRAS 503, 1828) compare.

The paper prints the layers of ConvXpress only. The others follow the authors' repository, with
the padding that gives Table A1's parameter counts. To add one, register a function that yields
its hidden layers.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import keras
from keras.layers import BatchNormalization, Dense, Dropout, Flatten, Layer, ReLU

from catalogs import CLASSES
from radioclf.sky.survey import FIRST

Layers = Iterator[Layer]


@dataclass(frozen=True)
class Architecture:
    key: str
    name: str
    study: str
    learning_rate: float
    hidden_layers: Callable[[], Layers]

    def layers(self) -> list[Layer]:
        return [*self.hidden_layers(), Dense(len(CLASSES), "softmax", dtype="float32")]

    def build(self, side: int = FIRST.cutout_pixels) -> keras.Model:
        """A fresh network from square images to class probabilities."""
        x = inputs = keras.Input((side, side, 1))
        for layer in self.layers():
            x = layer(x)
        return keras.Model(inputs, x, name=self.hidden_layers.__name__)


ARCHITECTURES: dict[str, Architecture] = {}


def register(key: str, name: str, study: str, learning_rate: float) -> Callable[..., None]:
    def add(hidden_layers: Callable[[], Layers]) -> None:
        ARCHITECTURES[key] = Architecture(key, name, study, learning_rate, hidden_layers)

    return add


def conv(
    filters: int, size: int, stride: int = 1, padding: str = "same", activation: str | None = "relu"
) -> Layer:
    return keras.layers.Conv2D(
        filters, size, stride, padding, activation=activation, kernel_initializer="he_normal"
    )


def pool(size: int, stride: int | None = None, padding: str = "valid") -> Layer:
    return keras.layers.MaxPooling2D(size, stride, padding)


def dense(units: int, activation: str = "relu") -> Layer:
    return Dense(units, activation, kernel_initializer="he_normal")


def linear_head() -> Layers:
    yield from (Flatten(), Dense(500, kernel_regularizer=keras.regularizers.L2(0.01)), Dropout(0.5))


@register("ALN", "AlexNet", "Krizhevsky et al. 2012", learning_rate=1e-5)
def alexnet() -> Layers:
    yield from (conv(96, 11, 4, "valid"), pool(3, 2), conv(256, 5, padding="valid"), pool(3, 2))
    yield from (conv(filters, 3, padding="valid") for filters in (384, 384, 256))
    yield from (pool(3, 2), Flatten())
    for _ in range(2):
        yield from (dense(4096), Dropout(0.4), BatchNormalization())


@register("ATL", "ATLAS X-ID", "Alger et al. 2018", learning_rate=1e-4)
def atlas() -> Layers:
    for size in (5, 2):
        yield from (conv(32, 10, padding="valid"), pool(size, padding="same"), Dropout(0.25))
    yield from (Flatten(), Dense(64, "sigmoid"), Dropout(0.5))


@register("VGG", "CLARAN (VGG16D)", "Wu et al. 2019", learning_rate=1e-5)
def vgg16() -> Layers:
    for filters, depth in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)):
        yield from (conv(filters, 3) for _ in range(depth))
        yield pool(2)
    yield Flatten()
    for _ in range(2):
        yield from (Dense(4096, "relu"), Dropout(0.5))


@register("CN4", "ConvNet4", "Lukic et al. 2019", learning_rate=1e-5)
def convnet4() -> Layers:
    for _ in range(2):
        yield from (conv(16, 5), conv(16, 5), Dropout(0.25), pool(2))
    yield from linear_head()


@register("CN8", "ConvNet8", "Lukic et al. 2019", learning_rate=1e-4)
def convnet8() -> Layers:
    for filters in (32, 64, 128, 256):
        yield from (conv(filters, 3), conv(filters, 3), pool(2), Dropout(0.25))
    yield from linear_head()


@register("CXP", "ConvXpress", "Becker et al. 2021", learning_rate=1e-4)
def convxpress() -> Layers:
    # Table 2 prints a pooling stride of 1, but only 2 gives the paper's parameter count.
    for filters, strides in ((32, (2, 1, 1)), (64, (2, 1, 1)), (128, (1, 1, 1)), (256, (1, 1))):
        yield from (conv(filters, 3, stride) for stride in strides)
        yield from (pool(2), Dropout(0.25))
    yield from linear_head()


@register("1stC", "FIRST Classifier", "Alhassan et al. 2018", learning_rate=1e-4)
def first_classifier() -> Layers:
    for filters in (32, 64, 194):
        yield from (conv(filters, 3), pool(2))
    yield from (Flatten(), dense(194), Dropout(0.5))


@register("FR-D", "FR-Deep", "Tang et al. 2019", learning_rate=1e-4)
def fr_deep() -> Layers:
    yield from (conv(6, 11, padding="valid"), BatchNormalization(), pool(2))
    yield from (conv(16, 5), BatchNormalization(), pool(3))
    for filters in (24, 24, 16):
        yield from (conv(filters, 3), BatchNormalization())
    yield from (pool(5), Flatten())
    for _ in range(3):
        yield from (dense(256), Dropout(0.5))


@register("H", "Hosenie", "Hosenie 2018", learning_rate=1e-4)
def hosenie() -> Layers:
    yield from (conv(6, 11, padding="valid"), BatchNormalization(), pool(3, padding="same"))
    yield from (conv(19, 5), BatchNormalization(), pool(3, padding="same"))
    for filters, padding in ((38, "same"), (26, "valid"), (26, "same")):
        yield from (conv(filters, 3, padding=padding), BatchNormalization())
    yield from (pool(2), Flatten(), dense(40), dense(40), Dropout(0.5))


@register("MCRG", "MCRGNet", "Ma et al. 2019", learning_rate=1e-3)
def mcrgnet() -> Layers:
    for filters in (8, 8, 16, 16, 32):
        yield from (conv(filters, 3, stride=2), Dropout(0.25))
    yield from (Flatten(), dense(64), Dropout(0.25))


@register("RGZ", "Radio Galaxy Zoo", "Lukic et al. 2018", learning_rate=1e-4)
def rgz() -> Layers:
    yield from (conv(16, 8, stride=3), conv(32, 7, stride=2), pool(3), conv(64, 2), pool(2))
    yield Flatten()
    for _ in range(2):
        yield from (dense(1024), Dropout(0.5))


@register("CNs", "SimpleNet", "Lukic et al. 2019", learning_rate=1e-3)
def simplenet() -> Layers:
    for depth in (3, 2):
        yield from (conv(16, 4) for _ in range(depth))
        yield from (pool(4), Dropout(0.25))
    yield Flatten()


@register("TLS", "Toothless", "Aniyan & Thorat 2017", learning_rate=1e-5)
def toothless() -> Layers:
    def normalised(filters: int, size: int, stride: int = 1, padding: str = "same") -> Layers:
        yield from (conv(filters, size, stride, padding, None), BatchNormalization(), ReLU())

    yield from (*normalised(96, 11, 4, "valid"), pool(3, 2), *normalised(256, 5), pool(3, 2))
    yield from (*normalised(384, 3, padding="valid"), *normalised(384, 3), *normalised(256, 3))
    yield from (pool(3, 2), Flatten())
    for _ in range(2):
        yield from (dense(4096), Dropout(0.5))
