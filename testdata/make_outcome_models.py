"""Exports models on which a careless rewrite changes the outcome, each with what Python does on awkward inputs.

Needs conda-forge's tensorflow-cpu=2.19.1. Usage: python make_outcome_models.py TESTDATA_DIR
"""

import base64
import concurrent.futures
import json
import os
import pathlib
import shutil
import sys

# With oneDNN, Python itself returns uninitialised memory for an empty convolution.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"

import numpy as np
import tensorflow as tf
from saving import concrete, save

random = np.random.default_rng(26)
root = pathlib.Path(sys.argv[1], "outcomes")
variables = []


def noise(*shape, dtype="float32"):
    return random.normal(size=shape).astype(dtype)


def weight(*shape, values=None):
    """A function may not make variables while it is traced, but another thread may."""
    with concurrent.futures.ThreadPoolExecutor(1) as other:
        variables.append(other.submit(tf.Variable, noise(*shape) / 2 if values is None else np.float32(values)).result())
    return variables[-1]


def layer(x):
    """A convolution with a scale, a shift and a ReLU, which a rewrite makes one step."""
    return tf.nn.relu(tf.nn.conv2d(x, weight(3, 3, x.shape[-1], 4), 1, "VALID") * weight(4) + weight(4))


def classes(x):
    return tf.nn.softmax(tf.reduce_max(tf.nn.max_pool2d(layer(x), 2, 2, "SAME"), [1, 2]) @ weight(4, 3))


def with_value(values, odd):
    values.flat[7] = odd
    return values


def example(values):
    features = {"x": tf.train.Feature(float_list=tf.train.FloatList(value=np.ravel(values)))}
    return [tf.train.Example(features=tf.train.Features(feature=features)).SerializeToString()]


def parsed(records, *shape):
    return tf.io.parse_example(records, {"x": tf.io.FixedLenFeature(shape, tf.float32, np.zeros(shape, "float32"))})["x"]


def encoded(value):
    return base64.b64encode(tf.make_tensor_proto(value).SerializeToString()).decode()


def export(name, body, inputs, *cases):
    """Each input is its shape and type."""
    variables.clear()
    specs = [tf.TensorSpec(shape, dtype, key) for key, (shape, dtype) in zip("xz", inputs)]
    function = concrete(body, *specs)
    save(root / name, {"serving_default": function}, list(variables))
    recorded = []
    for case in cases:
        values = {spec.name: tf.constant(value, spec.dtype) for spec, value in zip(specs, case if isinstance(case, tuple) else [case])}
        try:
            answer = encoded(function(*values.values())["y"])
        except tf.errors.InvalidArgumentError:
            answer = None
        recorded.append({"inputs": {key: encoded(value) for key, value in values.items()}, "y": answer})
    (root / name / "cases.json").write_text(json.dumps(recorded, separators=(",", ":")) + "\n")


def text(ids):
    words = tf.gather(weight(20, 4), ids)
    features = tf.nn.relu(tf.nn.conv1d(words, weight(3, 4, 4), 1, "VALID") + weight(4))
    return tf.sigmoid(tf.reduce_max(features, 1) @ weight(4, 1))


def log_spectrum(x):
    """Far from a tone's frequency there is only rounding, which the logarithm makes large."""
    angles = 2 * np.pi * np.outer(np.arange(128), np.arange(1, 9) * 7) / 128
    window = np.hanning(128)[:, None] ** 4
    power = sum((x @ weight(values=wave(angles) * window) * 0.3) ** 2 for wave in (np.cos, np.sin))
    return tf.math.log(power + 1e-20)


def minutes_between(times):
    """The difference is exact, but not once the scale has been moved into the filter."""
    return (tf.nn.conv2d(times[:, None, None], weight(values=[[[[-1], [1]]]]), 1, "SAME") / 60)[:, 0, 0]


def standardised(x):
    return (x - tf.reduce_mean(x, [1, 2, 3], True)) / tf.math.reduce_std(x, [1, 2, 3], True)


shutil.rmtree(root, ignore_errors=True)
PICTURE = [([None, 6, 6, 2], tf.float32)]
export("small_picture", layer, [([None, None, None, 2], tf.float32)], *(noise(1, height, 5, 2) for height in (6, 3, 2, 1)))
export("short_text", text, [([None, None], tf.int32)], [[1, 2, 3, 4]], [[5, 6, 7]], [[5, 6]], [[5]], [[1, 2, 20]], [[1, 2, -1]])
export("odd_floats", classes, PICTURE, noise(2, 6, 6, 2), *(with_value(noise(2, 6, 6, 2), odd) for odd in (np.nan, np.inf, -3e38)))
export("nan_in_float64", lambda x: classes(tf.cast(x, tf.float32)), [([None, 6, 6, 2], tf.float64)],
       *(with_value(noise(1, 6, 6, 2, dtype="float64"), odd) for odd in (1, np.nan, 1e300)))
export("nan_in_example", lambda x: classes(parsed(x, 6, 6, 2)), [([None], tf.string)], *(example(with_value(noise(6, 6, 2), odd)) for odd in (1, np.nan)))
export("blank_picture", lambda x: classes(standardised(x)), PICTURE, noise(1, 6, 6, 2), np.zeros((1, 6, 6, 2)))
export("checks_numerics", lambda x: tf.debugging.check_numerics(layer(tf.math.log(x)), "features"), PICTURE, np.abs(noise(1, 6, 6, 2)), noise(1, 6, 6, 2))
export("scale_of_zero", lambda x: tf.math.log(x) * weight(values=[0, 0]) + x @ weight(2, 2), [([None, 2], tf.float32)], [[1, 2]], [[-1, 0]])
export("bytes", lambda x: classes(tf.cast(x, tf.float32) / 255), [([None, 6, 6, 2], tf.uint8)], random.integers(0, 256, (2, 6, 6, 2)))
export("scalar_input", lambda x, z: tf.nn.softmax(x @ weight(2, 3) / z), [([None, 2], tf.float32), ([], tf.float32)], ([[1, 2]], 0.5), ([[1, 2]], 0))
export("log_spectrum", log_spectrum, [([None, 128], tf.float32)], noise(1, 128))
# Only real records hold large times that are close together.
export("rounds_real_calls", lambda x: minutes_between(parsed(x, 2)), [([None], tf.string)], example([1.7e9, 1.7e9 + 128]))
export("small_beside_large", lambda x: tf.concat([x @ weight(2, 3) * 1e7, minutes_between(1e5 * (1 + tf.sigmoid(x) * [0, 1e-6]))], 1),
       [([None, 2], tf.float32)], [[0.3, 0.7]])
export("centred", lambda x: (x @ weight(values=np.eye(2)) - weight(values=[1e6, 1e6])) / 3, [([None, 2], tf.float32)], [[1e6 + 1, 1e6 - 2]])
export("duration", lambda x: x @ weight(values=[[-1], [1]]) / 60, [([None, 2], tf.float32)], [[1.7e9, 1.7e9 + 128]])
# It never ends for an infinite x.
export("loop_beside_variable", lambda x: tf.while_loop(lambda v: v > 1, lambda v: [v / 2], [x])[0] + weight(values=2), [([], tf.float32)], 8)


@tf.function(autograph=False, experimental_attributes={"_noinline": True})
def checked_halves(x):
    return tf.debugging.check_numerics(tf.math.log(tf.while_loop(lambda v: v > 1, lambda v: [v / 2], [x])[0]), "logarithm")


export("fails_in_inner_call", lambda x: checked_halves(x) + weight(values=2), [([], tf.float32)], 8, -1)


def dilated(x):
    """For open sizes, TensorFlow writes a dilation as a move of pixels into rows of their own."""
    lines = tf.nn.convolution(x[:, 0], weight(2, 2, 2), padding="VALID", dilations=3)
    return tf.nn.convolution(x + tf.reduce_mean(lines), weight(3, 2, 2, 3), padding="SAME", dilations=[2, 3])


export("dilated", dilated, [([None, None, None, 2], tf.float32)], *(noise(1, height, width, 2) for height, width in ((5, 7), (4, 6), (1, 4))))
export("required_feature", lambda x: tf.io.parse_example(x, {"x": tf.io.FixedLenFeature([3], tf.float32)})["x"] @ weight(3, 2),
       [([None], tf.string)], example([1, 2, 3]), example([1, 2]), [b""])
