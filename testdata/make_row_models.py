"""Exports models whose rows are hard to judge. A signature's name starts with what the rows pass must find.

Needs conda-forge's tensorflow-cpu=2.19.1. Usage: python make_row_models.py TESTDATA_DIR
"""

import pathlib
import shutil
import sys

import keras
import tensorflow as tf
from keras import layers, ops
from saving import concrete, floats, save, save_v1

v1 = tf.compat.v1
WORDS = ["red", "green", "blue", "sky", "sea"]
TEXT = tf.TensorSpec([None], tf.string, "x")


def ids(*inner, name="x"):
    return tf.TensorSpec([None, *inner], tf.int64, name)


def save_layers(target: pathlib.Path) -> None:
    keras.utils.set_random_seed(26)
    stacks = {
        "proven_lstm_with_dropout": (floats(None, 3), layers.LSTM(2, dropout=0.2)),
        "proven_gru_with_dropout": (floats(None, 3), layers.GRU(2, dropout=0.2, recurrent_dropout=0.1)),
        "proven_argmax": (floats(4), lambda x: ops.argmax(x, -1)),
        "proven_argmin": (floats(2, 4), lambda x: ops.argmin(x, 1, keepdims=True)),
        "proven_take_along_axis": (floats(4), lambda x: ops.take_along_axis(x, ops.argsort(x), -1)),
        "proven_mel_spectrogram": (floats(64), layers.MelSpectrogram(16, 8, num_mel_bins=3)),
        "proven_mel_spectrogram_of_any_length": (floats(None), layers.MelSpectrogram(8, 4, num_mel_bins=2)),
        "proven_mel_power": (floats(64), layers.MelSpectrogram(16, 8, num_mel_bins=3, power_to_db=False)),
        "proven_crossing": (ids(2), lambda x: layers.HashedCrossing(7)((x[:, 0], x[:, 1]))),
        "proven_one_hot_crossing": (ids(2), lambda x: layers.HashedCrossing(7, "one_hot")((x[:, :1], x[:, 1:]))),
        "proven_ids_as_floats": (floats(3), lambda x: layers.Embedding(5, 2)(ops.abs(x) * 4)),
        "unknown_masked_text": (TEXT, lambda x: layers.GlobalAveragePooling1D()(layers.Embedding(8, 2, mask_zero=True)(layers.TextVectorization(vocabulary=WORDS)(x)))),
    }
    signatures, state = {}, []
    for name, (spec, stack) in stacks.items():
        given = keras.Input(spec.shape[1:], dtype=spec.dtype.name)
        model = keras.Model(given, stack(given))
        signatures[name] = concrete(lambda x, model=model: model(x, training=False), spec)
        tables = [layer.lookup_table for layer in model._flatten_layers() if hasattr(layer, "lookup_table")]
        state += [*tables, *(variable._value for variable in model.variables)]
    save(target, signatures, state)


def save_idioms(target: pathlib.Path) -> None:
    def after(check):
        def checked(x):
            with tf.control_dependencies([check(x)]):
                return tf.identity(x)

        return checked

    def score(words):
        return tf.reduce_sum(tf.ragged.map_flat_values(tf.strings.to_hash_bucket_fast, words, 63) + 1, 1)

    def bigrams(**options):
        return lambda x: score(tf.strings.ngrams(tf.strings.split(x), 2, **options))

    def carry(change):
        """Adds to each row a number that the rows before it have changed."""

        def run(x):
            def body(i, carried, results):
                return i + 1, change(carried), results.write(i, rows.read(i) + carried)

            count = tf.shape(x)[0]
            rows = tf.TensorArray(tf.float32, count).unstack(x)
            return tf.while_loop(lambda i, *_: i < count, body, (0, 1.0, tf.TensorArray(tf.float32, count)))[2].stack()

        return run

    def boxes(x):
        found = tf.image.combined_non_max_suppression(x[:, :, None, :4], x[:, :, 4:], 2, 3)
        return dict(zip(("boxes", "scores", "classes", "count"), found))

    def by_row_number(x):
        return tf.gather_nd(x, tf.stack([tf.range(tf.shape(x)[0]), tf.argmax(x, 1, tf.int32)], 1))

    def twin_towers(x):
        left, right = tf.split(tf.tanh(tf.concat([x, -x], 0)), 2)
        return left * right

    def refuse_if(condition):
        return tf.cond(condition, lambda: after(lambda _: tf.Assert(False, ["refused"]))(0.0), lambda: 0.0)

    switch = tf.Variable(False)
    functions = {
        "proven_bigrams": (bigrams(), TEXT),
        "proven_stft": (lambda x: tf.abs(tf.signal.stft(x, 8, 4)), floats(32)),
        "proven_stft_of_any_length": (lambda x: tf.abs(tf.signal.stft(x, 4, 2, pad_end=True)), floats(None)),
        "proven_mfcc": (lambda x: tf.signal.mfccs_from_log_mel_spectrograms(x), floats(2, 4)),
        "proven_vectorized_map": (lambda x: tf.vectorized_map(lambda row: tf.tanh(row[None] @ tf.constant([[1.0, 2], [-1, 0], [3, 1]]))[0] - tf.reduce_mean(row), x), floats(3)),
        "proven_vectorized_outer": (lambda x: tf.vectorized_map(lambda row: tf.reshape(tf.tensordot(row, row, 0), [-1]) * row[0], x), floats(3)),
        "proven_vectorized_sort": (lambda x: tf.vectorized_map(lambda row: tf.concat([tf.sort(row), tf.nn.softmax(row), [1.0]], 0), x), floats(3)),
        "proven_vectorized_gather": (lambda x: tf.vectorized_map(lambda row: tf.gather(row, tf.argmax(row)), x), floats(3)),
        "proven_vectorized_branch": (lambda x: tf.vectorized_map(lambda row: tf.cond(row[0] > 0.5, lambda: row[::-1], lambda: -row), x), floats(3)),
        "proven_vectorized_product": (lambda x: tf.vectorized_map(lambda row: tf.constant([[1.0, 2, 3], [4, -5, 6]]) @ row, x), floats(3, 2)),
        "proven_vectorized_gradient": (lambda x: tf.vectorized_map(lambda row: tf.gradients(tf.tanh(tf.sigmoid(row)), row)[0], x), floats(3)),
        "proven_gather_nd": (lambda x: tf.gather_nd(x, tf.argmax(x, 1)[:, :, None], batch_dims=1), floats(3, 2)),
        "proven_gather_nd_of_two": (lambda x: tf.gather_nd(x, tf.argmax(x, 2)[:, :, None], batch_dims=2), floats(None, 2)),
        "proven_by_row_number": (by_row_number, floats(3)),
        "proven_searchsorted": (lambda x: tf.searchsorted(tf.sort(x), x[:, :2] / 2), floats(4)),
        "proven_searchsorted_in_bounds": (lambda x: tf.searchsorted([-0.5, 0.0, 0.5], x, "right"), floats()),
        "proven_boxes": (boxes, floats(4, 6)),
        "proven_clipped_bytes": (lambda x: tf.cast(tf.round(tf.clip_by_value(x, 0, 1) * 255), tf.uint8), floats(3)),
        "proven_ragged_sum": (lambda x: (lambda words: tf.reduce_sum(tf.strings.length(words) + tf.strings.length(words + "s"), 1))(tf.strings.split(x)), TEXT),
        "proven_same_shapes": (after(lambda x: tf.debugging.assert_equal(tf.shape(x), tf.shape(x * 2))), floats(None)),
        "proven_all_small": (after(lambda x: tf.debugging.assert_less(x, 100.0)), floats(2)),
        "proven_unchanged_carry": (carry(lambda c: c), floats(2)),
        "proven_padded_bigrams": (bigrams(pad_values=("<s>", "</s>")), TEXT),
        "proven_overflowing_cast": (lambda x: tf.cast(x * 255, tf.uint8), floats()),
        "unknown_carry_through_branch": (carry(lambda c: tf.cond(switch, lambda: c, lambda: c + 1)), floats(2)),
        "unknown_carry_through_loop": (carry(lambda c: tf.while_loop(lambda i, c: i < 2, lambda i, c: (i + 1, c * 2), (0, c))[1]), floats(2)),
        "unknown_some_words": (after(lambda x: tf.debugging.assert_positive(tf.reduce_sum(tf.strings.split(x).row_lengths()))), TEXT),
        "unknown_two_rows": (after(lambda x: tf.debugging.assert_greater(tf.shape(x)[0], 1)), floats(2)),
        "unknown_exactly_two_rows": (lambda x: tf.raw_ops.EnsureShape(input=x, shape=[2, 2]), floats(2)),
        "unknown_finite_total": (after(lambda x: tf.debugging.check_numerics(1 / tf.reduce_sum(x), "total")), floats(2)),
        "unknown_refusing_branch": (after(lambda x: refuse_if(tf.reduce_sum(x) < 0)), floats(2)),
        "unknown_awaited_second_row": (after(lambda x: x[1]), floats(2)),
        "unknown_twin_towers": (twin_towers, floats(2)),
        "unknown_diagonal": (lambda x: tf.linalg.diag_part(x @ tf.transpose(x)), floats(2)),
        "unknown_shortcut": (lambda x: tf.cond(tf.reduce_any(x < 0), lambda: tf.abs(x), lambda: x), floats(2)),
        "unknown_count_as_float": (lambda x: tf.reshape(x, [tf.cast(tf.cast(tf.shape(x)[0], tf.float32), tf.int32), 2]), floats(2)),
        "mixed_reversed": (lambda x: tf.tanh(x[::-1]), floats(2)),
        "mixed_first_row": (lambda x: x - x[0], floats(2)),
        "mixed_centred_and_cut": (lambda x: tf.reshape(x - tf.reduce_mean(x, 0), tf.shape(x))[:, 0], floats(2)),
    }
    save(target, {name: concrete(*function) for name, function in functions.items()}, switch)


def save_state(target: pathlib.Path) -> None:
    """Only `unread` is never seen in an answer, though it is read to compute its own next value."""
    unread, shown, relayed, relay, checked = state = [tf.Variable(0.0) for _ in range(5)]

    def counting(variable):
        def count(x):
            variable.assign_add(1.0)
            return x * 2

        return concrete(count, floats(2))

    def pass_on(x):
        relay.assign(relayed)
        return x

    def limited(x):
        tf.debugging.assert_less(checked.assign_add(1.0), 1e6)
        return x

    def in_loop(x):
        def body(i):
            unread.assign(unread + 1)
            return (i + 1,)

        tf.while_loop(lambda i: i < 2, body, (0,))
        return x * 2

    save(target, {
        "proven_unread": counting(unread),
        "proven_unread_in_loop": concrete(in_loop, floats(2)),
        "unknown_shown_elsewhere": counting(shown),
        "unknown_relayed": counting(relayed),
        "unknown_relay": concrete(pass_on, floats(2)),
        "unknown_checked": concrete(limited, floats(2)),
        "proven_show": concrete(lambda x: x + shown + relay, floats(2)),
    }, state)


def save_columns(target: pathlib.Path) -> None:
    """An Estimator's graph: TF 1's feature columns over parsed Examples."""
    columns = tf.feature_column

    def build():
        v1.set_random_seed(26)
        number = columns.numeric_column("values", default_value=0.0)
        bucket = columns.bucketized_column(number, [0.3, 0.6])
        word = columns.categorical_column_with_vocabulary_list("words", WORDS)
        hashed = columns.categorical_column_with_hash_bucket("words", 7)
        identity = columns.categorical_column_with_identity("ids", 5)
        weighted = columns.weighted_categorical_column(identity, "weights")
        crossed = columns.crossed_column([bucket, word], 11)
        dense, linear = v1.feature_column.input_layer, v1.feature_column.linear_model
        models = {
            "proven_numbers": (dense, [number, bucket]),
            "proven_indicators": (dense, [columns.indicator_column(word), columns.indicator_column(identity)]),
            "proven_embeddings": (dense, [columns.embedding_column(hashed, 2), columns.embedding_column(identity, 2, "sqrtn")]),
            # The ids of one row could be paired with the weights of another.
            "unknown_weighted": (dense, [columns.embedding_column(weighted, 2)]),
            "proven_linear": (linear, [number, bucket, word, crossed]),
        }
        signatures = {}
        for name, (model, used) in models.items():
            examples = v1.placeholder(tf.string, [None])
            with v1.variable_scope(name):
                y = model(tf.io.parse_example(examples, columns.make_parse_example_spec(used)), used)
            signatures[name] = ({"examples": examples}, {"y": y})
        for name, column in {"proven_plain_ids": identity, "proven_plain_numbers": columns.crossed_column(["ids", columns.bucketized_column(columns.numeric_column("pair", 2), [2.0])], 5)}.items():
            x = v1.placeholder(tf.int64, [None, 2])
            with v1.variable_scope(name):
                y = dense({"ids": x, "pair": x}, [columns.embedding_column(column, 2, max_norm=1.0), columns.indicator_column(column)])
            signatures[name] = ({"x": x}, {"y": y})
        for variable in v1.global_variables():
            v1.get_default_session().run(variable.assign(tf.random.normal(variable.shape)))
        v1.add_to_collection("saved_model_main_op", v1.tables_initializer())
        return signatures

    save_v1(target, (["serve"], build))


def save_masked(target: pathlib.Path) -> None:
    """Padding is harmless to these, for the rows that they accept."""
    total = lambda x, mask: tf.reduce_sum(x * mask, 1)
    save(target, {
        "masked_sum": concrete(total, ids(None), ids(None, name="mask")),
        "two_sums": concrete(lambda x, mask: tf.reduce_sum(x, 1) - tf.reduce_sum(mask, 1), ids(None), ids(None, name="mask")),
        "third": concrete(lambda x: x[:, 2], ids(None)),
    })


def main(root: pathlib.Path) -> None:
    shutil.rmtree(root, ignore_errors=True)
    for name, make in {"layers": save_layers, "idioms": save_idioms, "state": save_state, "masked": save_masked, "columns": save_columns}.items():
        make(root / name)


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]) / "rows")
