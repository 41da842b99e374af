"""The 12 networks of Table 3.3.

The dissertation draws them but does not list their layers. These widths are the ones that its
parameter counts imply: 48, 96 and 192 filters, and a hidden layer of 1.5 units a class.
"""

from collections.abc import Callable
from dataclasses import dataclass

import keras
from keras import KerasTensor, layers

from export.filter_layer import FILTERS, FilterLayer

_WIDTHS = (48, 96, 192)
_DROPOUT = 0.5


@dataclass(frozen=True)
class Task:
    title: str
    side: int
    classes: int
    learning_rate: float
    epochs: int


TASKS = {
    "cifar10": Task("CIFAR-10", side=32, classes=10, learning_rate=0.001, epochs=40),
    "cifar100": Task("CIFAR-100", side=32, classes=100, learning_rate=0.002, epochs=60),
    "imagenet": Task("ImageNet 64x64", side=64, classes=1000, learning_rate=0.001, epochs=30),
}


def build(task: Task, family: str, fixed_filters: bool, classes: int | None = None) -> keras.Model:
    """`classes` is for a subset that has fewer than the task."""
    inputs = keras.Input((task.side, task.side, 3))
    first = FilterLayer() if fixed_filters else _conv(3 * len(FILTERS))
    features = FAMILIES[family](first(inputs))
    # Without the normalisation, CIFAR-10's 15 units all die in the first steps.
    hidden = _normalised(layers.Dense(3 * task.classes // 2)(features))
    return keras.Model(inputs, layers.Dense(classes or task.classes, "softmax")(hidden))


def _vgg(x: KerasTensor) -> KerasTensor:
    for stage, width in enumerate(_WIDTHS):
        x = layers.ReLU()(_conv(width)(x) if stage else x)
        x = layers.MaxPooling2D()(_normalised(_conv(width)(x)))
    return layers.Dropout(_DROPOUT)(layers.Flatten()(x))


def _resnet(x: KerasTensor) -> KerasTensor:
    x = _normalised(x)
    for stage, width in enumerate(_WIDTHS):
        x = _residual(_residual(x, width, stride=2 if stage else 1), width, stride=1)
    return layers.Flatten()(layers.AveragePooling2D(4)(x))


def _residual(x: KerasTensor, width: int, stride: int) -> KerasTensor:
    shortcut = layers.Conv2D(width, 1, stride)(x) if stride > 1 else x
    change = layers.BatchNormalization()(_conv(width)(_normalised(_conv(width, stride)(x))))
    return layers.ReLU()(layers.Add()([shortcut, change]))


def _conv(filters: int, stride: int = 1) -> layers.Layer:
    return layers.Conv2D(filters, 3, stride, "same")


def _normalised(x: KerasTensor) -> KerasTensor:
    return layers.ReLU()(layers.BatchNormalization()(x))


FAMILIES: dict[str, Callable[[KerasTensor], KerasTensor]] = {"vgg": _vgg, "resnet": _resnet}
