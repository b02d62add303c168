"""Exports the models that test the rewrites, each with Python's answer to a few rows.

Needs conda-forge's tensorflow-cpu=2.19.1. Usage: python make_optimizer_models.py TESTDATA_DIR
"""

import json
import pathlib
import shutil
import sys

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from saving import concrete, floats, save

random = np.random.default_rng(18)


def convolutional(x):
    def block(x, layer, activation):
        return activation(layers.BatchNormalization()(layer(x)))

    x = block(layers.ZeroPadding2D(2)(x), layers.Conv2D(24, 5, strides=2, name="stem"), layers.ReLU())
    x = block(layers.ZeroPadding2D(((0, 1), (0, 1)))(x), layers.DepthwiseConv2D(3, 2, use_bias=False), layers.ReLU(6))
    y = block(x, layers.Conv2D(24, 3, padding="same", use_bias=False), layers.Activation("swish"))
    y = block(y, layers.DepthwiseConv2D(3, padding="same"), layers.Activation("swish"))
    x = x + y * layers.Conv2D(24, 1, activation="sigmoid")(layers.GlobalAveragePooling2D(keepdims=True)(y))
    return layers.GlobalAveragePooling2D()(block(x, layers.Conv2D(8, 1), layers.Activation("hard_swish")))


def encoder(x):
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 8)(x, x))
    x = layers.Dense(16, lambda values: keras.activations.gelu(values, approximate=True))(layers.Dense(300, "gelu")(x))
    return layers.GlobalAveragePooling1D()(layers.LayerNormalization()(x))


def export(root, build, shape, rows):
    given = keras.Input(shape, name="x")
    model = keras.Model(given, layers.Dense(3)(build(given)), name=build.__name__)
    for weight in model.weights:
        # Fresh biases and statistics are zeros and ones, which would hide a mistake in their use.
        if weight.name != "kernel":
            weight.assign(weight + random.uniform(-0.3, 0.3, weight.shape))
    model.export(str(root / build.__name__ / "1"), verbose=False)
    x = random.uniform(-2, 2, rows).round(2).astype("float32")
    record = {"shape": rows, "x": [round(float(value), 2) for value in x.ravel()], "y": model(x).numpy().ravel().tolist()}
    (root / build.__name__ / "answer.json").write_text(json.dumps(record, separators=(",", ":")) + "\n")


def save_awkward(root):
    weights = tf.Variable(tf.eye(2))

    def double():
        return weights.assign(2 * weights)

    save(root / "retrained", {"serving_default": concrete(lambda x: x @ weights, floats(2)), "double": concrete(double)}, weights)
    # Adding and taking away a large number rounds the values, and folding the two would not.
    save(root / "rounding", {"serving_default": concrete(lambda x: (x @ weights + 1e6) * 2 - 2e6, floats(2))}, weights)

    doubles = tf.Variable(tf.eye(2, dtype=tf.float64))
    save(root / "doubles", {"serving_default": concrete(lambda x: tf.cast(x, tf.float64) @ doubles, floats(2))}, doubles)

    def checked(x):
        with tf.control_dependencies([tf.debugging.assert_less(x, 10.0, message="x is too large")]):
            return tf.identity(x) @ weights * 3

    save(root / "checked", {"serving_default": concrete(checked, floats(2))}, weights)


root = pathlib.Path(sys.argv[1], "optimizer")
shutil.rmtree(root, ignore_errors=True)
keras.utils.set_random_seed(18)
export(root, convolutional, (12, 12, 3), (2, 12, 12, 3))
export(root, encoder, (None, 16), (2, 5, 16))
save_awkward(root)
