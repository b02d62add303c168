"""Exports the models of the `models` group. Usage: make_heavy_models.py FOLDER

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
WORDS = 10_000


def chain(inputs, *layers):
    x = inputs
    for layer in layers:
        x = layer(x)
    return keras.Model(inputs, x)


def dense(inputs, *widths, activation):
    hidden = [keras.layers.Dense(width, activation="relu") for width in widths[:-1]]
    return chain(keras.Input((inputs,)), *hidden, keras.layers.Dense(widths[-1], activation=activation))


def lstm():
    return chain(keras.Input((100, 16)), keras.layers.LSTM(64), keras.layers.Dense(1))


def masked_gru():
    return chain(
        keras.Input((64,), dtype="int32"), keras.layers.Embedding(WORDS, 64, mask_zero=True),
        keras.layers.Bidirectional(keras.layers.GRU(64)), keras.layers.Dense(10, activation="softmax"),
    )


def mobilenet_v2():
    return keras.applications.MobileNetV2(PICTURE, weights=None)


def encoder(length=128, width=256, heads=4, depth=4):
    inputs = keras.Input((length, width))
    x = inputs
    for _ in range(depth):
        attended = keras.layers.MultiHeadAttention(heads, width // heads)(x, x)
        x = keras.layers.LayerNormalization()(x + attended)
        hidden = keras.layers.Dense(4 * width, activation="gelu")(x)
        x = keras.layers.LayerNormalization()(x + keras.layers.Dense(width)(hidden))
    return keras.Model(inputs, keras.layers.Dense(10, activation="softmax")(keras.layers.GlobalAveragePooling1D()(x)))


def random_rows(model, count, random):
    shape = (count, *model.input_shape[1:])
    if model.inputs[0].dtype == "float32":
        return random.random(shape, np.float32)
    is_word = np.arange(shape[1]) < random.integers(1, shape[1], (count, 1))
    return random.integers(1, WORDS, shape, np.int32) * is_word


def make_realistic(model, random):
    for weight in model.weights:
        if weight.name in ("gamma", "beta", "bias"):
            weight.assign(weight + random.uniform(-0.2, 0.2, weight.shape))
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0
    model(random_rows(model, 4, random), training=True)


def decode(files):
    def picture(file):
        return tf.image.resize(tf.io.decode_jpeg(file, channels=3), PICTURE[:2]) / 255

    return tf.map_fn(picture, files, fn_output_signature=tf.TensorSpec(PICTURE))


def export_from_jpeg(model, folder):
    """Exports the model behind a decoder, and the decoder alone for the peer, since ONNX Runtime has none."""
    files = tf.TensorSpec([None], tf.string, "x")
    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", lambda x: model(decode(x), training=False), [files])
    archive.write_out(str(folder), verbose=False)
    tf.saved_model.save(tf.Module(), str(folder / "decoder"), tf.function(lambda x: decode(x), input_signature=[files]))


MODELS = {
    "dense_32": lambda: dense(32, 64, 32, 1, activation="sigmoid"),
    "dense_784": lambda: dense(784, 128, 10, activation="softmax"),
    "lstm": lstm,
    "masked_gru": masked_gru,
    "mobilenet_v2": mobilenet_v2,
    "resnet50": lambda: keras.applications.ResNet50(input_shape=PICTURE, weights=None),
    "efficientnet_b0": lambda: keras.applications.EfficientNetB0(input_shape=PICTURE, weights=None),
    "encoder": encoder,
    "jpeg": mobilenet_v2,
}

for name, build in MODELS.items():
    folder = pathlib.Path(sys.argv[1], name)
    if not (folder / "model.onnx").exists():
        keras.utils.set_random_seed(1)
        model = build()
        make_realistic(model, np.random.default_rng(1))
        if name == "jpeg":
            export_from_jpeg(model, folder)
        else:
            spec = tf.TensorSpec(model.input_shape, model.inputs[0].dtype, "x")
            model.export(str(folder), input_signature=[spec], verbose=False)
        convert(model, folder / "model.onnx", random_rows(model, 2, np.random.default_rng(2)))
