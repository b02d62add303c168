"""Exports a model whose signatures repeat what a caller sent: in errors, in TensorFlow's log, and by printing.

Needs conda-forge's tensorflow-cpu=2.19.1. Usage: python make_quoting_models.py TESTDATA_DIR
"""

import pathlib
import shutil
import sys

import tensorflow as tf
from saving import concrete, save


def main(root: pathlib.Path) -> None:
    shutil.rmtree(root / "quoting", ignore_errors=True)
    text = tf.TensorSpec([None], tf.string, "x")
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["shop", "web"], [1, 2]), -1)

    def known(x):
        found = table.lookup(x)
        with tf.control_dependencies([tf.debugging.Assert(tf.reduce_all(found > 0), ["unknown", x])]):
            return tf.identity(found)

    def prints(x):
        tf.print("saw", x)
        return tf.raw_ops.Print(input=x, data=[x], message="saw ")

    def parses(x):
        return tf.io.parse_example(x, {"amount": tf.io.FixedLenFeature([], tf.float32)})["amount"]

    save(root / "quoting", {
        "serving_default": concrete(lambda x: tf.strings.to_number(x), text),
        "known": concrete(known, text),
        "prints": concrete(prints, text),
        "parses": concrete(parses, text),
        "matches": concrete(lambda x: tf.strings.regex_full_match(x, "(" + x[0]), text),
    }, table)


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
