"""Exports models that carry state from call to call, and the LSTM's answers for a stream of three sensors.

Needs conda-forge's tensorflow-cpu=2.19.1. Usage: python make_state_models.py TESTDATA_DIR
"""

import pathlib
import shutil
import sys

import keras
import tensorflow as tf
from saving import concrete, floats, save, signature_v1

v1 = tf.compat.v1


def save_smoother(target: pathlib.Path) -> None:
    def smooth(x, level):
        level = tf.debugging.check_numerics((x + level) / 2, "bad row")
        return {"y": level, "next_level": level}

    save(target, {"serving_default": concrete(smooth, floats(), tf.TensorSpec([None], name="level"))})


def save_lstm(target: pathlib.Path) -> None:
    """Each line of the answers has a sensor, its reading, and what a fresh copy of the model gives for that sensor."""
    keras.utils.set_random_seed(1)
    series = keras.Input((1, 1), batch_size=1, name="x")
    model = keras.Model(series, keras.layers.LSTM(2, stateful=True)(series))
    model.export(str(target / "1"), input_signature=[tf.TensorSpec([1, 1, 1], name="x")], verbose=False)
    copies = [tf.saved_model.load(str(target / "1")) for _ in range(3)]
    lines = []
    for step, sensor in enumerate([0, 1, 0, 0, 2, 1, 2, 0, 1, 1, 2, 0]):
        x = step / 4 - 1
        answer = copies[sensor].serve(tf.constant([[[x]]])).numpy()[0]
        lines.append(f"{sensor} {x} {answer[0]} {answer[1]}\n")
    (target.parent / "lstm_answers.txt").write_text("".join(lines))


def save_kinds(target: pathlib.Path) -> None:
    """Each signature keeps state in another way."""
    total = tf.Variable(100.0, name="total")
    slots = tf.Variable([1.0, 2.0], name="slots")
    history = tf.Variable([7.0], shape=[None], name="history")
    calls = tf.Variable(0, name="calls")
    table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, 0.0)
    generator = tf.random.Generator.from_seed(1)
    seeds = keras.random.SeedGenerator(1)
    scalar = tf.TensorSpec([], name="x")

    def add(x):
        """A bad row fails only after it has been added."""
        return {"total": tf.debugging.check_numerics(total.assign_add(x), "bad row")}

    def add_in_loop(x):
        def add_if_positive():
            slots.scatter_nd_add([[1]], [x])
            return x

        tf.while_loop(lambda i: i < 3, lambda i: (tf.cond(x > 0, add_if_positive, lambda: x), i + 1)[1:], [0])
        return tf.reduce_sum(slots)

    def remember(x):
        key = tf.constant(0, tf.int64)
        table.insert(key, table.lookup(key) + x)
        return table.lookup(key)

    def log(x):
        slots.scatter_nd_add([[0]], [x])
        table.insert(tf.constant(1, tf.int64), x)
        return x * 2

    @tf.function(input_signature=[scalar, tf.TensorSpec([], name="factor")], autograph=False)
    def add_scaled(x, factor=tf.constant(2.0)):
        return {"y": total.assign_add(x * factor)}

    save(target, {
        "serving_default": concrete(add, scalar),
        "scaled": add_scaled,
        "mixed": concrete(lambda x, level: level + total.assign_add(x[0]), floats(), tf.TensorSpec([None], name="level")),
        "loop": concrete(add_in_loop, scalar),
        "history": concrete(lambda x: history.assign(tf.concat([history, [x]], 0))[1:], scalar),
        "counted": concrete(lambda x: (calls.assign_add(1), x * 2)[1], scalar),
        "logged": concrete(log, scalar),
        "calls": concrete(lambda: calls.read_value()),
        "table": concrete(remember, scalar),
        "noise": concrete(lambda x: x + generator.normal([]) + keras.random.uniform([], seed=seeds), scalar),
    }, [total, slots, history, calls, table, generator, seeds.state.value])


def save_old(target: pathlib.Path) -> None:
    """It has a reference variable of TensorFlow 1, and a queue."""
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [], "x")
        total = v1.Variable(100.0, name="total", use_resource=False)
        queue = tf.queue.FIFOQueue(10, tf.float32, shapes=[[]])
        with tf.control_dependencies([queue.enqueue(x)]):
            queued = queue.dequeue()
        with tf.control_dependencies([v1.assign_add(total, 1.0)]):
            doubled = x * 2
        session.run(total.initializer)
        signatures = {
            "serving_default": signature_v1({"x": x}, {"y": v1.assign_add(total, x) + 0.0}),
            "counted": signature_v1({"x": x}, {"y": doubled}),
            "queue": signature_v1({"x": x}, {"y": queued}),
        }
        builder = v1.saved_model.Builder(str(target / "1"))
        builder.add_meta_graph_and_variables(session, ["serve"], signatures)
        builder.save()


def main(root: pathlib.Path) -> None:
    models = root / "state"
    shutil.rmtree(models, ignore_errors=True)
    save_smoother(models / "smoother")
    save_lstm(models / "lstm")
    save_kinds(models / "kinds")
    save_old(models / "tf1")


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]))
