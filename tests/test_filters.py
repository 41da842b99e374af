import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy import fft, ndimage

from export.filter_layer import FILTERS, FilterLayer
from export.onnx import convert
from radioclf.model.runtime import open_session
from tests.networks import shapes_only
from training.becker.profiles import PROFILES
from training.networks.architectures import ARCHITECTURES
from training.networks.filters import with_filter_layer, with_trainable_twin
from training.networks.own_view import small_network

IMAGES = np.random.default_rng(0).random((2, 12, 10, 3), np.float32)
ZERO = {"mode": "constant"}


def sobel(image, axis):
    return ndimage.sobel(image, axis, **ZERO)


def box(image, size):
    return ndimage.uniform_filter(image, size, **ZERO) * np.prod(size)


def diagonal(image, mirrored):
    """Towards the first row and column or, mirrored, towards the first row and last column."""
    kernel = np.array([[2, 1, 0], [1, 0, -1], [0, -1, -2]])
    return ndimage.correlate(image, np.fliplr(kernel) if mirrored else kernel, **ZERO)


def blur(image):
    for axis in (0, 1):
        image = ndimage.convolve1d(image, [0.25, 0.5, 0.25], axis, **ZERO)
    return image


BY_SCIPY = {
    "Laplacian 4": lambda x: ndimage.laplace(x, **ZERO),
    "Laplacian 8": lambda x: box(x, (3, 3)) - 9 * x,
    "sharpen": lambda x: x - ndimage.laplace(x, **ZERO),
    "blur": blur,
    "emboss": lambda x: x - diagonal(x, False),
    "gradient N": lambda x: -sobel(x, 0),
    "gradient NE": lambda x: diagonal(x, True),
    "gradient E": lambda x: sobel(x, 1),
    "gradient SE": lambda x: -diagonal(x, False),
    "gradient S": lambda x: sobel(x, 0),
    "gradient SW": lambda x: -diagonal(x, True),
    "gradient W": lambda x: -sobel(x, 1),
    "gradient NW": lambda x: diagonal(x, False),
    "high-pass N": lambda x: 3 * box(x, (1, 3)) - box(x, (3, 3)),
    "high-pass E": lambda x: 3 * box(x, (3, 1)) - box(x, (3, 3)),
    "DCT": lambda x: fft.dctn(x, norm="ortho"),
}


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("name", BY_SCIPY)
def test_each_filter_is_scipys_on_each_channel(name, channels):
    maps = np.asarray(FilterLayer()(IMAGES[..., :channels]))
    assert maps.shape == (2, 12, 10, 16 * channels)
    for channel in range(channels):
        expected = BY_SCIPY[name](IMAGES[1, :, :, channel].astype(float))
        actual = maps[1, :, :, FILTERS.index(name) * channels + channel]
        np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_a_stride_skips_pixels_and_keeps_the_lowest_frequencies():
    whole, strided = (np.asarray(FilterLayer(stride)(IMAGES)) for stride in (1, 2))
    np.testing.assert_allclose(strided[..., :45], whole[:, 1::2, 1::2, :45], atol=1e-5)
    np.testing.assert_allclose(strided[..., 45:], whole[:, :6, :5, 45:], atol=1e-5)


def test_it_has_no_weights_and_costs_no_gradient():
    def backward_convolutions(network):
        @tf.function
        def gradients(images):
            with tf.GradientTape() as tape:
                loss = network(images)[0, 0]
            return tape.gradient(loss, network.trainable_weights)

        graph = gradients.get_concrete_function(tf.ones((1, 64, 64, 1))).graph
        return sum(op.type == "Conv2DBackpropFilter" for op in graph.get_operations())

    base = ARCHITECTURES["MCRG"].build(64)
    gfnn = with_filter_layer(base)
    twin = with_trainable_twin(base)
    assert gfnn.layers[1].weights == []
    assert (backward_convolutions(gfnn), backward_convolutions(twin)) == (4, 5)


@pytest.mark.parametrize("key", [*ARCHITECTURES, "default"])
def test_any_architecture_takes_it_and_differs_from_its_twin_in_that_layer_only(key):
    with shapes_only():
        if key == "default":
            base = small_network(4, 0.0)
        else:
            base = ARCHITECTURES[key].build(PROFILES["cpu"].budget(key, "murg").side)
        gfnn = with_filter_layer(base)
        twin = with_trainable_twin(base)
    channels = base.input_shape[-1]
    assert twin.count_params() - gfnn.count_params() == 16 * channels * (9 * channels + 1)
    assert [x.output.shape for x in gfnn.layers] == [x.output.shape for x in twin.layers]


def test_a_gfnn_survives_saving_and_agrees_with_onnx():
    gfnn = with_filter_layer(ARCHITECTURES["MCRG"].build(65))
    images = np.random.default_rng(0).random((5, 65, 65, 1), np.float32) / 4
    expected = np.asarray(gfnn(images))
    assert np.ptp(expected, axis=0).max() > 1e-3
    gfnn.save("gfnn.keras")
    loaded = keras.models.load_model("gfnn.keras")
    np.testing.assert_array_equal(loaded(images), expected)
    session = open_session(convert(loaded, images[:1]), gpu=False, threads=1)
    np.testing.assert_allclose(session.run(None, {"inputs": images})[0], expected, atol=1e-5)
