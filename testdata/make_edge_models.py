"""Exports the models that test edge cases, and records Python's answers for them.

Needs conda-forge's tensorflow-cpu=2.19.1. Usage: python make_edge_models.py TESTDATA_DIR
"""

import functools
import json
import pathlib
import sys

import numpy as np
import tensorflow as tf

TYPES = "float32 float64 float16 bfloat16 int8 int16 int32 int64 uint8 uint16 uint32 uint64 complex64 complex128 bool string"


def signature(fn, *specs):
    return tf.function(fn, input_signature=specs).get_concrete_function()


def spin(x):
    """Never ends for a positive x."""
    return {"y": tf.while_loop(lambda v: v > 0, lambda v: [tf.abs(v)], [x])[0]}


def save_pinned(target: pathlib.Path) -> None:
    """Only TF 1's builder keeps the devices of ops."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session, tf.device("/device:CPU:1"):
        x = v1.placeholder(tf.float32, [None])
        signatures = {"serving_default": v1.saved_model.predict_signature_def({"x": x}, {"y": x * 2})}
        builder = v1.saved_model.Builder(str(target))
        builder.add_meta_graph_and_variables(session, ["serve"], signatures, clear_devices=False)
        builder.save()


def save_chain(target: pathlib.Path) -> None:
    """Adds 1,000, or 14, in as many calls that TensorFlow does not inline."""

    def repeated(inner, times=10):
        return lambda x: functools.reduce(lambda value, _: inner(value), range(times), x)

    def tenfold(inner):
        return tf.function(repeated(inner), autograph=False)

    step = tf.function(lambda x: x + 1, experimental_attributes={"_noinline": True})
    chain, short = tenfold(tenfold(tenfold(step))), repeated(step, 14)
    scalar = tf.TensorSpec([], tf.float32, "x")
    signatures = {"serving_default": signature(lambda x: {"y": chain(x)}, scalar), "short": signature(lambda x: {"y": short(x)}, scalar)}
    tf.saved_model.save(tf.Module(), str(target), signatures)


def save_compiled(target: pathlib.Path) -> None:
    """XLA compiles it anew for each value of its input."""
    count = tf.function(lambda n: tf.range(n), jit_compile=True)
    tf.saved_model.save(tf.Module(), str(target), signature(lambda n: {"y": count(n)}, tf.TensorSpec([], tf.int32, "n")))


def main(root: pathlib.Path) -> None:
    vector = tf.TensorSpec([None], tf.float32, "x")
    signatures = {
        f"echo_{name}": signature(lambda x: {"y": tf.identity(x)}, tf.TensorSpec(None, tf.as_dtype(name), "x"))
        for name in TYPES.split()
    }
    signatures["to_half"] = signature(lambda x: {"half": tf.cast(x, tf.float16), "brain": tf.cast(x, tf.bfloat16)}, vector)
    signatures["spin"] = signature(spin, tf.TensorSpec([], tf.float32, "x"))
    signatures["checked"] = signature(lambda x: {"y": tf.debugging.check_numerics(x, "bad row")}, vector)
    target = root / "models" / "edge_cases" / "1"
    tf.saved_model.save(tf.Module(), str(target), signatures=signatures)
    add_ragged_signature(target / "saved_model.pb")

    save_pinned(root / "models" / "on_cpu_1" / "1")
    save_chain(root / "models" / "long_chain" / "1")
    save_compiled(root / "models" / "xla_range" / "1")

    mlp = tf.train.load_checkpoint(str(root / "models" / "fashion_mlp" / "1" / "variables" / "variables"))
    weights = {tuple(shape): mlp.get_tensor(key) for key, shape in mlp.get_variable_to_shape_map().items()}
    pixels = json.loads((root / "golden" / "fashion_mlp.json").read_text())["request"]["inputs"]["pixels"][:1]
    hidden = tf.nn.relu(np.float32(pixels) @ weights[(784, 256)] + weights[(256,)])
    (root / "reference").mkdir(exist_ok=True)
    (root / "reference" / "fashion_mlp_hidden.json").write_text(json.dumps([round(float(v), 6) for v in hidden[0]]) + "\n")


def add_ragged_signature(file: pathlib.Path) -> None:
    """Adds a signature whose result is a tensor of another graph."""
    from tensorflow.core.protobuf import saved_model_pb2

    model = saved_model_pb2.SavedModel.FromString(file.read_bytes())
    stored = model.meta_graphs[0].signature_def
    stored["ragged"].CopyFrom(stored["echo_int64"])
    with tf.Graph().as_default():
        stored["ragged"].outputs["y"].CopyFrom(tf.compat.v1.saved_model.build_tensor_info(tf.ragged.constant([[1], [2, 3]])))
    file.write_bytes(model.SerializeToString())


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
