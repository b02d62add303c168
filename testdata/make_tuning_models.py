"""Exports the models that test fine-tuning, with the weights that five steps of SGD give in Python.

Needs conda-forge's tensorflow-cpu=2.19.1. Usage: python make_tuning_models.py TESTDATA_DIR
"""

import json
import pathlib
import shutil
import sys
import tempfile

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from saving import concrete, floats, save, save_v1
from tensorflow.python.framework import ops

v1 = tf.compat.v1
RATE = 0.1


def chain(x, *steps):
    for step in steps:
        x = step(x)
    return x


def dense(x):
    return chain(x, layers.Dense(5, "silu", name="hidden"), layers.Dropout(0.5), layers.PReLU(), layers.Dense(3, "gelu", trainable=False, name="frozen"))


def convolutional(x):
    x = chain(x, layers.ZeroPadding2D(), layers.Conv2D(4, 3, strides=2), layers.BatchNormalization(), layers.ReLU(6))
    x = chain(x, layers.DepthwiseConv2D(3, padding="same"), layers.BatchNormalization(), layers.Activation("hard_swish"))
    x = chain(x, layers.UpSampling2D(), layers.Conv2D(2, 2, dilation_rate=2), layers.MaxPooling2D(), layers.UpSampling2D(interpolation="bilinear"))
    return chain(x, layers.SeparableConv2D(2, 2), layers.Conv2DTranspose(2, 2), layers.GroupNormalization(1), layers.AveragePooling2D(2), layers.Flatten())


def volumes(x):
    return chain(x, layers.Conv3D(2, 2, activation="mish"), layers.MaxPooling3D(2, 1), layers.AveragePooling3D(2), layers.GlobalMaxPooling3D())


def embedding(x):
    return chain(x, layers.Embedding(9, 4, name="words"), layers.Conv1D(3, 2, dilation_rate=2, padding="causal"), layers.GlobalAveragePooling1D())


def lstm(x):
    return chain(x, layers.Embedding(9, 3, mask_zero=True), layers.Bidirectional(layers.LSTM(3, return_sequences=True)), layers.GRU(3, return_sequences=True), layers.LSTM(2))


def attention(x):
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 2)(x, x, use_causal_mask=True))
    return chain(layers.AdditiveAttention()([x, x]), layers.EinsumDense("abc,cd->abd", (None, 3), bias_axes="d"), layers.UnitNormalization(), layers.GlobalMaxPooling1D())


def grouped(x):
    x = chain(x, layers.Conv3D(4, 2, groups=2), layers.Conv3D(6, 2, groups=3, strides=(1, 1, 2), padding="same", data_format="channels_first"))
    x = chain(x, layers.Conv3D(4, 1, data_format="channels_first"), layers.Reshape((6, 3, 4)), layers.Conv2D(4, 2, groups=2, padding="same", activation="tanh"))
    x = chain(x, layers.Conv2D(8, 2, groups=4), layers.Conv2D(4, 2, groups=2, dilation_rate=2, padding="same"), layers.Reshape((10, 4)))
    return chain(x, layers.Conv1D(4, 2, groups=4, strides=2), layers.Conv1D(2, 2, groups=2, padding="causal"), layers.Flatten())


def tune(root: pathlib.Path, build, x: np.ndarray) -> None:
    given = keras.Input(x.shape[1:], dtype=x.dtype.name, name="x")
    model = keras.Model(given, layers.Dense(2, name="head")(build(given)), name=build.__name__)
    random = np.random.default_rng(17)
    for weight in model.weights:
        # Fresh biases and statistics are zeros and ones, which would hide a mistake in their use.
        weight.assign(weight + random.uniform(0, 0.2, weight.shape))
    folder = root / build.__name__
    model.export(str(folder / "1"), verbose=False)

    loaded = tf.saved_model.load(str(folder / "1"))
    y = random.uniform(-1, 1, (len(x), 2)).astype("float32")
    for _ in range(5):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(model(x, training=False) - y))
        for weight, gradient in zip(model.trainable_weights, tape.gradient(loss, model.trainable_weights)):
            weight.assign_sub(RATE * tf.convert_to_tensor(gradient))
    names = {id(own): variable.name for own, variable in zip(model.variables, loaded.variables, strict=True)}
    weights = [
        {"name": names[id(weight)], "trainable": any(weight is other for other in model.trainable_weights), "after": rounded(weight.numpy())}
        for weight in model.weights
    ]
    record = {"shape": x.shape, "x": rounded(x), "y": rounded(y), "rate": RATE, "weights": weights}
    (folder / "steps.json").write_text(json.dumps(record, separators=(",", ":")) + "\n")


def rounded(values: np.ndarray) -> list:
    return [float(f"{value:.7g}") for value in values.ravel()]


def save_linear(root: pathlib.Path) -> None:
    """Versions of one model, for swaps under a function that applies it."""
    for name, width, factor, mix in [("times_2", 2, 2.0, False), ("times_3", 2, 3.0, False), ("wider", 3, 1.0, False), ("centred", 2, 1.0, True)]:
        weights = tf.Variable(factor * tf.eye(width), name="weights")
        function = lambda x: (x - tf.reduce_mean(x, 0) if mix else x) @ weights
        save(root / name, {"serving_default": concrete(function, floats(width))}, weights)


def save_unusual(root: pathlib.Path) -> None:
    def tf1():
        v1.disable_control_flow_v2()
        x = v1.placeholder(tf.float32, [None, 2])
        old = v1.get_variable("old", initializer=[2.0, 3.0], use_resource=False)
        new = v1.get_variable("new", initializer=1.0, trainable=False, use_resource=True)
        looped = tf.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, tf.cond(i > 0, lambda: y * old, lambda: y + new)), (0, x))[1]
        v1.get_default_session().run(v1.global_variables_initializer())
        v1.enable_control_flow_v2()
        return {"serving_default": ({"x": x}, {"y": x * old + new}), "looped": ({"x": x}, {"y": looped})}

    save_v1(root / "tf1", (["serve"], tf1))

    note = pathlib.Path(tempfile.mkdtemp()) / "note.txt"
    note.write_text("kept")
    asset = tf.saved_model.Asset(str(note))
    scale, calls = tf.Variable(2.0, name="scale"), tf.Variable(0, name="calls", trainable=False)
    vectors = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, [0.0, 0.0])
    vectors.insert(["a"], [[1.0, 2.0]])
    buckets = tf.lookup.experimental.DenseHashTable(tf.int64, tf.float32, -1.0, -8, -9, 8)
    buckets.insert(tf.constant([3], tf.int64), [30.0])
    frozen = np.arange(8192, dtype="float32").reshape(2, 4096)

    @tf.custom_gradient
    def reversed_gradient(x):
        return tf.identity(x), lambda dy: -dy

    save(root / "unusual", {
        "asset": concrete(lambda x: tf.strings.join([x, tf.io.read_file(asset)]), tf.TensorSpec([None], tf.string, "x")),
        "tables": concrete(lambda x: vectors.lookup(x) + buckets.lookup(tf.cast(tf.strings.length(x), tf.int64))[:, None], tf.TensorSpec([None], tf.string, "x")),
        "frozen": concrete(lambda x: (x @ frozen)[:, :2], floats(2)),
        "switch": concrete(lambda x: tf.switch_case(tf.cast(x[0], tf.int32), [lambda: x + 1, lambda: x * scale, lambda: -x]), floats()),
        "dataset": concrete(lambda x: tf.data.Dataset.from_tensor_slices(x).map(lambda v: v * scale).reduce(0.0, tf.add), floats()),
        "compiled": concrete(tf.function(lambda x: x * scale, jit_compile=True), floats()),
        "custom_gradient": concrete(lambda x: reversed_gradient(x * scale), floats()),
        "count": concrete(lambda: calls.assign_add(1)),
        "counted": concrete(lambda: calls + 0),
    }, [asset, scale, calls, vectors, buckets])


def main(root: pathlib.Path) -> None:
    models = root / "tuning"
    shutil.rmtree(models, ignore_errors=True)
    keras.utils.set_random_seed(17)
    random = np.random.default_rng(17)
    words = np.array([[1, 2, 3, 0], [4, 4, 0, 0], [8, 1, 5, 6]], "int32")
    for build, shape in [(dense, (3, 4)), (convolutional, (2, 8, 8, 2)), (volumes, (2, 4, 4, 4, 1)), (attention, (2, 3, 4))]:
        tune(models, build, random.uniform(-1, 1, shape).round(3).astype("float32"))
    for build in [embedding, lstm]:
        tune(models, build, words)
    tune(models, grouped, random.uniform(-1, 1, (2, 4, 4, 4, 4)).round(3).astype("float32"))
    save_linear(models)
    save_unusual(models)

    registry = ops._gradient_registry
    names = sorted(name for name in registry.list() if registry.lookup(name) is not None and not name.startswith("CustomGradient"))
    (root / "reference" / "python_gradients.txt").write_text("\n".join(names) + "\n")


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
