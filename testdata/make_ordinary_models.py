"""Exports models of the kinds that TensorFlow's own libraries save: with initialisers in collections, with signatures
that return nothing, and with a tf.Example as the input.

Needs conda-forge's tensorflow-cpu=2.19.1. Usage: python make_ordinary_models.py TESTDATA_DIR
"""

import pathlib
import shutil
import sys
import tempfile

import tensorflow as tf
from saving import concrete, floats, save, signature_v1

v1 = tf.compat.v1


def save_initialised(target: pathlib.Path, collection: str | None) -> None:
    """Its initialisers are named by an op in that collection, or by none, as tf.Transform has it."""
    vocabulary = pathlib.Path(tempfile.mkdtemp()) / "words.txt"
    vocabulary.write_text("z\nb\n")
    with tf.Graph().as_default(), v1.Session() as session:
        word = v1.placeholder(tf.string, [None], "word")
        path = tf.constant(str(vocabulary))
        listed = v1.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], tf.constant([1, 2], tf.int64)), -1)
        filed = v1.lookup.StaticHashTable(tf.lookup.TextFileInitializer(path, tf.string, -2, tf.int64, -1), -1)
        saved = v1.get_variable("saved", initializer=tf.constant(10, tf.int64))
        local = v1.get_local_variable("local", initializer=tf.constant(100, tf.int64))
        if collection:
            v1.add_to_collection(collection, tf.group(v1.tables_initializer(), local.initializer))
        session.run(saved.initializer)
        signature = signature_v1({"word": word}, {"id": listed.lookup(word), "line": filed.lookup(word) + saved + local})
        signatures = {"serving_default": signature, "nothing": signature_v1({}, {})}
        builder = v1.saved_model.Builder(str(target / "1"))
        builder.add_meta_graph_and_variables(session, ["serve"], signatures, assets_collection=[path])
        builder.save()
    shutil.rmtree(vocabulary.parent)
    answer = tf.saved_model.load(str(target / "1")).signatures["serving_default"](word=tf.constant(["b", "z"]))
    assert answer["id"].numpy().tolist() == [2, -1] and answer["line"].numpy().tolist() == [111, 110]


def save_effects(root: pathlib.Path) -> None:
    offset = tf.Variable(5.0, name="offset")

    def without_result(effect, *specs):
        def run(*arguments):
            effect(*arguments)
            return {}

        return concrete(run, *specs)

    def count_up(x):
        tf.while_loop(lambda i: i < 3, lambda i: (offset.assign_add(1.0), i + 1)[1:], [0])

    add = concrete(lambda x: x + offset, floats())
    bump = without_result(lambda x: offset.assign_add(tf.reduce_sum(x)), floats())
    save(root / "resettable", {
        "serving_default": add,
        "reset": without_result(lambda: offset.assign(0.0)),
        "bump": bump,
        "loop": without_result(count_up, floats()),
        "check": without_result(lambda x: tf.debugging.assert_positive(x, message="not positive"), floats()),
        "nothing": without_result(lambda: None),
    }, offset)
    # The Open Inference Protocol reaches only the default signature.
    save(root / "accumulator", {"serving_default": bump, "add": add}, offset)


def save_parsers(target: pathlib.Path) -> None:
    amount = {"amount": tf.io.FixedLenFeature([], tf.float32)}
    kinds = {
        "corners": tf.io.FixedLenFeature([2, 2], tf.int64),
        "country/code": tf.io.FixedLenFeature([], tf.string),
        "rate": tf.io.FixedLenFeature([], tf.float32, 0.5),
        "steps": tf.io.FixedLenSequenceFeature([], tf.float32, allow_missing=True),
        "tags": tf.io.VarLenFeature(tf.string),
        "ids": tf.io.RaggedFeature(tf.int64),
    }

    def summed(examples):
        parsed = tf.io.parse_example(examples, kinds)
        parts = [
            tf.reduce_sum(parsed["corners"], [1, 2]),
            tf.strings.length(parsed["country/code"]),
            parsed["rate"],
            tf.reduce_sum(parsed["steps"], 1),
            tf.reduce_sum(tf.strings.length(tf.sparse.to_dense(parsed["tags"])), 1),
            tf.reduce_sum(parsed["ids"], 1),
        ]
        return tf.stack([tf.cast(part, tf.float32) for part in parts], 1)

    def first_byte(examples):
        return tf.io.decode_raw(tf.io.parse_example(examples, {"blob": tf.io.FixedLenFeature([], tf.string)})["blob"], tf.int8)[:, 0]

    examples = tf.TensorSpec([None], tf.string, "examples")
    save(target, {
        "serving_default": concrete(lambda examples: 2 * tf.io.parse_example(examples, amount)["amount"], examples),
        "single": concrete(lambda example: 2 * tf.io.parse_single_example(example, amount)["amount"], tf.TensorSpec([], tf.string, "example")),
        "kinds": concrete(summed, examples),
        "binary": concrete(first_byte, examples),
        "scaled": concrete(lambda examples, x: x * tf.io.parse_example(examples, amount)["amount"], examples, floats()),
    })


def main(root: pathlib.Path) -> None:
    models = root / "ordinary"
    shutil.rmtree(models, ignore_errors=True)
    for name, collection in [("table_in_collection", None), ("main_op", "saved_model_main_op"), ("legacy_init_op", "legacy_init_op")]:
        save_initialised(models / name, collection)
    save_effects(models)
    save_parsers(models / "parses_examples")


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
