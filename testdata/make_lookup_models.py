#!/usr/bin/env python3
"""Makes lookups/: models whose inputs go into lookup tables, and Python's answer for one of them.

Needs Python TensorFlow 2.19.
"""

import pathlib
import shutil
import tempfile

import keras
import tensorflow as tf
from saving import concrete, save

TARGET = pathlib.Path(__file__).resolve().parent / "lookups"


def fraud(name: str, channels: list):
    keras.utils.set_random_seed(1)
    types = {"amount": "float32", "channel": "string", "merchant_code": "int64"}
    inputs = {key: keras.Input((1,), dtype=dtype, name=key) for key, dtype in types.items()}
    features = [
        keras.layers.Normalization(mean=50, variance=900)(inputs["amount"]),
        keras.layers.StringLookup(vocabulary=channels, output_mode="one_hot")(inputs["channel"]),
        keras.layers.IntegerLookup(vocabulary=[5411, 5812, 7995], output_mode="one_hot")(inputs["merchant_code"]),
    ]
    hidden = keras.layers.Dense(8, "tanh")(keras.layers.Concatenate()([keras.ops.cast(f, "float32") for f in features]))
    model = keras.Model(inputs, {"probability": keras.layers.Dense(1, "sigmoid")(hidden)})
    model.export(str(TARGET / name / "1"), verbose=False)
    return model


def table(keys):
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, tf.range(len(keys))), -1)


def forms(scratch: pathlib.Path) -> None:
    """Each signature reaches a table in another way. The known texts are web and pos, and the known numbers 7 and 9."""
    (scratch / "channels.txt").write_text("web\npos\n")
    index = tf.lookup.TextFileIndex
    from_file = tf.lookup.TextFileInitializer(str(scratch / "channels.txt"), tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER)
    state = {
        "texts": table(["web", "pos"]),
        "web": table(["web"]),
        "numbers": table(tf.constant([7, 9], tf.int64)),
        "narrow": table(tf.constant([7, 9], tf.int32)),
        "file": tf.lookup.StaticVocabularyTable(from_file, 3),
        "masked": keras.layers.StringLookup(vocabulary=["web", "pos"], mask_token=""),
        "growing": tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1),
    }
    state["growing"].insert(["web"], tf.constant([1], tf.int64))
    state["masked_table"] = state["masked"].lookup_table
    inner = tf.function(lambda x: state["texts"].lookup(tf.squeeze(x, 1)), autograph=False)

    def of(dtype):
        return tf.TensorSpec([None], dtype, "x")

    def learn(x):
        state["growing"].insert(x, tf.ones_like(x, tf.int64))
        return x

    signatures = {
        "nested": concrete(lambda x: inner(tf.reshape(x, [-1, 1])), of(tf.string)),
        "asset": concrete(state["file"].lookup, of(tf.string)),
        "masked": concrete(state["masked"], of(tf.string)),
        "two_tables": concrete(lambda x: state["web"].lookup(x) + state["texts"].lookup(x), of(tf.string)),
        "widened": concrete(lambda x: state["numbers"].lookup(tf.cast(x, tf.int64)), of(tf.int32)),
        "narrowed": concrete(lambda x: state["narrow"].lookup(tf.cast(x, tf.int32)), of(tf.int64)),
        "truncated": concrete(lambda x: state["numbers"].lookup(tf.cast(x, tf.int64)), of(tf.float32)),
        "lowered": concrete(lambda x: state["texts"].lookup(tf.strings.lower(x)), of(tf.string)),
        "growing": concrete(state["growing"].lookup, of(tf.string)),
        "learn": concrete(learn, of(tf.string)),
    }
    save(TARGET / "forms", signatures, {key: value for key, value in state.items() if key != "masked"})


def main() -> None:
    shutil.rmtree(TARGET, ignore_errors=True)
    model = fraud("fraud", ["web", "pos", "atm"])
    rows = {"amount": [[120.0], [20.0]], "channel": [["web"], ["pos"]], "merchant_code": [[7995], [5411]]}
    answer = model({key: tf.constant(value, tf.int64 if key == "merchant_code" else None) for key, value in rows.items()})
    (TARGET / "fraud_answers.txt").write_text("".join(f"{value}\n" for value in answer["probability"].numpy().ravel().tolist()))
    fraud("fraud_renamed", ["website", "pos", "atm"])
    with tempfile.TemporaryDirectory() as scratch:
        forms(pathlib.Path(scratch))


if __name__ == "__main__":
    main()
