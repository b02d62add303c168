"""Writes recurrent layers, and loops that only look like them, into testdata/recurrent.

Needs conda-forge's tensorflow-cpu=2.19.1 and tf-keras. Usage: python make_recurrent_models.py TESTDATA_DIR

A signature's name ends with the number of loops that must be fused. Its argument is `ids`, of which
zero is masked, or `x`, in which a step of zeros is masked. Only `given_1` has further arguments.
"""

import pathlib
import re
import shutil
import sys

import keras
import numpy as np
import tensorflow as tf
import tf_keras
from saving import concrete, floats, save
from tensorflow.core.protobuf import saved_model_pb2

WORDS, WIDTH, UNITS = 12, 3, 4
IDS, STEPS = tf.TensorSpec([None, None], tf.int32, "ids"), floats(None, WIDTH)


def layers_of(library) -> dict:
    """Each case is its argument, and a function from that to its outputs."""
    L = library.layers
    everything = {"return_sequences": True, "return_state": True}

    def words(ids):
        return L.Embedding(WORDS, WIDTH, mask_zero=True)(ids)

    def both(layer, merge_mode="concat"):
        return L.Bidirectional(layer, merge_mode=merge_mode)

    def translate(ids):
        _, *states = L.LSTM(UNITS, return_state=True)(words(ids))
        return L.LSTM(UNITS, **everything)(words(ids), initial_state=states)

    def continued(x):
        state = L.Dense(UNITS)(L.GlobalMaxPooling1D()(x))
        return L.GRU(UNITS, go_backwards=True, **everything)(L.Masking()(x), initial_state=state)

    def stacked(ids):
        lower = both(L.LSTM(UNITS, return_sequences=True))(words(ids))
        return L.Dense(2)(both(L.GRU(UNITS), "sum")(lower))

    def wide(x):
        """Its second kernel is too large to be read to the heap."""
        return L.LSTM(32)(L.Dense(2)(both(L.GRU(UNITS, return_sequences=True))(x)))

    return {
        "lstm_1": (floats(5, WIDTH), lambda x: L.Dense(2)(L.LSTM(UNITS)(x))),
        "lstm_of_fixed_rows_1": (tf.TensorSpec([3, 5, WIDTH], tf.float32, "x"), L.LSTM(UNITS, use_bias=False, go_backwards=True, **everything)),
        "lstm_by_gate_1": (STEPS, L.LSTM(UNITS, implementation=1, recurrent_dropout=0.1, **everything)),
        "gru_1": (STEPS, L.GRU(UNITS, **everything)),
        "gru_by_gate_1": (STEPS, L.GRU(UNITS, implementation=1, recurrent_dropout=0.1)),
        "gru_reset_before_1": (STEPS, L.GRU(UNITS, reset_after=False)),
        "gru_by_gate_without_bias_1": (STEPS, L.GRU(UNITS, reset_after=False, implementation=1, use_bias=False)),
        "simple_1": (IDS, lambda ids: L.SimpleRNN(UNITS, **everything)(words(ids))),
        "masked_lstm_1": (STEPS, lambda x: L.LSTM(UNITS, **everything)(L.Masking()(x))),
        "zeros_where_masked_1": (IDS, lambda ids: L.GRU(UNITS, zero_output_for_mask=True)(words(ids))),
        "continued_1": (STEPS, continued),
        "bidirectional_gru_2": (IDS, lambda ids: L.Dense(2, activation="softmax")(both(L.GRU(UNITS))(words(ids)))),
        "bidirectional_apart_2": (IDS, lambda ids: both(L.GRU(UNITS, **everything), None)(words(ids))),
        "translate_2": (IDS, translate),
        "stacked_4": (IDS, stacked),
        "wide_and_fixed_3": (floats(5, WIDTH), wide),
        "simple_both_ways_2": (IDS, lambda ids: both(L.SimpleRNN(UNITS, **everything))(words(ids))),
        "after_relu_1": (STEPS, lambda x: L.GRU(UNITS)(L.LSTM(UNITS, activation="relu", return_sequences=True)(x))),
        "hard_gates_0": (STEPS, lambda x: L.Dense(2)(L.GRU(UNITS, recurrent_activation="hard_sigmoid")(x))),
    }


def shorten_names(function) -> None:
    """Only the loops keep their names, which profiles show."""
    names = {node.name: node.name if "While" in node.op else f"n{i}" for i, node in enumerate(function.node_def)}

    def rename(text):
        return re.sub(r"(?<=\^).+|^[^:^]+(?=:)", lambda name: names.get(name[0], name[0]), text)

    for node in function.node_def:
        node.name, node.input[:] = names[node.name], [rename(text) for text in node.input]
    function.ret.update({key: rename(text) for key, text in function.ret.items()})
    function.control_ret.update({key: names[name] for key, name in function.control_ret.items()})


def shrink(target: pathlib.Path) -> None:
    """Drops what only Python reads, and the functions that nothing calls. Keras 2 has many of those for training."""
    file = target / "1" / "saved_model.pb"
    model = saved_model_pb2.SavedModel.FromString(file.read_bytes())
    model.meta_graphs[0].ClearField("object_graph_def")
    graph = model.meta_graphs[0].graph_def
    functions = {function.signature.name: function for function in graph.library.function}
    called, pending = {}, list(graph.node)
    while pending:
        for name in [value.func.name for value in pending.pop().attr.values()]:
            if name in functions and name not in called:
                called[name] = functions[name]
                pending += functions[name].node_def
                shorten_names(functions[name])
    graph.library.CopyFrom(type(graph.library)(function=[called[name] for name in sorted(called)]))
    file.write_bytes(model.SerializeToString(deterministic=True))
    (target / "1" / "fingerprint.pb").unlink()


def save_layers(target: pathlib.Path, library, is_wanted) -> None:
    random = np.random.default_rng(1)
    signatures, variables = {}, []
    for name, (spec, build) in layers_of(library).items():
        if not is_wanted(name):
            continue
        argument = library.Input(batch_shape=tuple(spec.shape), dtype=spec.dtype.name)
        model = library.Model(argument, build(argument))
        model.set_weights([random.normal(0, 1 / max(2, len(weight) ** 0.5), weight.shape) for weight in model.get_weights()])
        variables += [weight.value if library is keras else weight for weight in model.variables]
        outputs = lambda x: {f"y{i}": y for i, y in enumerate(tf.nest.flatten(model(x, training=False)))}
        signatures[name] = concrete(outputs, spec)
    save(target, signatures, variables)
    shrink(target)


def save_loops(target: pathlib.Path) -> None:
    """An LSTM written by hand, and loops that each differ from it in one way."""
    random = np.random.default_rng(2)
    shapes = [(WIDTH, 4 * UNITS), (UNITS, 4 * UNITS), (4 * UNITS,), (UNITS, 2)]
    kernel, recurrent, bias, dense = variables = [tf.Variable(random.normal(0, 0.7, s), dtype=tf.float32) for s in shapes]

    def loop(change: str):
        def pick(name, changed, usual):
            return changed() if change == name else usual

        def run(x):
            steps, zeros = tf.shape(x)[1], tf.zeros([tf.shape(x)[0], UNITS])
            by_step = tf.transpose(x, [1, 0, 2])
            inputs = tf.TensorArray(tf.float32, steps).unstack(by_step)
            masks = tf.TensorArray(tf.bool, steps).unstack(tf.reduce_any(by_step != 0, -1, keepdims=True))

            def step(t, written, h, c):
                z = inputs.read(pick("first_step_only", lambda: 0, t)) @ kernel + bias
                z += pick("reads_the_cell", lambda: c, h) @ recurrent
                o, f, i, g = tf.split(pick("scaled", lambda: z * 1.000001, z), 4, 1)
                f = pick("peephole", lambda: f + c * bias[:UNITS], f)
                f = pick("forget_bias", lambda: f + 1, f)
                new_c = tf.sigmoid(f) * c + pick("coupled", lambda: 1 - tf.sigmoid(f), tf.sigmoid(i)) * tf.tanh(g)
                new_h = tf.sigmoid(o) * tf.tanh(pick("old_cell", lambda: c, new_c))
                new_h = pick("half_masked", lambda: tf.where(masks.read(t), new_h, h), new_h)
                if change == "asserting":
                    tf.debugging.Assert(tf.reduce_max(z) < 50, [t])
                written = written.write(pick("written_backwards", lambda: steps - 1 - t, t), pick("writes_the_cell", lambda: new_c, new_h))
                return t + pick("every_other_step", lambda: 2, 1), written, new_h, new_c

            start = (pick("late_start", lambda: 1, 0), tf.TensorArray(tf.float32, steps, element_shape=[None, UNITS]), zeros, zeros)
            end = pick("early_end", lambda: steps - 1, steps)
            limit = pick("limited", lambda: 2, None)
            count, written, h, _ = tf.while_loop(lambda t, *_: t < end, step, start, maximum_iterations=limit)
            return {"y0": h @ dense, "y1": tf.transpose(written.stack(), [1, 0, 2]), **pick("counted", lambda: {"y2": tf.cast(count, tf.float32)}, {})}

        return concrete(run, STEPS)

    def given(x, mask, state):
        """Nothing says that the arguments have the same rows and steps. A masked step gives the state."""
        inputs, masks = [tf.TensorArray(v.dtype, 0).unstack(tf.transpose(v, [1, 0, 2])) for v in (x, mask)]

        def step(t, written, h):
            h = tf.where(masks.read(t), tf.tanh(inputs.read(t) @ kernel[:, :UNITS] + h @ recurrent[:, -UNITS:]), h)
            return t + 1, written.write(t, h), h

        steps = tf.shape(x)[1]
        _, written, h = tf.while_loop(lambda t, *_: t < steps, step, (0, tf.TensorArray(tf.float32, steps), state))
        return {"y0": h, "y1": written.stack()}

    apart = concrete(given, STEPS, tf.TensorSpec([None, None, 1], tf.bool, "mask"), tf.TensorSpec([None, UNITS], name="state"))
    changes = """first_step_only reads_the_cell scaled peephole forget_bias coupled old_cell half_masked asserting
        written_backwards writes_the_cell every_other_step late_start early_end limited counted""".split()
    save(target, {"by_hand_1": loop(""), "given_1": apart, **{f"{change}_0": loop(change) for change in changes}}, variables)
    shrink(target)


def main(root: pathlib.Path) -> None:
    shutil.rmtree(root, ignore_errors=True)
    only_in_keras2 = "gru_by_gate_1 simple_1".split()
    in_both = "lstm_1 lstm_by_gate_1 gru_reset_before_1 zeros_where_masked_1 continued_1".split()
    save_layers(root / "keras3", keras, lambda name: name not in only_in_keras2)
    save_layers(root / "keras2", tf_keras, lambda name: name in only_in_keras2 + in_both)
    save_loops(root / "loops")


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]) / "recurrent")
