"""Exports the models of the `heavy` group. Usage: make_heavy_models.py FOLDER

The weights are random, since speed does not depend on them. The batch-norm statistics are those of random pictures,
so that they are not the identity and the activations keep an ordinary size.
"""

import pathlib
import sys

import keras
import numpy as np
import tensorflow as tf

from to_onnx import convert

PICTURE = (224, 224, 3)


def encoder(length=128, width=256, heads=4, depth=4):
    inputs = keras.Input((length, width))
    x = inputs
    for _ in range(depth):
        attended = keras.layers.MultiHeadAttention(heads, width // heads)(x, x)
        x = keras.layers.LayerNormalization()(x + attended)
        hidden = keras.layers.Dense(4 * width, activation="gelu")(x)
        x = keras.layers.LayerNormalization()(x + keras.layers.Dense(width)(hidden))
    return keras.Model(inputs, keras.layers.Dense(10, activation="softmax")(keras.layers.GlobalAveragePooling1D()(x)))


def make_realistic(model, random):
    for weight in model.weights:
        if weight.name in ("gamma", "beta", "bias"):
            weight.assign(weight + random.uniform(-0.2, 0.2, weight.shape))
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0
    model(random.random((4, *model.input_shape[1:]), np.float32), training=True)


MODELS = {
    "mobilenet_v2": lambda: keras.applications.MobileNetV2(PICTURE, weights=None),
    "resnet50": lambda: keras.applications.ResNet50(input_shape=PICTURE, weights=None),
    "efficientnet_b0": lambda: keras.applications.EfficientNetB0(input_shape=PICTURE, weights=None),
    "encoder": encoder,
}

for name, build in MODELS.items():
    folder = pathlib.Path(sys.argv[1], name)
    if not (folder / "model.onnx").exists():
        keras.utils.set_random_seed(1)
        model = build()
        make_realistic(model, np.random.default_rng(1))
        spec = tf.TensorSpec(model.input_shape, tf.float32, "x")
        model.export(str(folder), input_signature=[spec], verbose=False)
        convert(model, str(folder / "model.onnx"))
