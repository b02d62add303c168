"""Records Python's gradient of each op at zeros, ties, borders, infinities and NaN.

Needs conda-forge's tensorflow-cpu=2.19.1. Usage: python make_gradient_edges.py TESTDATA_DIR

Each line of reference/gradient_edges.jsonl is one op with its attributes and inputs. `upstream` is the gradient that
arrives at its output, `first` has the gradient of each floating-point input, and `second` that of the sum of those.
A tensor is [type, shape, values], and null stands for a gradient that Python does not have.
"""

import inspect
import itertools
import json
import os
import pathlib
import sys

# Processors differ in whether oneDNN is used, and its kernels have ways of their own with NaN.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"

import numpy as np
import tensorflow as tf

INF, NAN = np.inf, np.nan
POINTS = [-INF, -800, -2, -1, 0, 1e-20, 0.5, 1, 6, 800, INF, NAN]
PAIRED = [-INF, -2, 0, 1, 2, INF, NAN]
UPSTREAM = [0, 1.5, INF]
LINES = []


def floats(values, *shape):
    array = np.float32(values)
    return tf.constant(array.reshape(shape) if shape else array)


def ints(values):
    return tf.constant(values, tf.int32)


def cycled(values, *shape):
    return tf.constant(np.resize(np.float32(values), shape))


def stored(tensor):
    if tensor is None:
        return None
    if isinstance(tensor, list):
        return {"list": [stored(part) for part in tensor]}
    array = tf.convert_to_tensor(tensor).numpy()
    return [array.dtype.name, list(array.shape), " ".join(f"{float(value):.7g}" for value in array.ravel())]


def case(op, *inputs, upstream=None, second=True, **attributes):
    run = getattr(tf.raw_ops, op)
    sources = [tensor for tensor in tf.nest.flatten(list(inputs)) if tensor.dtype.is_floating]
    with tf.GradientTape() as outer:
        outer.watch(sources)
        with tf.GradientTape() as inner:
            inner.watch(sources)
            y = tf.nest.flatten(run(**dict(zip(inspect.signature(run).parameters, inputs)), **attributes))[0]
        dy = cycled([1.5, 0, -2, 0, 1] if upstream is None else upstream, *y.shape)
        first = [None if gradient is None else tf.convert_to_tensor(gradient) for gradient in inner.gradient(y, sources, dy)]
    line = {"op": op, "attributes": attributes, "inputs": [stored(tensor) for tensor in inputs], "upstream": stored(dy)}
    line["first"] = [stored(gradient) for gradient in first]
    if second:
        line["second"] = [stored(gradient) for gradient in outer.gradient([part for part in first if part is not None], sources)]
    LINES.append(json.dumps(line, separators=(",", ":")))


def grid(op, *axes, **options):
    """Tries each combination of the inputs' values and the upstream gradient."""
    *inputs, upstream = zip(*itertools.product(*axes, UPSTREAM))
    case(op, *map(floats, inputs), upstream=upstream, second=False, **options)
    # Where a first gradient is not finite, it has no slope that a second one could agree on.
    *inputs, upstream = zip(*itertools.product(*[[-0.5, 0, 0.5] if op in SMOOTH_AT_ZERO else [1.25, 2] for _ in axes], [0, 1.5]))
    case(op, *map(floats, inputs), upstream=upstream, second=op != "Softsign", **options)


SMOOTH_AT_ZERO = """Identity Snapshot Neg Abs Square Exp Expm1 Log1p Sin Cos Tan Sinh Cosh Asin Acos Atan Asinh Atanh Erf Erfc Tanh
Sigmoid Softplus Softsign Elu Selu Relu Relu6 LeakyRelu Add AddV2 Sub Mul MulNoNan DivNoNan SquaredDifference Maximum Minimum
ClipByValue""".split()


def elementwise():
    binary = "Add AddV2 Sub Mul MulNoNan Div RealDiv DivNoNan Atan2 FloorMod SquaredDifference Maximum Minimum Pow Xlogy Xdivy".split()
    for op in [op for op in SMOOTH_AT_ZERO if op not in binary + ["ClipByValue", "Snapshot"]] + "Sqrt Rsqrt Reciprocal Log Acosh".split():
        # Kernels differ in what these make of NaN.
        grid(op, POINTS[:-1] if op in ["Relu", "Relu6", "Elu", "Selu"] else POINTS)
    for op in binary:
        grid(op, PAIRED, PAIRED)
    grid("ClipByValue", [-INF, -1, 0, 1, 2, INF, NAN], [-1, 1], [1, INF])
    odd = floats([0, INF, NAN, -1])
    for op in ["Select", "SelectV2"]:
        case(op, tf.constant([True, False, True, False]), odd, floats([1, 0, 0, INF]), upstream=[INF, 0, 1, NAN])
    case("AddN", [odd, floats([1, 2, 3, 4])])


def reductions():
    rows = [[0, 0, 0], [2, 0, 3], [2, 2, 1], [0, 5, 0], [INF, 2, 3], [INF, INF, 0], [-INF, -INF, -INF], [1e-30, 1e-30, 1e30]]
    for upstream in UPSTREAM:
        for op in "Sum Mean Max Min Prod EuclideanNorm".split():
            case(op, floats(rows[:-1] if op == "EuclideanNorm" else rows), ints([-1]), upstream=[upstream], second=False)
        for op in ["Cumsum", "Cumprod"]:
            case(op, floats(rows[:-1]), ints(1), upstream=[upstream], second=False, exclusive=upstream == 1.5)
        for op in "SegmentSum SegmentMean SegmentMax SegmentMin".split():
            case(op, floats(np.transpose(rows)), ints([0, 0, 2]), upstream=[upstream], second=False)
        for op in "UnsortedSegmentSum UnsortedSegmentMax UnsortedSegmentMin".split():
            case(op, floats(np.transpose(rows)), ints([2, -1, 2]), ints(4), upstream=[upstream], second=False)
        for op in "SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN".split():
            picks = floats(rows), ints([4, 1, 1]), ints([0, 2, 2])
            case(op, *picks, upstream=[upstream], second=False)
            case(op + "WithNumSegments", *picks, ints(4), upstream=[upstream], second=False)
        case("L2Loss", floats([0, INF, 2]), upstream=[upstream], second=False)
    for op in "Sum Mean Max Min Prod EuclideanNorm".split():
        case(op, tf.zeros([2, 0]), ints([1]), second=False)
        case(op, tf.zeros([0, 2]), ints([1]), second=False)
        case(op, floats(3), ints([]), second=False)
        case(op, cycled([1, 2, 2, 3, 1], 2, 3, 2), ints([2, 0]), upstream=[1.5, -2], keep_dims=True)
    case("TopKV2", floats([[1, 1, 1], [0, 2, 2], [-INF, INF, INF]]), ints(2), upstream=[INF, 0, 1])


def networks():
    logits = floats([[0, 0, 0], [-INF, 0, 1], [1000, -1000, 0], [2, 2, 1]])
    matrix = floats([[0, INF], [2, 0]])
    for upstream in UPSTREAM:
        options = {"upstream": [upstream, 0, upstream], "second": False}
        for op in ["Softmax", "LogSoftmax"]:
            case(op, logits, **options)
        case("SoftmaxCrossEntropyWithLogits", logits, floats([[0, 0, 0], [0, 1, 0], [0, 1, 0], [0.5, 0.5, 0]]), **options)
        case("SparseSoftmaxCrossEntropyWithLogits", logits, ints([0, 0, 1, 2]), **options)
        case("MatMul", matrix, floats([[1, 0], [0, 3]]), transpose_b=True, **options)
        for op in ["BatchMatMul", "BatchMatMulV2"]:
            case(op, matrix[None], floats([[[1, 0], [0, 3]]]), **options)
        case("Einsum", [matrix, floats([1, 0])], equation="ab,b->a", **options)
        case("BiasAdd", matrix, floats([0, 1]), **options)
    case("MatMul", tf.zeros([0, 2]), tf.ones([2, 3]))
    for op, training in itertools.product(["FusedBatchNorm", "FusedBatchNormV3"], [True, False]):
        # The first channel is constant, and so has no variance.
        statistics = [floats([]), floats([])] if training else [floats([1, 0]), floats([0, 2])]
        case(op, cycled([1, 0, 1, 2, 1, 5], 2, 1, 2, 2), floats([2, 0]), floats([0, 1]), *statistics, is_training=training, second=False)


def pictures():
    """The pictures have ties, and the windows reach over their borders."""
    picture, volume = cycled([1, 1, 0, 2, 2], 1, 3, 3, 2), cycled([1, 1, 0, 2, 2], 1, 3, 3, 3, 1)
    for op in ["Conv2D", "DepthwiseConv2dNative"]:
        case(op, picture, cycled([0, 1, -1], 2, 2, 2, 1), strides=[1, 2, 2, 1], padding="SAME")
    case("Conv3D", volume, cycled([0, 1, -1], 2, 2, 2, 1, 1), strides=[1, 2, 1, 2, 1], padding="SAME")
    for op in ["MaxPool", "AvgPool"]:
        case(op, picture, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="SAME", second=False)
        # With oneDNN, TensorFlow's own kernel breaks a tie in a volume in another way. So this one has none.
        case(op + "3D", floats(np.arange(27) * 7 % 27, *volume.shape), ksize=[1, 2, 2, 2, 1], strides=[1, 2, 2, 2, 1], padding="SAME", second=False)
    case("MaxPoolV2", picture, ints([1, 2, 2, 1]), ints([1, 1, 1, 1]), padding="SAME", second=False)
    for op, flag in itertools.product(["ResizeBilinear", "ResizeBicubic", "ResizeNearestNeighbor"], ["align_corners", "half_pixel_centers"]):
        case(op, picture, ints([4, 1]), second=False, **{flag: True})
    case("ScaleAndTranslate", picture, ints([4, 2]), floats([1.3, 0.7]), floats([0, 0]), second=False)


def moves():
    """An infinite gradient must reach only the element that it belongs to, and nothing may trip on an empty tensor."""
    for x in [floats([[0, INF, 1], [NAN, 0, 2]]), tf.zeros([2, 0])]:
        options = {"upstream": [INF, 0, 1.5, 2, -1], "second": False}
        width = x.shape[1]
        case("Reshape", x, ints([width, 2]), **options)
        case("ExpandDims", x, ints(-1), **options)
        case("Squeeze", x[None], **options)
        case("Transpose", x, ints([1, 0]), **options)
        case("ReverseV2", x, ints([-1]), **options)
        case("ReverseSequence", x, ints([0, width]), seq_dim=1, **options)
        case("Roll", x, ints(-4), ints(0), **options)
        case("MatrixBandPart", x, ints(0), ints(-1), **options)
        case("BroadcastTo", x, ints([2, 2, width]), **options)
        case("Fill", ints([2, width]), floats(0), **options)
        for repeats in [[2, 1], [0, 2]]:
            case("Tile", x, ints(repeats), **options)
        case("Pack", [x, x + 1], axis=-1, **options)
        case("Unpack", x, num=2, **options)
        case("ConcatV2", [x, tf.zeros([2, 0]), tf.ones([2, 1])], ints(-1), **options)
        case("Split", ints(0), x, num_split=2, **options)
        case("SplitV", x, ints([-1, 0]), ints(0), num_split=2, **options)
        case("Slice", x, ints([1, 0]), ints([-1, width]), **options)
        case("StridedSlice", x, ints([9, 9]), ints([-9, -9]), ints([-1, -2]), **options)
        case("Pad", x, ints([[0, 1], [1, 0]]), **options)
        case("PadV2", x, ints([[0, 1], [1, 0]]), floats(0), **options)
        for picks in [[1, 1, 0], []]:
            case("Gather", x, ints(picks), **options)
            case("GatherV2", x, ints(picks), ints(0), **options)
        case("GatherV2", x, ints([width - 1] * width), ints(-1), **options)
    x = floats([[0, INF], [NAN, 2]])
    twice = ints([[1], [1]])
    case("MirrorPad", x, ints([[2, 2], [0, 1]]), mode="SYMMETRIC", **options)
    case("GatherNd", x, twice, **options)
    case("ScatterNd", twice, x, ints([3, 2]), **options)
    for op in ["TensorScatterAdd", "TensorScatterUpdate"]:
        case(op, x, twice, x + 1, **options)
    case("SpaceToDepth", x[None, ..., None], block_size=2, **options)
    case("DepthToSpace", tf.reshape(x, [1, 1, 1, 4]), block_size=2, **options)
    case("SpaceToBatchND", x[None], ints([3]), ints([[1, 0]]), **options)
    case("BatchToSpaceND", x[..., None], ints([2]), ints([[1, 0]]), **options)


if __name__ == "__main__":
    for group in [elementwise, reductions, networks, pictures, moves]:
        group()
    (pathlib.Path(sys.argv[1]) / "reference" / "gradient_edges.jsonl").write_text("\n".join(LINES) + "\n")
