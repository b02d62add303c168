"""Exports models with loops, for the tests of where those run and for the benchmark group `loops`.

Needs conda-forge's tensorflow-cpu=2.19.1. Usage: python make_loop_models.py TESTDATA_DIR
"""

import pathlib
import sys

import keras
import tensorflow as tf
from tensorflow.python.ops import control_flow_util_v2

NUMBER = tf.TensorSpec([], tf.int64, "n")


def count_up(limit, step):
    return tf.while_loop(lambda i: i < limit, lambda i: [step(i)], [tf.zeros([], tf.int64)])[0]


@tf.function
def increment(i):
    return i + 1


@tf.function(experimental_attributes={"_noinline": True})
def increment_in_call(i):
    return i + 1


def not_lowered(n):
    """The loop stays one op, which calls its body."""
    control_flow_util_v2._DISABLE_LOWER_USING_SWITCH_MERGE = True
    try:
        return count_up(n, increment)
    finally:
        control_flow_util_v2._DISABLE_LOWER_USING_SWITCH_MERGE = False


def through_stack(i):
    """TensorFlow 1's stacks have kernels that end through a callback."""
    stack = tf.raw_ops.StackV2(max_size=1, elem_type=tf.int64)
    with tf.control_dependencies([tf.raw_ops.StackPushV2(handle=stack, elem=i + 1)]):
        return tf.reshape(tf.raw_ops.StackPopV2(handle=stack, elem_type=tf.int64), [])


def checked(i):
    with tf.control_dependencies([tf.debugging.Assert(i < 1000, ["too far"])]):
        return i + 1


# Each counts to n.
COUNTERS = {
    "plain": lambda n: count_up(n, increment),
    "nested": lambda n: count_up(tf.minimum(n, 1), lambda i: count_up(n, increment)),
    "branching": lambda n: count_up(n, lambda i: tf.cond(i % 2 == 0, lambda: i + 1, lambda: tf.abs(i) + 1)),
    "random": lambda n: count_up(n, lambda i: i + tf.random.uniform([], 1, 2, tf.int64)),
    "checked": lambda n: count_up(n, checked),
    "call_in_loop": lambda n: count_up(n, increment_in_call),
    "call_before_loop": lambda n: count_up(increment_in_call(n) - 1, increment),
    "not_lowered": not_lowered,
    "stack": lambda n: count_up(n, through_stack),
}


def shrink(picture):
    """These ops use one thread each, so pictures gain from running side by side."""
    decoded = tf.io.decode_jpeg(tf.io.encode_jpeg(tf.cast(picture * 255, tf.uint8)))
    return tf.reduce_mean(tf.image.resize(decoded, [64, 64], "bicubic"), [0, 1])


def main(root: pathlib.Path) -> None:
    signatures = {name: tf.function(lambda n, f=f: {"n": f(n)}).get_concrete_function(NUMBER) for name, f in COUNTERS.items()}
    tf.saved_model.save(tf.Module(), str(root / "counters" / "1"), signatures)

    pictures = tf.function(lambda x: {"colours": tf.map_fn(shrink, x)})
    spec = tf.TensorSpec([None, 224, 224, 3], tf.float32, "x")
    tf.saved_model.save(tf.Module(), str(root / "pictures" / "1"), pictures.get_concrete_function(spec))

    keras.utils.set_random_seed(1)
    recurrent = keras.Sequential([keras.Input((100, 16), name="x"), keras.layers.SimpleRNN(64), keras.layers.Dense(1)])
    recurrent.export(str(root / "recurrent" / "1"), verbose=False)


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1], "loops"))
