"""Exports the models that test how graphs are read, and records Python's answers for some.

Needs conda-forge's tensorflow-cpu=2.19.1, tf-keras and jax=0.9. Usage: python make_graph_models.py TESTDATA_DIR

In keras3, keras2 and idioms, a signature's name starts with what the rows pass must find.
"""

import json
import os
import pathlib
import shutil
import sys
from unittest import mock

os.environ["JAX_EXPORT_CALLING_CONVENTION_VERSION"] = "9"

import jax.numpy as jnp
import keras
import tensorflow as tf
import tf_keras
from jax.experimental import jax2tf
from jaxlib.mlir.dialects import stablehlo
from saving import concrete, floats, save, save_v1
from tensorflow.compiler.tf2xla.python import xla

v1 = tf.compat.v1
WORDS = ["red", "green", "blue", "sky", "sea"]


def ids(*inner):
    return tf.TensorSpec([None, *inner], tf.int64, "x")


TEXT = tf.TensorSpec([None], tf.string, "x")
EXAMPLES = tf.TensorSpec([None], tf.string, "examples")


def from_jax():
    return jax2tf.convert(lambda x: jnp.tanh(x) * 2, polymorphic_shapes=["b, 2"], with_gradient=False)


def save_layers(target: pathlib.Path, library) -> None:
    """Keras 2 and Keras 3 write the same layers with different ops."""
    library.utils.set_random_seed(16)
    layers = library.layers

    def attention(x):
        return layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 2)(x, x, use_causal_mask=True))

    def chain(*steps):
        def apply(x):
            for step in steps:
                x = step(x)
            return x

        return apply

    def vectorise(**options):
        return layers.TextVectorization(vocabulary=WORDS, **options)

    stacks = {
        "proven_dense": (floats(4), chain(layers.Normalization(mean=1.0, variance=2.0), layers.Dense(3, "gelu"), layers.BatchNormalization(), layers.Dropout(0.5), layers.PReLU(), layers.Dense(2, "softmax"))),
        "proven_dense_over_time": (floats(None, 4), chain(layers.Dense(3), layers.UnitNormalization(), layers.GlobalMaxPooling1D())),
        "proven_images": (floats(8, 8, 2), chain(layers.ZeroPadding2D(), layers.Conv2D(4, 3, strides=2), layers.BatchNormalization(), layers.GroupNormalization(2), layers.SeparableConv2D(2, 2), layers.UpSampling2D(), layers.Conv2DTranspose(2, 2), layers.AveragePooling2D(2), layers.Cropping2D(1), layers.Flatten(), layers.Dense(2))),
        "proven_images_of_any_size": (floats(None, None, 2), chain(layers.Resizing(6, 6), layers.Conv2D(2, 3, padding="same"), layers.GlobalAveragePooling2D())),
        "proven_dilated": (floats(8, 2), chain(layers.Conv1D(2, 2, dilation_rate=2, padding="causal"), layers.MaxPooling1D(2), layers.Reshape((-1,)))),
        "proven_lstm": (floats(None, 3), chain(layers.Bidirectional(layers.LSTM(2, return_sequences=True)), layers.GRU(2))),
        "proven_masked_lstm": (ids(None), chain(layers.Embedding(5, 3, mask_zero=True), layers.LSTM(2))),
        "proven_time_distributed": (floats(3, 4), chain(layers.TimeDistributed(layers.Dense(2)), layers.SimpleRNN(2), layers.RepeatVector(2))),
        "proven_attention": (floats(None, 4), attention),
        "proven_masked_attention": (ids(5), chain(layers.Embedding(5, 4, mask_zero=True), lambda x: layers.Attention()([x, x]), layers.GlobalAveragePooling1D())),
        "proven_lookup": (tf.TensorSpec([None, 1], tf.string, "x"), layers.StringLookup(vocabulary=WORDS, output_mode="one_hot")),
        "proven_categories": (ids(3), layers.CategoryEncoding(5, "multi_hot")),
        "proven_fixed_text": (TEXT, chain(vectorise(output_sequence_length=3), layers.Embedding(8, 2), layers.GlobalAveragePooling1D())),
        "mixed_padded_text": (TEXT, chain(vectorise(), layers.Embedding(8, 2), layers.GlobalAveragePooling1D())),
    }
    signatures, state = {}, []
    for name, (spec, stack) in stacks.items():
        given = library.Input(spec.shape[1:], dtype=spec.dtype.name)
        model = library.Model(given, stack(given))
        signatures[name] = concrete(lambda x, model=model: model(x, training=False), spec)
        # Keras 2 would save a traced copy of each layer, so only their state is kept.
        tables = [layer.lookup_table for layer in model._flatten_layers() if hasattr(layer, "lookup_table")]
        state += [*tables, *(getattr(variable, "_value", variable) for variable in model.variables)]
    save(target, signatures, state)


def save_idioms(target: pathlib.Path) -> None:
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(WORDS, tf.range(5.0)), -1.0)

    def parse(examples, feature):
        return tf.io.parse_example(examples, {"values": feature})["values"]

    def checked(x, condition):
        with tf.control_dependencies([tf.Assert(condition, ["refused"])]):
            return x + 1

    def top_three(x):
        return x >= tf.math.top_k(x, tf.minimum(3, tf.size(x))).values[-1]

    functions = {
        "proven_examples": (lambda e: parse(e, tf.io.FixedLenFeature([], tf.float32, 0.0)) * 2, EXAMPLES),
        "proven_ragged_examples": (lambda e: tf.reduce_sum(parse(e, tf.io.RaggedFeature(tf.float32)), 1), EXAMPLES),
        "proven_mean_of_words": (lambda x: tf.reduce_mean(tf.ragged.map_flat_values(table.lookup, tf.strings.split(x)), 1), TEXT),
        "proven_map": (lambda x: tf.map_fn(lambda row: tf.sort(row) - tf.reduce_mean(row), x), floats(3)),
        "proven_map_of_pairs": (lambda x: tf.map_fn(lambda pair: tf.cond(pair[0] > 0, lambda: pair[1], lambda: -pair[1]), (x[:, 0], x), fn_output_signature=tf.float32), floats(3)),
        "proven_assertion": (lambda x: checked(x, tf.reduce_max(x) < 100), floats(2)),
        "proven_tensordot": (lambda x: tf.tensordot(tf.transpose(x, [1, 0, 2]), tf.ones([4, 2]), 1)[-1], floats(None, 4)),
        "mixed_top_three": (top_three, floats()),
        "mixed_centred": (lambda x: x - tf.reduce_mean(x, 0), floats(2)),
        "mixed_divided_by_count": (lambda x: x / tf.cast(tf.shape(x)[0], tf.float32), floats(2)),
        "mixed_row_numbers": (lambda x: tf.range(tf.shape(x)[0]), floats(2)),
        "mixed_similarities": (lambda x: tf.reduce_max(x @ tf.transpose(x), 1), floats(2)),
        "mixed_padded_examples": (lambda e: tf.reduce_mean(tf.sparse.to_dense(parse(e, tf.io.VarLenFeature(tf.float32))), 1), EXAMPLES),
        "mixed_map_with_total": (lambda x: tf.map_fn(lambda row: row / tf.reduce_sum(x), x), floats(2)),
        "unknown_scan": (lambda x: tf.scan(tf.add, x), floats(2)),
        "unknown_op": (lambda x: tf.linalg.det(x), floats(2, 2)),
        "unknown_assertion": (lambda x: checked(x, tf.reduce_sum(x) > 0), floats(2)),
        "unknown_noise": (lambda x: x + tf.random.uniform(tf.shape(x)), floats(2)),
    }
    save(target, {name: concrete(*function) for name, function in functions.items()}, table)


def save_unrunnable(root: pathlib.Path) -> None:
    def cudnn(x):
        state = tf.zeros([1, 1, 2])
        return tf.raw_ops.CudnnRNN(input=x[:, None], input_h=state, input_c=state, params=tf.ones([48]))[0][:, 0]

    def rarely(inner):
        """Hides a function in a branch within a loop, which no made-up input reaches."""
        branch = lambda i, x: (i + 1, tf.cond(x[0, 0] > 99, lambda: tf.reshape(inner(x), tf.shape(x)), lambda: x))
        return lambda x: tf.while_loop(lambda i, x: i < 2, branch, (0, x))[1]

    def module(**options):
        return lambda x: xla.call_module([x], module=b"", Tout=[tf.float32], Sout=[[None, 2]], **options)[0]

    callback = lambda x: tf.numpy_function(abs, [x], tf.float32)
    broken = {
        "cudnn": rarely(cudnn),
        "callback": rarely(callback),
        "later_xla": module(version=10, platforms=["CPU"]),
        "tpu_xla": module(version=9, platforms=["TPU"]),
        "unreadable_xla": from_jax(),
    }
    for name, function in broken.items():
        save(root / name, {"serving_default": concrete(function, floats(2))})
    good, bad = concrete(lambda x: x * 2, floats(2)), concrete(callback, floats(2))
    save(root / "bad_extra_signature", {"serving_default": good, "explain": bad})
    save(root / "bad_default_signature", {"serving_default": bad, "doubled": good})

    def dropout():
        x = v1.placeholder(tf.float32, [None, 2])
        return {"serving_default": ({"x": x}, {"y": x * v1.placeholder(tf.float32, [], "keep")})}

    def with_training():
        x = v1.placeholder(tf.float32, [None, 2])
        y = x * 2
        with v1.colocate_with(cudnn(x)):
            y = tf.identity(y)
        v1.py_func(print, [y, v1.placeholder(tf.float32, [], "label")], [])
        return {"serving_default": ({"x": x}, {"y": y})}

    save_v1(root / "unfed", (["serve"], dropout))
    save_v1(root / "training_ops", (["serve"], with_training))


def save_ordinary(root: pathlib.Path) -> None:
    def tf1():
        x, key = v1.placeholder(tf.float32, [None, 2]), v1.placeholder(tf.string, [None])
        scale = v1.placeholder_with_default(3.0, [])
        weights = v1.placeholder_with_default(tf.ones_like(x), [None, 2])
        sparse = v1.sparse_placeholder(tf.int64, [None, None])
        ragged = v1.ragged.placeholder(tf.float32, 2, [])
        return {
            "serving_default": ({"x": x, "scale": scale, "weights": weights}, {"y": x * scale * weights}),
            "keyed": ({"x": x, "key": key}, {"y": x + 1, "key": key}),
            "sparse": ({"ids": sparse}, {"sum": tf.sparse.reduce_sum(sparse, 1), "next": sparse.with_values(sparse.values + 1)}),
            "scattered": ({"x": x}, {"y": tf.sparse.from_dense(x)}),
            "ragged": ({"x": ragged}, {"y": ragged * 2}),
        }

    def times(factor):
        def build():
            x = v1.placeholder(tf.float32, [None])
            return {"serving_default": ({"x": x}, {"y": x * factor})}

        return build

    save_v1(root / "tf1", (["serve"], tf1))
    save_v1(root / "only_train_tag", (["train"], times(2)))
    save_v1(root / "several_tags", (["train"], times(2)), (["serve", "gpu"], times(3)), (["serve"], times(4)))
    save_v1(root / "no_serve_tag", (["train"], times(2)), (["eval"], times(3)))

    @tf.function(input_signature=[floats(), tf.TensorSpec([], tf.float32, "shift")])
    def shifted(x, shift=tf.constant(10.0)):
        return {"y": x + shift}

    save(root / "tf2", {
        "serving_default": shifted,
        "labels": concrete(lambda: tf.constant(WORDS)),
        "words": concrete(tf.strings.split, TEXT),
        "running_sum": concrete(lambda x: {"total": tf.reduce_sum(x, 1), "sums": tf.cumsum(x, 1)}, floats(None)),
    })

    # A recent JAX writes a StableHLO that TensorFlow 2.18 cannot read, unless it is made to write an older one.
    with mock.patch.object(stablehlo, "get_version_from_compatibility_requirement", return_value="1.0.0"):
        function = concrete(from_jax(), floats(2))
    save(root / "jax", {"serving_default": function})
    (root / "jax" / "answer.json").write_text(json.dumps(function(tf.constant([[0.5, -1.0]]))["y"].numpy().tolist()) + "\n")


def main(root: pathlib.Path) -> None:
    shutil.rmtree(root, ignore_errors=True)
    save_layers(root / "keras3", keras)
    save_layers(root / "keras2", tf_keras)
    save_idioms(root / "idioms")
    save_unrunnable(root)
    save_ordinary(root)


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]) / "graphs")
