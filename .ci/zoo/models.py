"""The models of the zoo. Most hold a convolution or a product, because only such a graph is rewritten."""

import dataclasses
import functools
import os
from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from awkward import Input


@dataclasses.dataclass(frozen=True)
class Model:
    inputs: dict[str, Input]
    body: Callable
    independent_rows: bool
    """Whether the server must batch the model. If not, it must not."""


MODELS: dict[str, Model] = {}

# A layer draws the seed of its weights when it is made, which is here. ZOO_SEED gives the zoo other weights.
keras.utils.set_random_seed(int(os.environ.get("ZOO_SEED", 0)))

ROW, SERIES, FRAMES = Input((None, 16)), Input((None, None, 8)), Input((None, 10, 8))
PICTURE, ANY_PICTURE, ANY_MAP = Input((None, 12, 12, 3)), Input((None, None, None, 3)), Input((None, None, None, 16))
VOLUME, TOKENS, ID, TEXT = Input((None, None, 6, 6, 2)), Input((None, None), "int32"), Input((None, 1), "int64"), Input((None,), "string")
WORDS = ["a", "good", "bad", "film", "not", "café"]


def graph(name: str, body: Callable, independent_rows: bool = True, **inputs: Input) -> None:
    assert name not in MODELS, name
    MODELS[name] = Model(inputs, body, independent_rows)


def through(x, *steps):
    return through(steps[0](x), *steps[1:]) if steps else x


def stack(name: str, x: Input, *steps: Callable, independent_rows: bool = True) -> None:
    graph(name, lambda value: through(value, *steps), independent_rows, x=x)


def each(*steps: Callable) -> Callable:
    """Gives one value to all the steps, which makes an output of each."""
    return lambda x: [step(x) for step in steps]


def plain(function: Callable, *shape: int | None, dtype: str = "float32") -> layers.Layer:
    """A layer of TensorFlow's own ops, whose result has the given shape."""

    class Plain(layers.Layer):
        def call(self, *inputs):
            return function(*inputs)

        def compute_output_spec(self, *inputs):
            return keras.KerasTensor(shape, dtype)

    return Plain(autocast=False)


def shifted(x):
    return x * 0.5 + 1


# Dense layers and activations
stack("dense", ROW, layers.Dense(64, "relu"), layers.Dropout(0.3), layers.Dense(32, "relu", use_bias=False), layers.Dense(5, "softmax"))
stack("dense_wide", Input((None, 300)), layers.Dense(256, "relu"), layers.Dense(1, "sigmoid"))
stack("dense_over_time", SERIES, layers.Dense(16, "gelu"), layers.Dense(3))
stack("dense_scaled", ROW, shifted, layers.Dense(8), shifted, layers.ReLU(), layers.Dense(2))
stack("einsum_dense", SERIES, layers.EinsumDense("abc,cde->abde", (None, 2, 4), "relu", "de"), layers.EinsumDense("abde,def->abf", (None, 3)))
stack("time_distributed", Input((None, 3, 6, 6, 2)), layers.TimeDistributed(layers.Conv2D(4, 3, activation="relu")), layers.Flatten(), layers.Dense(2))
for activation in ["relu", "relu6", "elu", "silu", "hard_silu", "gelu", "leaky_relu", "tanh"]:
    stack(f"activation_{activation}", ANY_PICTURE, layers.Conv2D(16, 3, activation=activation), layers.GlobalAveragePooling2D(), layers.Dense(8, activation))
stack("activations_smooth", ROW, layers.Dense(8), each(*map(layers.Activation, ["selu", "celu", "mish", "softplus", "softsign", "sigmoid", "log_sigmoid", "exponential"])))
stack("activations_with_settings", ROW, layers.Dense(8), each(layers.PReLU(), layers.ELU(0.5), layers.LeakyReLU(0.1), layers.ReLU(2.0, 0.1), layers.Activation("hard_sigmoid"),
                                                              layers.Activation("hard_tanh"), lambda x: ops.gelu(x, approximate=True)))
stack("activations_across_a_row", FRAMES, layers.Dense(6), each(layers.Softmax(1), layers.Activation("log_softmax"), layers.Activation("glu")))
stack("noise_at_rest", FRAMES, layers.GaussianNoise(1), layers.Dense(8), layers.SpatialDropout1D(0.5), layers.GaussianDropout(0.5), layers.AlphaDropout(0.5), layers.Dense(2))

# Convolutions
stack("conv1d", SERIES, layers.Conv1D(16, 5, activation="relu"), layers.GlobalMaxPooling1D(), layers.Dense(2))
stack("conv1d_causal", SERIES, layers.Conv1D(8, 2, padding="causal", activation="relu"), layers.Conv1D(8, 3, padding="causal", dilation_rate=2))
stack("conv1d_strided", SERIES, layers.Conv1D(8, 3, 2, "same", activation="elu"), layers.Conv1D(4, 1))
stack("conv1d_depthwise", SERIES, layers.DepthwiseConv1D(3, depth_multiplier=2, activation="relu"))
stack("conv1d_separable", SERIES, layers.SeparableConv1D(6, 3, activation="relu"), layers.GlobalAveragePooling1D())
stack("conv1d_grouped", FRAMES, layers.Conv1D(8, 3, groups=4, activation="relu"))
stack("conv1d_transposed", SERIES, layers.Conv1DTranspose(4, 3, 2, activation="relu"), layers.Conv1D(2, 2))
stack("conv2d", ANY_MAP, layers.Conv2D(32, 3, activation="relu"))
stack("conv2d_classifier", PICTURE, layers.Conv2D(16, 3, activation="relu"), layers.MaxPooling2D(), layers.Conv2D(32, 3, activation="relu"), layers.Flatten(), layers.Dense(4, "softmax"))
stack("conv2d_strided", ANY_PICTURE, layers.Conv2D(8, (5, 3), (2, 1), "same", activation="relu"), layers.Conv2D(8, 2, 2))
stack("conv2d_pointwise", ANY_MAP, layers.Conv2D(24, 1, use_bias=False), layers.Conv2D(8, 1, 2, activation="relu"))
stack("conv2d_dilated", ANY_PICTURE, layers.Conv2D(8, 3, dilation_rate=2, activation="relu"), layers.Conv2D(4, 3, padding="same", dilation_rate=(3, 1)))
stack("conv2d_depthwise", ANY_MAP, layers.DepthwiseConv2D(3, 2, depth_multiplier=2), layers.BatchNormalization(), layers.ReLU(6.0))
stack("conv2d_depthwise_dilated", PICTURE, layers.DepthwiseConv2D(3, padding="same", dilation_rate=2, activation="relu"), layers.Conv2D(4, 1))
stack("conv2d_separable", ANY_PICTURE, layers.SeparableConv2D(8, 3, depth_multiplier=2), layers.BatchNormalization(), layers.Activation("silu"))
stack("conv2d_grouped", Input((None, 6, 6, 8)), layers.Conv2D(8, 3, groups=2), layers.BatchNormalization(), layers.ReLU(), layers.Conv2D(4, 1))
stack("conv2d_transposed", ANY_PICTURE, layers.Conv2D(8, 3, 2, "same"), layers.Conv2DTranspose(4, 3, 2, "same"), layers.BatchNormalization(), layers.ReLU())
stack("conv3d", VOLUME, layers.Conv3D(4, 3), layers.BatchNormalization(), layers.ReLU(), layers.GlobalAveragePooling3D(), layers.Dense(2))
stack("conv3d_transposed", VOLUME, layers.Conv3DTranspose(2, 2, 2, activation="relu"))


def residual_block(x):
    x = layers.Conv2D(16, 3, padding="same", activation="relu")(x)
    return layers.ReLU()(x + through(x, layers.Conv2D(16, 3, padding="same", use_bias=False), layers.BatchNormalization()))


def squeeze_and_excite(x):
    x = through(x, layers.Conv2D(16, 1), layers.BatchNormalization(), layers.Activation("hard_silu"))
    return x * through(x, layers.GlobalAveragePooling2D(keepdims=True), layers.Conv2D(4, 1, activation="relu"), layers.Conv2D(16, 1, activation="hard_sigmoid"))


def u_net(x):
    skip = layers.Conv2D(8, 3, padding="same", activation="relu")(x)
    deep = through(skip, layers.MaxPooling2D(), layers.Conv2D(8, 3, padding="same", activation="relu"), layers.UpSampling2D())
    return layers.Conv2D(1, 1, activation="sigmoid")(layers.Concatenate()([skip, deep]))


for block in [residual_block, squeeze_and_excite, u_net]:
    stack(block.__name__, Input((None, None, 6, 3)), block)

# Pooling, padding, cropping and resizing
stack("pooling1d", SERIES, layers.Conv1D(8, 1), each(layers.MaxPooling1D(3, 1), layers.AveragePooling1D(3, 2, "same")))
stack("pooling2d", ANY_PICTURE, layers.Conv2D(8, 1), each(layers.MaxPooling2D(3, 2, "same"), layers.AveragePooling2D(2), layers.GlobalMaxPooling2D()))
stack("pooling3d", Input((None, 4, 6, 6, 2)), layers.Conv3D(4, 1), each(layers.MaxPooling3D(), layers.AveragePooling3D(3, 1, "same"), layers.GlobalMaxPooling3D()))
stack("borders1d", SERIES, layers.ZeroPadding1D((2, 0)), layers.Conv1D(4, 3), layers.UpSampling1D(2), layers.Cropping1D((1, 2)))
stack("borders2d", ANY_PICTURE, layers.ZeroPadding2D(((0, 1), (2, 1))), layers.Conv2D(8, 3, 2, activation="relu"), layers.Cropping2D(((1, 0), (0, 1))))
stack("borders3d", Input((None, 3, 4, 4, 2)), layers.ZeroPadding3D(1), layers.Conv3D(2, 3), layers.UpSampling3D(), layers.Cropping3D(1))
stack("padding_before_depthwise", ANY_MAP, layers.ZeroPadding2D(1), layers.DepthwiseConv2D(3, 2), layers.BatchNormalization(), layers.ReLU(6.0))
stack("padding_after_scaling", PICTURE, layers.Rescaling(2, -1), layers.ZeroPadding2D(1), layers.Conv2D(8, 3), layers.ZeroPadding2D(1), layers.BatchNormalization())
stack("padding_by_reflection", ANY_PICTURE, lambda x: ops.pad(x, [(0, 0), (2, 2), (1, 1), (0, 0)], "reflect"), layers.Conv2D(4, 3))
stack("resizing", ANY_PICTURE, each(*(layers.Resizing(6, 9, way) for way in ["bilinear", "nearest", "bicubic", "lanczos3"])), layers.Concatenate(), layers.Conv2D(4, 3))
stack("crop_and_enlarge", PICTURE, layers.CenterCrop(8, 6), layers.Conv2D(4, 3), layers.UpSampling2D(2, interpolation="bilinear"))
stack("reshaping", ROW, layers.Dense(12), layers.RepeatVector(3), layers.Permute((2, 1)), layers.Reshape((-1, 6)), layers.Dense(2), layers.Flatten())

# Normalisations
stack("batch_norm", ROW, layers.BatchNormalization(), layers.Dense(16), layers.BatchNormalization(), layers.ReLU(), layers.BatchNormalization(center=False, scale=False), layers.Dense(2))
stack("batch_norm_of_another_axis", Input((None, 8, 8)), layers.Conv1D(8, 3, padding="same"), layers.BatchNormalization(axis=1))
stack("layer_norm", SERIES, layers.Dense(16), layers.LayerNormalization(), layers.Dense(4))
stack("layer_norm_first", ROW, layers.LayerNormalization(epsilon=1e-12), layers.Dense(4))
stack("layer_norm_variants", FRAMES, layers.Dense(8), each(layers.LayerNormalization([1, 2]), layers.LayerNormalization(1, center=False), layers.RMSNormalization()))
stack("group_norm", PICTURE, layers.Conv2D(8, 3), each(layers.GroupNormalization(2), layers.GroupNormalization(-1)))
stack("unit_norm", ROW, layers.Dense(8, use_bias=False), layers.UnitNormalization())
stack("standardised_by_its_own_spread", PICTURE, lambda x: (x - ops.mean(x, (1, 2, 3), True)) / ops.max(ops.abs(x), (1, 2, 3), True), layers.Conv2D(8, 3, activation="relu"), layers.GlobalMaxPooling2D())
stack("logarithm_first", ROW, lambda x: ops.log(x + 1.5), layers.Dense(32, "relu"), layers.Dense(3, "softmax"))


# Attention and embeddings
def transformer(tokens):
    x = layers.Embedding(20, 16, mask_zero=True)(tokens)
    x = layers.LayerNormalization()(layers.Add()([x, layers.MultiHeadAttention(2, 8, dropout=0.1)(x, x)]))
    x = layers.LayerNormalization()(layers.Add()([x, through(x, layers.Dense(32, "gelu"), layers.Dense(16))]))
    return through(x, layers.GlobalAveragePooling1D(), layers.Dense(3))


stack("transformer", TOKENS, transformer)
stack("attention_causal", SERIES, lambda x: layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True, return_attention_scores=True))
stack("attention_grouped", SERIES, lambda x: layers.GroupQueryAttention(4, 4, 2)(x, x))
graph("attention_across", lambda query, memory: layers.MultiHeadAttention(2, 4, 6)(query, memory), query=FRAMES, memory=SERIES)
graph("attention_classic", lambda query, memory: each(layers.Attention(use_scale=True), layers.AdditiveAttention())([layers.Dense(8)(query), memory]), query=FRAMES, memory=SERIES)
stack("embedding_mean", TOKENS, layers.Embedding(20, 8), layers.GlobalAveragePooling1D(), layers.Dense(2))
stack("embedding_convolved", TOKENS, layers.Embedding(20, 16), layers.Conv1D(16, 3, activation="relu"), layers.GlobalMaxPooling1D(), layers.Dense(1, "sigmoid"))
graph("two_towers", lambda user, item: layers.Dot(1, normalize=True)([through(x, layers.Embedding(20, 8), layers.Flatten(), layers.Dense(8)) for x in (user, item)]), user=ID, item=ID)

# Recurrent layers
stack("simple_rnn", SERIES, layers.SimpleRNN(6, return_sequences=True, go_backwards=True), layers.Dense(2))
stack("lstm_with_states", SERIES, layers.Dense(8), layers.LSTM(6, return_sequences=True, return_state=True))
stack("lstm_with_dropout", SERIES, layers.LSTM(6, dropout=0.3, recurrent_dropout=0.2), layers.Dense(2))
stack("lstm_masked_both_ways", TOKENS, layers.Embedding(20, 8, mask_zero=True), layers.Bidirectional(layers.LSTM(4)), layers.Dense(2))
stack("gru_with_dropout", SERIES, layers.GRU(6, dropout=0.3), layers.Dense(2))
stack("gru_masked", SERIES, layers.Masking(), layers.GRU(6, return_sequences=True, reset_after=False), layers.Dense(2))
stack("gru_unrolled", Input((None, 3, 8)), layers.GRU(4, unroll=True))
graph("gru_from_a_state", lambda x, state: layers.GRU(6)(x, initial_state=layers.Dense(6, "tanh")(state)), x=SERIES, state=ROW)
stack("stacked_cells", FRAMES, layers.RNN([layers.LSTMCell(4), layers.SimpleRNNCell(3)]))
stack("conv_lstm", Input((None, None, 5, 5, 2)), layers.ConvLSTM2D(3, 3), layers.Flatten(), layers.Dense(2))

# Preprocessing
stack("normalization", ROW, layers.Normalization(mean=np.linspace(-2, 30, 16), variance=np.linspace(0.01, 9, 16)), layers.Dense(8, "relu"))
stack("discretization", ROW, layers.Discretization([-1, 0, 0.5, 100]), layers.Embedding(5, 2), layers.Flatten(), layers.Dense(2))
stack("category_encoding", Input((None, 4), "int32"), each(*(layers.CategoryEncoding(20, mode) for mode in ["multi_hot", "count"])), layers.Concatenate(), layers.Dense(2))
stack("integer_lookup", ID, layers.IntegerLookup(vocabulary=[3, 5, 19], num_oov_indices=2, output_mode="one_hot"), lambda x: ops.cast(x, "float32"), layers.Dense(2))
stack("string_lookup", TEXT, layers.StringLookup(vocabulary=WORDS), layers.Embedding(7, 4), layers.Dense(2))
stack("string_lookup_strict", Input((None,), "string", texts=(*WORDS, "unheard")), layers.StringLookup(vocabulary=WORDS, num_oov_indices=0), layers.Embedding(6, 4), layers.Dense(2))
stack("label_by_name", ROW, layers.Dense(6), lambda x: ops.argmax(x, -1) + 1, layers.StringLookup(vocabulary=WORDS, invert=True))
stack("hashing", TEXT, layers.Hashing(16, salt=7), layers.Embedding(16, 4), layers.Dense(2))
graph("hashed_crossing", lambda a, b: through((a, b), layers.HashedCrossing(16), layers.Embedding(16, 4), layers.Dense(2)), a=ID, b=Input((None, 1), "string"))
stack("text_of_fixed_length", TEXT, layers.TextVectorization(vocabulary=WORDS, output_sequence_length=6), layers.Embedding(8, 8), layers.Conv1D(4, 3), layers.GlobalMaxPooling1D())
stack("text_as_tf_idf", TEXT, layers.TextVectorization(vocabulary=[*WORDS, "good film"], ngrams=2, output_mode="tf_idf", idf_weights=np.linspace(1, 2, 7)), layers.Dense(2))
# Keras exports these layers switched on, unless they are told otherwise.
AUGMENTATIONS = layers.RandomFlip(), layers.RandomRotation(0.2), layers.RandomZoom(0.2), layers.RandomContrast(0.2)
stack("augmentation_at_rest", PICTURE, *(functools.partial(layer, training=False) for layer in AUGMENTATIONS), layers.Conv2D(4, 3))
stack("mel_spectrogram", Input((None, 128)), layers.MelSpectrogram(32, 16, num_mel_bins=6), layers.Conv1D(4, 3), layers.Flatten())

# Merging
MERGERS = [layers.Add, layers.Subtract, layers.Multiply, layers.Average, layers.Maximum, layers.Minimum, layers.Concatenate]
graph("merging", lambda a, b: each(*(merger() for merger in MERGERS))([layers.Dense(8, "relu")(a), layers.Dense(8)(b)]), a=ROW, b=ROW)
graph("shared_layer", lambda a, b: layers.Subtract()(list(map(layers.Dense(8, "relu"), (a, b)))), a=ROW, b=ROW)
stack("inner_value_as_output", PICTURE, layers.Conv2D(8, 3), each(layers.Identity(), layers.ReLU(), layers.BatchNormalization()))
stack("best_three", ROW, layers.Dense(9), lambda x: ops.top_k(x, 3))

# Inputs of other types and shapes
PNGS = tuple(tf.io.encode_png(np.random.default_rng(size).integers(0, 256, (size, 9, 3), np.uint8)).numpy() for size in range(1, 9))
EXAMPLES = tuple(tf.train.Example(features={"feature": {"x": {"float_list": {"value": values}}}}).SerializeToString()
                 for values in ([1, 2, 3], [0, 0, 0], [-4, 0.5, 9], [1, np.nan, 3], [np.inf, 0, 0], [0.1, 0.2, -7], [1, 2]))


def decoded(files):
    return tf.map_fn(lambda file: tf.image.resize(tf.io.decode_png(file, 3), (6, 6)), files, fn_output_signature=tf.float32)


stack("bytes", Input((None, None, None, 3), "uint8"), layers.Rescaling(1 / 127.5, -1), layers.Conv2D(8, 3, activation="relu"), layers.GlobalAveragePooling2D())
stack("float64_narrowed", Input((None, 8, 8, 3), "float64"), layers.Conv2D(16, 3, activation="relu"), layers.GlobalMaxPooling2D(), layers.Dense(3, "softmax"))
stack("float64_throughout", Input((None, 16), "float64"), layers.Dense(8, "relu", dtype="float64"), layers.Dense(2, dtype="float64"))
stack("png_files", Input((None,), "string", texts=(*PNGS, b"no picture")), plain(decoded, None, 6, 6, 3), layers.Rescaling(1 / 255), layers.Conv2D(4, 3, activation="relu"))
stack("examples", Input((None,), "string", texts=EXAMPLES), plain(lambda records: tf.io.parse_example(records, {"x": tf.io.FixedLenFeature([3], tf.float32)})["x"], None, 3),
      layers.Dense(32, "relu"), layers.Dense(2, "softmax"))
stack("checked_numerics", ROW, layers.Dense(32, "relu"), layers.Dense(2), plain(lambda x: tf.debugging.check_numerics(x, "scores"), None, 2))
graph("boolean_mask", lambda x, keep: layers.GlobalAveragePooling1D()(layers.Dense(4)(x), mask=keep), x=SERIES, keep=Input((None, None), "bool"))
graph("one_number_for_each_row", lambda amount, code: layers.Dense(2)(ops.concatenate([amount[:, None], ops.one_hot(code, 20)], 1)), amount=Input((None,)), code=Input((None,), "int32"))
graph("scalar_temperature", lambda x, heat: plain(lambda scores, by: tf.nn.softmax(scores * by), None, 4)(layers.Dense(4)(x), heat), x=ROW, heat=Input(()))
stack("exactly_one_row", Input((1, 8, 8, 3)), layers.Conv2D(8, 3, activation="relu"), layers.Flatten(), layers.Dense(2), independent_rows=False)

# Rows that really affect each other
stack("centred_on_the_batch", ROW, layers.Dense(4), lambda x: x - ops.mean(x, 0, keepdims=True), independent_rows=False)
stack("softmax_over_rows", ROW, layers.Dense(4), layers.Softmax(0), independent_rows=False)
stack("text_padded_to_the_longest", TEXT, layers.TextVectorization(vocabulary=WORDS), layers.Embedding(8, 4), layers.GlobalAveragePooling1D(), layers.Dense(2), independent_rows=False)
