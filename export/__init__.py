"""From Keras models to model folders that radioclf loads. Run from a clone."""

import training  # noqa: F401  (it sets TensorFlow's environment)
