"""Writes a Keras model of the `models` group as an ONNX graph.

It goes layer by layer, so ONNX Runtime gets the forms that it fuses best: pictures with their channels first, and one op
each for batch norm, layer norm, GELU and a recurrent layer. It knows only the layers that those models have.
"""

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper


class Graph:
    def __init__(self):
        self.nodes, self.constants = [], []
        self.lengths = ""  # The tensor with each row's unmasked steps, once a layer has made a mask.

    def op(self, kind, *inputs, output=0, **attributes):
        """Adds an op, and returns the one output that is wanted. An input is the name of a tensor, or else a constant."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self.nodes.append(helper.make_node(kind, names, [""] * output + [f"t{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[output]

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


def embedding(graph, layer, ids):
    if layer.mask_zero:
        # The padding is on the right, so a count of the words says all that the mask does.
        graph.lengths = graph.op("ReduceSum", graph.op("Sign", ids), [1], keepdims=0)
    return graph.op("Gather", layer.embeddings, ids)


def recurrent(graph, directions, x):
    """Returns the last states of an LSTM or a GRU, with those of its two directions side by side."""
    kind, units = type(directions[0]).__name__, directions[0].units
    # Keras orders an LSTM's gates as input, forget, cell and output. ONNX has the output second.
    order = [0, 3, 1, 2] if kind == "LSTM" else [0, 1, 2]

    def gates(weight):
        parts = np.split(np.asarray(weight), len(order), axis=-1)
        return np.concatenate([parts[gate] for gate in order], axis=-1)

    cells = [direction.cell for direction in directions]
    # ONNX has a second bias for the recurrent product, which in Keras only a GRU has.
    biases = [np.pad(gates(cell.bias).ravel(), (0, 4 * units if kind == "LSTM" else 0)) for cell in cells]
    states = graph.op(
        kind, graph.op("Transpose", x, perm=[1, 0, 2]), [gates(cell.kernel).T for cell in cells],
        [gates(cell.recurrent_kernel).T for cell in cells], biases, graph.lengths, output=1, hidden_size=units,
        direction="forward" if len(cells) == 1 else "bidirectional", **({"linear_before_reset": 1} if kind == "GRU" else {}),
    )
    by_row = states if len(cells) == 1 else graph.op("Transpose", states, perm=[1, 0, 2])
    return graph.op("Reshape", by_row, [-1, len(cells) * units])


def per_channel(values):
    return np.reshape(np.asarray(values, np.float32), (-1, 1, 1))


def padding(graph, layer, x):
    (top, bottom), (left, right) = layer.padding
    return graph.op("Pad", x, [0, 0, top, left, 0, 0, bottom, right])


LAYERS = {
    "Activation": activate,
    "Add": lambda g, layer, a, b: g.op("Add", a, b),
    "BatchNormalization": lambda g, layer, x: g.op("BatchNormalization", x, *layer.weights, epsilon=layer.epsilon),
    "Bidirectional": lambda g, layer, x: recurrent(g, [layer.forward_layer, layer.backward_layer], x),
    "Conv2D": convolution,
    "Dense": lambda g, layer, x: activate(g, layer, dense(g, x, layer.kernel, layer.bias)),
    "DepthwiseConv2D": convolution,
    "Dropout": lambda g, layer, x: x,
    "Embedding": embedding,
    "GlobalAveragePooling1D": lambda g, layer, x: g.op("ReduceMean", x, [1], keepdims=0),
    "GlobalAveragePooling2D": lambda g, layer, x: g.op("Flatten", g.op("GlobalAveragePool", x)),
    "LayerNormalization": lambda g, layer, x: g.op("LayerNormalization", x, *layer.weights, epsilon=layer.epsilon),
    "LSTM": lambda g, layer, x: recurrent(g, [layer], x),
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


def convert(model, file, rows):
    """Writes the file, and checks that it answers the rows as the model does."""
    graph = Graph()
    is_picture = len(model.input_shape) == 4
    names = {model.inputs[0].name: graph.op("Transpose", "x", perm=[0, 3, 1, 2]) if is_picture else "x"}
    for layer in model.operations[1:]:
        if type(layer).__name__ == "NotEqual":  # Keras's own mask, for which the graph has its lengths.
            continue
        inputs = layer.input if isinstance(layer.input, list) else [layer.input]
        inputs = [value for value in inputs if value.dtype != "bool"]
        names[layer.output.name] = LAYERS[type(layer).__name__](graph, layer, *[names[value.name] for value in inputs])
    x = helper.make_tensor_value_info("x", helper.np_dtype_to_tensor_dtype(rows.dtype), ["rows", *model.input_shape[1:]])
    y = helper.make_tensor_value_info(names[model.outputs[0].name], TensorProto.FLOAT, ["rows", *model.output_shape[1:]])
    whole = helper.make_graph(graph.nodes, model.name, [x], [y], graph.constants)
    content = helper.make_model(whole, opset_imports=[helper.make_opsetid("", 20)], ir_version=9).SerializeToString()
    answer = onnxruntime.InferenceSession(content).run(None, {"x": rows})[0]
    # A deep network with random weights magnifies rounding.
    np.testing.assert_allclose(answer, model(rows), rtol=1e-2 if is_picture else 1e-4, atol=1e-6)
    file.write_bytes(content)
