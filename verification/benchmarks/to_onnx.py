"""Writes a Keras model of the `heavy` group as an ONNX graph.

It goes layer by layer, so ONNX Runtime gets the forms that it fuses best: pictures with their channels first, and one op
each for batch norm, layer norm and GELU. It knows only the layers that those models have.
"""

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper


class Graph:
    def __init__(self):
        self.nodes, self.constants = [], []

    def op(self, kind, *inputs, **attributes):
        """Adds an op. An input is the name of a tensor, or else a constant."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"t{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, value):
        array = np.asarray(value)
        array = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name


def activate(graph, layer, x):
    name = layer.activation.__name__
    if name == "silu":
        return graph.op("Mul", x, graph.op("Sigmoid", x))
    return x if name == "linear" else graph.op(name.capitalize(), x)


def convolution(graph, layer, x):
    kernel = np.asarray(layer.kernel)
    depthwise = type(layer).__name__ == "DepthwiseConv2D"
    weights = [kernel.transpose((2, 3, 0, 1) if depthwise else (3, 2, 0, 1))] + ([layer.bias] if layer.use_bias else [])
    # Keras uses "same" with a stride only on even lengths here, where the odd pixel goes at the end.
    total = kernel.shape[0] - layer.strides[0] if layer.padding == "same" else 0
    pads = [total // 2] * 2 + [total - total // 2] * 2
    group = kernel.shape[2] if depthwise else 1
    return activate(graph, layer, graph.op("Conv", x, *weights, strides=layer.strides, pads=pads, group=group))


def dense(graph, x, kernel, bias):
    return graph.op("Add", graph.op("MatMul", x, np.reshape(kernel, (-1, np.size(bias)))), np.ravel(bias))


def attention(graph, layer, x, *_):
    def heads(part, order):
        flat = dense(graph, x, part.kernel, part.bias)
        return graph.op("Transpose", graph.op("Reshape", flat, [0, 0, layer.num_heads, layer.key_dim]), perm=order)

    scores = graph.op("MatMul", heads(layer.query_dense, [0, 2, 1, 3]), heads(layer.key_dense, [0, 2, 3, 1]))
    shares = graph.op("Softmax", graph.op("Mul", scores, layer.key_dim**-0.5))
    mixed = graph.op("Transpose", graph.op("MatMul", shares, heads(layer.value_dense, [0, 2, 1, 3])), perm=[0, 2, 1, 3])
    flat = graph.op("Reshape", mixed, [0, 0, layer.num_heads * layer.key_dim])
    return dense(graph, flat, layer.output_dense.kernel, layer.output_dense.bias)


def per_channel(values):
    return np.reshape(np.asarray(values, np.float32), (-1, 1, 1))


def padding(graph, layer, x):
    (top, bottom), (left, right) = layer.padding
    return graph.op("Pad", x, [0, 0, top, left, 0, 0, bottom, right])


LAYERS = {
    "Activation": activate,
    "Add": lambda g, layer, a, b: g.op("Add", a, b),
    "BatchNormalization": lambda g, layer, x: g.op("BatchNormalization", x, *layer.weights, epsilon=layer.epsilon),
    "Conv2D": convolution,
    "Dense": lambda g, layer, x: activate(g, layer, dense(g, x, layer.kernel, layer.bias)),
    "DepthwiseConv2D": convolution,
    "Dropout": lambda g, layer, x: x,
    "GlobalAveragePooling1D": lambda g, layer, x: g.op("ReduceMean", x, [1], keepdims=0),
    "GlobalAveragePooling2D": lambda g, layer, x: g.op("Flatten", g.op("GlobalAveragePool", x)),
    "LayerNormalization": lambda g, layer, x: g.op("LayerNormalization", x, *layer.weights, epsilon=layer.epsilon),
    "MaxPooling2D": lambda g, layer, x: g.op("MaxPool", x, kernel_shape=layer.pool_size, strides=layer.strides),
    "MultiHeadAttention": attention,
    "Multiply": lambda g, layer, a, b: g.op("Mul", a, b),
    "Normalization": lambda g, layer, x: g.op(
        "Div", g.op("Sub", x, per_channel(layer.mean)), per_channel(np.sqrt(layer.variance))
    ),
    "ReLU": lambda g, layer, x: g.op("Clip", x, 0.0, float(layer.max_value)),
    "Rescaling": lambda g, layer, x: g.op("Mul", x, per_channel(layer.scale)),
    "Reshape": lambda g, layer, x: g.op("Reshape", x, [0, layer.target_shape[-1], 1, 1]),
    "ZeroPadding2D": padding,
}


def convert(model, file):
    """Writes the file, and checks that it answers as the model does."""
    graph = Graph()
    is_picture = len(model.input_shape) == 4
    names = {model.inputs[0].name: graph.op("Transpose", "x", perm=[0, 3, 1, 2]) if is_picture else "x"}
    for layer in model.operations[1:]:
        inputs = layer.input if isinstance(layer.input, list) else [layer.input]
        names[layer.output.name] = LAYERS[type(layer).__name__](graph, layer, *[names[value.name] for value in inputs])
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", *shape[1:]])]
        for name, shape in (("x", model.input_shape), (names[model.outputs[0].name], model.output_shape))
    ]
    whole = helper.make_graph(graph.nodes, model.name, *ends, graph.constants)
    onnx.save(helper.make_model(whole, opset_imports=[helper.make_opsetid("", 20)], ir_version=9), file)
    rows = np.random.default_rng(2).random((2, *model.input_shape[1:]), np.float32)
    answer = onnxruntime.InferenceSession(file).run(None, {"x": rows})[0]
    np.testing.assert_allclose(answer, model(rows), rtol=1e-2, atol=1e-6)
