#!/usr/bin/env python3
"""Makes versions/: small models that are good or bad successors of one another. Needs TensorFlow 2.19."""

import pathlib
import shutil
import tempfile

import keras
import numpy as np
import tensorflow as tf
from saving import concrete, floats, save, save_v1, v1

ROOT = pathlib.Path(__file__).resolve().parent / "versions"
WORDS = ["the", "a", "good", "bad", "film", "was", "very", "not"]


def dense(name, weights, dtype=tf.float32, frozen=False):
    """y = x @ weights."""
    kernel = tf.constant(weights, dtype)
    kernel = kernel if frozen else tf.Variable(kernel, name="kernel")
    serve = concrete(lambda x: x @ tf.cast(kernel, tf.float32), floats(2))
    save(ROOT / name, {"serving_default": serve}, None if frozen else kernel)


def with_default():
    """Three classes as before, and a further input that has a default."""
    module = tf.Module()

    @tf.function(input_signature=[floats(2), tf.TensorSpec([], tf.float32, "scale")], autograph=False)
    def serve(x, scale=tf.constant(2.0)):
        return {"y": x @ tf.ones([2, 3]) * scale}

    module.serve = serve
    tf.saved_model.save(module, str(ROOT / "with_default/1"), {"serving_default": serve})


def harmless_nans():
    """An infinite mask, NaN as a mark of what is missing, and NaN in variables that no answer uses."""
    mask = tf.Variable([0.0, -np.inf, np.inf])
    unused, captured, marked = tf.Variable([np.nan]), tf.Variable([np.nan]), tf.Variable([np.nan, 1.0, 1.0])

    def serve(x):
        captured.assign_add([1.0])
        scores = x @ tf.ones([2, 3]) * tf.where(tf.math.is_nan(marked), 1.0, marked)
        return tf.where(scores > 100, [np.nan, 0.0, np.nan], tf.where(tf.math.is_finite(mask), scores, 0.0))

    save(ROOT / "harmless_nans", {"serving_default": concrete(serve, floats(2))}, [mask, unused, captured, marked])


def nan_in_tf1():
    x = v1.placeholder(tf.float32, [None, 2], "x")
    kernel = v1.Variable(np.float32([[1, 1, 1], [1, np.nan, 1]]), use_resource=False, name="kernel")
    v1.get_default_session().run(kernel.initializer)
    return {"serving_default": ({"x": x}, {"y": x @ kernel})}


def lies_about_shape():
    x = v1.placeholder(tf.float32, [None, 2], "x")
    y = tf.tile(x, v1.placeholder_with_default([1, 2], [2]))
    y.set_shape([None, 3])
    return {"serving_default": ({"x": x}, {"y": y})}


def vocabulary_file(count):
    path = pathlib.Path(tempfile.mkdtemp(), "words.txt")
    path.write_text("".join(word + "\n" for word in WORDS[:count]))
    return str(path)


def embedding(name, count, stated=None, rows=None):
    """Gives each word its line's number through an embedding, and any other word the number of lines."""
    lines = tf.lookup.TextFileIndex
    file = tf.lookup.TextFileInitializer(vocabulary_file(count), tf.string, lines.WHOLE_LINE, tf.int64, lines.LINE_NUMBER, stated)
    table = tf.lookup.StaticHashTable(file, count)
    weights = tf.Variable(np.arange(rows or count + 1, dtype=np.float32)[:, None])
    serve = concrete(lambda word: tf.gather(weights, table.lookup(word)), tf.TensorSpec([None], tf.string, "word"))
    save(ROOT / name, {"serving_default": serve}, [table, weights])


def keras_lookup():
    word = keras.Input((), dtype="string", name="word")
    ids = keras.layers.StringLookup(vocabulary=vocabulary_file(8))(word)
    keras.Model(word, keras.layers.Embedding(9, 2)(ids)).export(str(ROOT / "keras_lookup/1"), verbose=False)


def tf1_lookup():
    with tf.Graph().as_default(), v1.Session() as session:
        word = v1.placeholder(tf.string, [None], "word")
        lines = tf.lookup.TextFileIndex
        file = tf.lookup.TextFileInitializer(vocabulary_file(8), tf.string, lines.WHOLE_LINE, tf.int64, lines.LINE_NUMBER)
        ids = v1.lookup.StaticHashTable(file, -1).lookup(word)
        v1.saved_model.simple_save(session, str(ROOT / "tf1_lookup/1"), {"word": word}, {"y": ids}, v1.tables_initializer())


def main():
    shutil.rmtree(ROOT, ignore_errors=True)
    one_nan = [[1, 1, 1], [1, np.nan, 1]]
    dense("three_classes", np.ones((2, 3)))
    dense("five_classes", np.ones((2, 5)))
    for dtype in (tf.float32, tf.float64, tf.float16, tf.bfloat16):
        dense(f"nan_{dtype.name}", one_nan, dtype)
    dense("nan_frozen", one_nan, frozen=True)
    with_default()
    harmless_nans()
    save_v1(ROOT / "nan_tf1", (["serve"], nan_in_tf1))
    save_v1(ROOT / "lies_about_shape", (["serve"], lies_about_shape))
    embedding("eight_words", 8)
    embedding("five_words", 5)
    embedding("eight_words_stated", 8, stated=8)
    embedding("five_words_stated", 5, stated=5, rows=9)
    keras_lookup()
    tf1_lookup()


if __name__ == "__main__":
    main()
