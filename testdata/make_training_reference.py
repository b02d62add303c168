"""Records what Python computes for the training tests: gradients, optimiser steps and a TFRecord file.

Needs conda-forge's tensorflow-cpu=2.19.1. Usage: python make_training_reference.py TESTDATA_DIR
"""

import json
import pathlib
import sys

import keras
import numpy as np
import tensorflow as tf

CLASSES = [0, 1, 2, 1]


def wave(seed: int, *shape: int) -> np.ndarray:
    """Values that the Java tests compute too."""
    return 0.5 * np.sin(seed + 0.37 * np.arange(np.prod(shape, dtype=int)) ** 2).reshape(shape)


def dense(w):
    hidden = tf.nn.relu(wave(10, 4, 5) @ w[0] + w[1])
    return tf.nn.sparse_softmax_cross_entropy_with_logits(CLASSES, hidden @ w[2])


def convolutional(w):
    maps = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(wave(10, 4, 6, 6, 1), w[0], 1, "SAME"), w[1]))
    logits = tf.reshape(tf.nn.max_pool2d(maps, 2, 2, "VALID"), [-1, 18]) @ w[2]
    return tf.nn.softmax_cross_entropy_with_logits(np.eye(3)[CLASSES], logits)


def embedding(w):
    logits = tf.reduce_mean(tf.gather(w[0], [[0, 1, 1], [2, 6, 0]]), 1) @ w[1]
    return tf.nn.sigmoid_cross_entropy_with_logits(np.array([[1.0], [0.0]]), logits)


def recurrent(w):
    state = np.zeros((2, 4))
    for step in wave(10, 5, 2, 3):
        state = tf.tanh(step @ w[0] + state @ w[1])
    return tf.square(state - wave(11, 2, 4))


def attention(w):
    x = wave(10, 2, 3, 4)
    query, key, value = (tf.einsum("bti,ij->btj", x, kernel) for kernel in w)
    mixed = x + tf.nn.softmax(tf.matmul(query, key, transpose_b=True) / 2) @ value
    centred = mixed - tf.reduce_mean(mixed, -1, keepdims=True)
    normal = centred * tf.math.rsqrt(tf.reduce_mean(tf.square(centred), -1, keepdims=True) + 1e-5)
    return tf.square(normal - wave(11, 2, 3, 4))


def gradients(model, *shapes) -> dict:
    weights = [tf.Variable(wave(seed, *shape)) for seed, shape in enumerate(shapes)]
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(model(weights))
    found = [tf.convert_to_tensor(g).numpy().ravel().round(12).tolist() for g in tape.gradient(loss, weights)]
    return {"shapes": shapes, "loss": float(loss), "gradients": found}


def steps(optimizer) -> list:
    """Three steps down the sum of fourth powers of two variables."""
    weights = [keras.Variable(np.float32(values)) for values in ([1, -2], [0.5])]
    for _ in range(3):
        optimizer.apply([4 * w.value**3 for w in weights], weights)
    return np.concatenate([w.numpy() for w in weights]).tolist()


def example(i: int) -> bytes:
    record = tf.train.Example()
    record.features.feature["id"].int64_list.value.append(i)
    record.features.feature["point"].float_list.value.extend([i, i / 2])
    record.features.feature["tags"].bytes_list.value.extend([b"a", "é".encode()][: i % 3])
    return record.SerializeToString(deterministic=True)


def main(folder: pathlib.Path) -> None:
    optimizers = keras.optimizers
    reference = {
        "dense": gradients(dense, [5, 6], [6], [6, 3]),
        "convolutional": gradients(convolutional, [3, 3, 1, 2], [2], [18, 3]),
        "embedding": gradients(embedding, [7, 4], [4, 1]),
        "recurrent": gradients(recurrent, [3, 4], [4, 4]),
        "attention": gradients(attention, [4, 4], [4, 4], [4, 4]),
        "sgd": steps(optimizers.SGD(0.01)),
        "momentum": steps(optimizers.SGD(0.01, 0.9)),
        "adam": steps(optimizers.Adam(0.1)),
        "clip_value": steps(optimizers.SGD(0.01, clipvalue=2)),
        "clip_norm": steps(optimizers.SGD(0.01, global_clipnorm=2)),
    }
    (folder / "training.json").write_text(json.dumps(reference) + "\n")
    for name, compression in [("examples.tfrecord", ""), ("examples.tfrecord.gz", "GZIP")]:
        with tf.io.TFRecordWriter(str(folder / name), compression) as writer:
            for i in range(5):
                writer.write(example(i))


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]) / "reference")
