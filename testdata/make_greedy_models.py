"""Exports models from which a small request can ask a huge tensor, for the tests of the size limit.

Needs conda-forge's tensorflow-cpu=2.19.1. Usage: python make_greedy_models.py TESTDATA_DIR
"""

import pathlib
import sys

import keras
import tensorflow as tf
from saving import concrete, save, save_v1, v1

Spec = tf.TensorSpec


def decoder(max_length):
    start = 0, tf.TensorArray(tf.int32, size=max_length, element_shape=[])
    tokens = tf.while_loop(lambda i, _: (i < max_length) & (i < 5), lambda i, array: (i + 1, array.write(i, i * 7)), start)[1]
    return tokens.gather(tf.range(5))


def fill_rows(indices, ids, shape):
    return tf.sparse.fill_empty_rows(tf.SparseTensor(indices, ids, shape), 0)[0].values


def photo(image_bytes):
    def brightness(picture):
        pixels = tf.image.convert_image_dtype(tf.io.decode_image(picture, 3, expand_animations=False), tf.float32)
        return tf.reduce_mean(tf.image.resize(pixels, [224, 224]))

    return tf.map_fn(brightness, image_bytes, fn_output_signature=tf.float32)


def doubles(n):
    grow = lambda i, x: (i + 1, tf.concat([x, x], 0))
    shapes = tf.TensorShape([]), tf.TensorShape([None])
    return tf.size(tf.while_loop(lambda i, _: i < n, grow, (0, tf.ones([1])), shapes)[1])


def datasets() -> dict:
    """Each signature but the last lets its caller say how many rows of an endless dataset to hold."""
    rows = lambda: tf.data.Dataset.from_tensors(tf.ones([1000])).repeat()
    first = lambda dataset: tf.reduce_sum(dataset.take(1).get_single_element())
    bodies = {
        "serving_default": lambda n: first(rows().batch(n)),
        "shuffle": lambda n: first(rows().shuffle(n)) * tf.cast(n, tf.float32),
        "padded": lambda n: first(rows().padded_batch(2, padded_shapes=[n * 1000])),
        "all_of_few": lambda n: first(rows().take(n).batch(2**31)),
    }
    return {name: concrete(body, Spec([], tf.int64, "n")) for name, body in bodies.items()}


def old_loop():
    """Its signature feeds a constant, and its loop is in the style of TensorFlow 1."""
    v1.disable_control_flow_v2()
    n = tf.constant(3)
    total = v1.while_loop(lambda i, _: i < 2, lambda i, t: (i + 1, t + tf.reduce_sum(tf.range(n))), (0, 0))[1]
    v1.enable_control_flow_v2()
    return {"serving_default": ({"n": n}, {"y": total})}


def attention() -> keras.Model:
    ids = keras.Input((None,), dtype="int32", name="ids")
    words = keras.layers.Embedding(10, 16)(ids)
    mixed = keras.layers.MultiHeadAttention(2, 8)(words, words)
    return keras.Model(ids, keras.layers.Dense(2)(keras.layers.GlobalAveragePooling1D()(mixed)))


def mean_of_words() -> keras.Model:
    words = keras.layers.TextVectorization(vocabulary="the a film was good bad very not".split())
    text = keras.Input((), dtype="string", name="text")
    return keras.Model(text, keras.layers.GlobalAveragePooling1D()(keras.layers.Embedding(10, 3)(words(text))))


def main(target: pathlib.Path) -> None:
    keras.utils.set_random_seed(1)
    sparse = Spec([None, 2], tf.int64, "indices"), Spec([None], tf.int64, "ids"), Spec([2], tf.int64, "shape")
    functions = {
        "decoder": (decoder, Spec([], tf.int32, "max_length")),
        "fill_rows": (fill_rows, *sparse),
        "photo": (photo, Spec([None], tf.string, "image_bytes")),
        "gunzip": (lambda blob: tf.strings.length(tf.io.decode_compressed(blob, "GZIP")), Spec([None], tf.string, "blob")),
        "doubles": (doubles, Spec([], tf.int32, "n")),
        "spectrum": (lambda n: tf.abs(tf.signal.rfft(tf.ones([4]), [n]))[0], Spec([], tf.int32, "n")),
    }
    for name, function in functions.items():
        save(target / name, {"serving_default": concrete(*function)})
    save(target / "datasets", datasets())
    for model in mean_of_words, attention:
        model().export(str(target / model.__name__ / "1"), verbose=False)
    save_v1(target / "old_loop", (["serve"], old_loop))


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]) / "greedy")
