"""Exports the models that are slow, endless or too large on request.

Needs conda-forge's tensorflow-cpu=2.19.1. Usage: python make_load_models.py TESTDATA_DIR
"""

import pathlib
import sys

import tensorflow as tf


def count_up(limit):
    """Takes one round of a loop for each step."""
    return tf.while_loop(lambda step: step < limit, lambda step: [step + 1], [tf.zeros([], tf.int64)])[0]


def count_each(n):
    """Answers each row with itself, after as many rounds as the largest row asks for."""
    return {"n": tf.minimum(n, count_up(tf.reduce_max(n)))}


def save(target: pathlib.Path, function, spec: tf.TensorSpec) -> None:
    tf.saved_model.save(tf.Module(), str(target / "1"), tf.function(function).get_concrete_function(spec))


def save_endless_initialiser(target: pathlib.Path) -> None:
    """Only TF 1's builder takes any op as the one that runs at load."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None])
        signatures = {"serving_default": v1.saved_model.predict_signature_def({"x": x}, {"y": tf.identity(x)})}
        endless = tf.Assert(count_up(10**18) > 0, ["not reached"])
        builder = v1.saved_model.Builder(str(target / "1"))
        builder.add_meta_graph_and_variables(session, ["serve"], signatures, main_op=tf.group(endless))
        builder.save()


def main(root: pathlib.Path) -> None:
    number = tf.TensorSpec([], tf.int64, "n")
    save(root / "models" / "count_to", lambda n: {"n": count_up(n)}, number)
    save(root / "models" / "count_each", count_each, tf.TensorSpec([None], tf.int64, "n"))
    save(root / "models" / "repeat_word", lambda n: {"words": tf.broadcast_to("word", [n])}, number)
    save_endless_initialiser(root / "unloadable" / "endless_initialiser")


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
