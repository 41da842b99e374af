"""The optimiser of ``default``: Muon (Jordan et al. 2024) for convolutions, and Adam for the rest.

Muon gives every direction of a kernel's step the same size. These small networks learn several
times as fast with it as with Adam alone.
"""

from typing import Any

import keras
from keras import ops

_MOMENTUM = 0.9
_SQUARE_MOMENTUM = 0.999
# A polynomial that drives singular values towards 1, and how often it is applied.
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ITERATIONS = 4
# Adam's steps have about this size, so that one learning rate serves both.
_STEP_RMS = 0.2


class Muon(keras.optimizers.Optimizer):
    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self._means, self._squares = (
            [self.add_variable_from_reference(variable, name) for variable in variables]
            for name in ("mean", "square")
        )

    def update_step(self, gradient: Any, variable: keras.Variable, learning_rate: Any) -> None:
        index = self._get_variable_index(variable)
        mean = _MOMENTUM * self._means[index] + gradient
        self.assign(self._means[index], mean)
        if len(variable.shape) == 4:
            step = _orthogonal(gradient + _MOMENTUM * mean)
        else:
            square = _SQUARE_MOMENTUM * self._squares[index] + gradient * gradient
            self.assign(self._squares[index], square)
            steps = ops.cast(self.iterations + 1, variable.dtype)
            size = ops.sqrt(_unbiased(square, _SQUARE_MOMENTUM, steps))
            step = _unbiased(mean, _MOMENTUM, steps) / (size + 1e-7)
        self.assign_sub(variable, ops.cast(learning_rate, variable.dtype) * step)


def _unbiased(total: Any, momentum: float, steps: Any) -> Any:
    return total * (1 - momentum) / (1 - ops.power(momentum, steps))


def _orthogonal(kernel: Any) -> Any:
    matrix = ops.reshape(kernel, (-1, kernel.shape[-1]))
    matrix /= ops.sqrt(ops.sum(matrix * matrix)) + 1e-7
    linear, cubic, quintic = _NEWTON_SCHULZ
    for _ in range(_ITERATIONS):
        gram = ops.matmul(ops.transpose(matrix), matrix)
        higher = cubic * gram + quintic * ops.matmul(gram, gram)
        matrix = linear * matrix + ops.matmul(matrix, higher)
    return _STEP_RMS * max(matrix.shape) ** 0.5 * ops.reshape(matrix, kernel.shape)
