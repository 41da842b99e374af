"""What an architecture costs, worked out from its layers' shapes without building it."""

import math
from dataclasses import dataclass

from keras.layers import Conv2D, Dense, MaxPooling2D

from radioclf.sky.survey import FIRST
from training.networks.architectures import Architecture

BATCH_SIZE = 32


@dataclass
class Costs:
    """For one image. `parameters` leaves out batch normalisation's, as Table A1 mostly does.

    A FLOP here is a multiply-accumulate, as in that table: half the usual count. The receptive
    field, stride and padding (on the left) are those of the last layer that has a shape.
    """

    parameters: int = 0
    convolutional_flops: int = 0
    dense_flops: int = 0
    activations: int = 0
    receptive_field: int = 1
    effective_stride: int = 1
    effective_padding: int = 0

    @property
    def flops(self) -> int:
        return self.convolutional_flops + self.dense_flops

    @property
    def memory_mb(self) -> float:
        """The parameters and every layer's output for one batch, in single precision."""
        return 4 * (self.parameters + BATCH_SIZE * self.activations) / 1e6

    def training_seconds(self, images: int) -> float:
        """A rough fit to one core of an AMD EPYC."""
        return images * (0.07 * self.flops + 4.5 * self.activations + 0.4 * self.parameters) / 1e9


def costs(architecture: Architecture, side: int = FIRST.cutout_pixels) -> Costs:
    shape: tuple[int, ...] = (1, side, side, 1)
    total = Costs(activations=side**2)
    for layer in architecture.layers():
        output = layer.compute_output_shape(shape)
        if isinstance(layer, Conv2D):
            weights = math.prod(layer.kernel_size) * shape[-1] * layer.filters
            total.parameters += weights + layer.filters
            total.convolutional_flops += weights * output[1] * output[2]
            _widen(total, layer.kernel_size[0], layer.strides[0], shape[1], output[1])
        elif isinstance(layer, MaxPooling2D):
            _widen(total, layer.pool_size[0], layer.strides[0], shape[1], output[1])
        elif isinstance(layer, Dense):
            total.parameters += (shape[-1] + 1) * layer.units
            total.dense_flops += shape[-1] * layer.units
        total.activations += math.prod(output)
        shape = output
    return total


def _widen(total: Costs, size: int, stride: int, before: int, after: int) -> None:
    """One layer's step in the recurrences of Araujo, Norris & Sim 2019."""
    padding = max((after - 1) * stride + size - before, 0) // 2
    total.receptive_field += (size - 1) * total.effective_stride
    total.effective_padding += padding * total.effective_stride
    total.effective_stride *= stride
