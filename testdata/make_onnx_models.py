"""Writes small ONNX files in the forms that exporters give them, and ONNX Runtime's answers in Python.

Needs conda-forge's onnx=1.20 and onnxruntime=1.24. Usage: python make_onnx_models.py TESTDATA_DIR
"""

import json
import pathlib
import shutil
import sys

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

RANDOM = np.random.default_rng(1)

# Each of these takes x of the shape [rows, 4, 6] and gives y. A name such as w6x3 is a random weight of that shape.
ROWS = {
    "dense": "f = Flatten(x) g = Gemm<transB=1>(f, w3x24, w3) y = Softmax(g)",
    "convolution": """c = Conv<pads=[1, 1]>(x, w5x4x3) r = Relu(c) p = MaxPool<kernel_shape=[2], strides=[2]>(r)
        to = Constant<value_ints=[-1, 15]>() y = Reshape(p, to)""",
    "attention": """s = Shape(x) zero = Constant<value_ints=[0]>() rows = Gather(s, zero)
        rest = Constant<value_ints=[4, 2, 3]>() to = Concat<axis=0>(rows, rest) n = LayerNormalization(x, w6)
        q = MatMul(n, w6x6) split = Reshape(q, to) heads = Transpose<perm=[0, 2, 1, 3]>(split)
        keys = Transpose<perm=[0, 2, 3, 1]>(split) scores = MatMul(heads, keys) p = Softmax(scores)
        mixed = MatMul(p, heads) back = Transpose<perm=[0, 2, 1, 3]>(mixed) y = Reshape(back, s)""",
    "lstm": """t = Transpose<perm=[1, 0, 2]>(x) all, last = LSTM<hidden_size=2>(t, w1x8x6, w1x8x2)
        zero = Constant<value_ints=[0]>() y = Squeeze(last, zero)""",
    "merged_steps": """s = Shape(x) to = Constant<value_ints=[-1, 6]>() f = Reshape(x, to) g = MatMul(f, w6x6)
        y = Reshape(g, s)""",
    "embedding": "ids = ArgMax<axis=2, keepdims=0>(x) e = Gather(w6x3, ids) y = Einsum<equation=\"bse,ek->bk\">(e, w3x2)",
    "pieces": """one = Constant<value_ints=[1]>() three = Constant<value_ints=[3]>() s = Slice(x, one, three, one)
        a, b = Split<axis=2, num_outputs=2>(s) c = Concat<axis=1>(b, a) pads = Constant<value_ints=[0, 1, 0, 0, 0, 1]>()
        p = Pad(c, pads) y, places = TopK(p, three)""",
    "resized": "scales = Constant<value_floats=[1.0, 1.0, 2.0]>() y = Resize(x, , scales)",
    "centred": "zero = Constant<value_ints=[0]>() mean = ReduceMean(x, zero) y = Sub(x, mean)",
    "softmax_of_rows": "y = Softmax<axis=0>(x)",
    "running_total": "zero = Constant<value_int=0>() y = CumSum(x, zero)",
    "quantised": "q, scale, zero = DynamicQuantizeLinear(x) y = DequantizeLinear(q, scale, zero)",
    "scaled_by_count": "n = Size(x) f = Cast<to=1>(n) y = Div(x, f)",
    "scrambled": "s = Shape(x) t = Transpose<perm=[1, 0, 2]>(x) y = Reshape(t, s)",
    "reversed": """last = Constant<value_ints=[-1]>() first = Constant<value_ints=[-9999]>()
        zero = Constant<value_ints=[0]>() y = Slice(x, last, first, zero, last)""",
    "unknown_op": "y = MeanVarianceNormalization<axes=[2]>(x)",
}

OTHERS = {
    # It has the signature of the SavedModel two_in_two_out, in another order, and adds 100 to the sum.
    "two_in_two_out": """(int32[n] b, float[n, 2] a) => (float[n] sum, int32[n] doubled) {
        one = Constant<value_ints=[1]>() total = ReduceSum<keepdims=0>(a, one) f = Cast<to=1>(b)
        more = Constant<value_float=100.0>() sum = Sum(total, f, more) doubled = Add(b, b) }""",
    "divide": "(int32[n] a, int32[n] b) => (int32[n] y) { y = Div(a, b) }",
    "remainder": "(int64[n] a, int64[n] b) => (int64[n] y) { y = Mod(a, b) }",
    "divide_in_branch": """(int32[n] a, int32[n] b) => (int32[n] y) { size = Size(a) any = Cast<to=9>(size)
        y = If(any) <then_branch = yes () => (int32[n] q) { q = Div(a, b) },
            else_branch = no () => (int32[n] same) { same = Identity(a) }> }""",
    "divide_in_loop": """(int64[n] a, int64[n] b) => (int64[n] y) { once = Constant<value_int=1>()
        y = Loop(once, , a) <body = round (int64 i, bool go, int64[n] v) => (bool on, int64[n] q) {
            on = Identity(go) q = Div(v, b) }> }""",
    "divide_in_function": """(int32[n] a, int32[n] b) => (int32[n] y) { y = local.Outer(a, b) }
        <domain: "local", opset_import: ["local": 1]> Outer (p, q) => (r) { r = local.Inner(p, q) }
        <domain: "local", opset_import: ["": 18]> Inner (p, q) => (r) { r = Div(p, q) }""",
    "divide_constants": """(int64[n] a) => (int64[n] y) { one = Constant<value_int=1>() zero = Constant<value_int=0>()
        q = Div(one, zero) y = Add(a, q) }""",
    "count_to": """(int64 n) => (int64 y) { zero = Constant<value_int=0>()
        y = Loop(n, , zero) <body = round (int64 i, bool go, int64 v) => (bool on, int64 next) {
            on = Identity(go) one = Constant<value_int=1>() next = Add(v, one) }> }""",
    "weights_in_branch": """(float[n, 40] x) => (float[n, 30] y) { size = Size(x) any = Cast<to=9>(size)
        y = If(any) <then_branch = yes () => (float[n, 30] a) { a = MatMul(x, w40x30) },
            else_branch = no () => (float[n, 30] b) { m = Neg(x) b = MatMul(m, w40x30) }> }""",
    "fill": "(int64[2] shape) => (float[h, w] y) { y = ConstantOfShape(shape) }",
    "resize_to": "(float[n, w] x, int64[2] sizes) => (float[a, b] y) { y = Resize(x, , , sizes) }",
    "lookup": "(int64[n] id) => (float[n, 3] y) { y = Gather(w6x3, id) }",
    "words": """(string[n] word) => (int64[n] id, string[n] same) { same = Identity(word)
        id = ai.onnx.ml.LabelEncoder<keys_strings=["cat", "é😀"], values_int64s=[1, 2]>(word) }""",
    "types": """(double[n] a, float16[n] b, int8[n] c, uint8[n] d, uint32[n] e, uint64[n] f, bool[n] g)
        => (double[n] A, float16[n] B, int8[n] C, uint8[n] D, uint32[n] E, uint64[n] F, bool[n] G) {
        A = Identity(a) B = Identity(b) C = Identity(c) D = Identity(d) E = Identity(e) F = Identity(f) G = Identity(g) }""",
    "classifier": """(float[n, 2] x) => (int64[n] label, seq(map(int64, float)) probability) {
        label, scores = ai.onnx.ml.LinearClassifier<classlabels_ints=[3, 7], coefficients=[1.0, 0.0, 0.0, 1.0],
            intercepts=[0.0, 0.0]>(x)
        probability = ai.onnx.ml.ZipMap<classlabels_int64s=[3, 7]>(scores) }""",
    "stale_output": "(float[n, 2] x) => (float[1, 2] y) { y = Neg(x) }",
    "one_row": "(float[1, 2] x) => (float[1, 2] y) { y = Neg(x) }",
    "noise": "(float[n] x) => (float[n] y) { y = RandomUniformLike(x) }",
    "sequence": "(float[n] x) => (seq(float[n]) y) { y = SequenceConstruct(x) }",
    "custom_op": "(float[n] x) => (float[n] y) { y = local.Secret(x) }",
    "endless_function": """(float[n] x) => (float[n] y) { y = local.Again(x) }
        <domain: "local", opset_import: ["local": 1]> Again (p) => (r) { r = local.Again(p) }""",
    "zero_stride": "(float[n, 4, 6] x) => (float[] y) { y = Conv<strides=[0]>(x, w5x4x3) }",
    "huge_constant": """(float[n] x) => (float[n] y) { sizes = Constant<value_ints=[20000, 20000]>()
        all = ConstantOfShape(sizes) total = ReduceSum<keepdims=0>(all) y = Add(x, total) }""",
    "circular_tree": """(float[n, 1] x) => (float[n, 1] y) { y = ai.onnx.ml.TreeEnsemble<n_targets=1, tree_roots=[0],
        nodes_featureids=[0], nodes_modes=uint8[1] {0}, nodes_splits=float[1] {0.5}, nodes_truenodeids=[0], nodes_trueleafs=[0],
        nodes_falsenodeids=[0], nodes_falseleafs=[1], leaf_targetids=[0], leaf_weights=float[1] {1.0}>(x) }""",
}


def parse(graph: str) -> onnx.ModelProto:
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 18, "ai.onnx.ml": 3, "local": 1]> main {graph}')
    if "TreeEnsemble" in graph:
        model.opset_import[1].version = 5
    words = set("".join(letter if letter.isalnum() else " " for letter in graph).split())
    for name in sorted(word for word in words if word[0] == "w" and word[1:2].isdigit()):
        weight = RANDOM.normal(size=[int(length) for length in name[1:].split("x")]).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(weight, name))
    return model


def save(model: onnx.ModelProto, folder: pathlib.Path, **options) -> pathlib.Path:
    folder.mkdir(parents=True)
    onnx.save(model, folder / "model.onnx", **options)
    return folder / "model.onnx"


def answer(file: pathlib.Path, x: np.ndarray) -> list:
    return [float(f"{value:.6g}") for value in onnxruntime.InferenceSession(file).run(None, {"x": x})[0].ravel()]


def main(target: pathlib.Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    x = RANDOM.integers(-99, 99, size=(3, 4, 6)).astype(np.float32) / 64
    answers = {"x": x.ravel().tolist()}
    for name, body in ROWS.items():
        answers[name] = answer(save(parse(f"(float[n, 4, 6] x) => (float[] y) {{ {body} }}"), target / name), x)
    for name, graph in OTHERS.items():
        save(parse(graph), target / name)
    answers["weights_in_branch"] = answer(target / "weights_in_branch/model.onnx", np.ones((1, 40), np.float32))
    # PyTorch keeps the weights beside the graph, under this name.
    external = dict(save_as_external_data=True, location="model.onnx.data", size_threshold=0)
    graph = "(float[n, 4, 6] x) => (float[n, 20] y) { f = Flatten(x) y = Gemm(f, w24x20, w20) }"
    answers["external"] = answer(save(parse(graph), target / "external", **external), x)
    (target / "answers.json").write_text(json.dumps(answers, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]) / "onnx")
