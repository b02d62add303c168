package io.tensorflux.internal.bounds;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.DoubleBinaryOperator;
import java.util.function.Function;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.TensorProto;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.graph.Port;
import io.tensorflux.internal.graph.Program;

/**
 * Works out how large the numbers in a tensor can be, if they come only from constants
 * and from the lengths of other tensors. A result has a number for each element, or one
 * for all. It is null if a caller's values may decide.
 */
final class LargestValues {

	/** Sizes are computed in few steps, and the stack must hold them. */
	private static final int MAX_DEPTH = 100;

	/** More elements than this are not a shape. */
	private static final int MAX_ELEMENTS = 64;

	private final Map<String, NodeDef> nodes;

	private final Function<String, double @Nullable []> dims;

	private final double longestText;

	private final Map<String, Optional<double[]>> known = new HashMap<>();

	private int depth;

	/**
	 * Follows the ops of one body.
	 * @param dims gives the lengths of a tensor's axes, or null if even its rank is open
	 * @param longestText how many words a text is taken to have
	 */
	LargestValues(Map<String, NodeDef> nodes, Function<String, double @Nullable []> dims, double longestText) {
		this.nodes = nodes;
		this.dims = dims;
		this.longestText = longestText;
	}

	/** Returns the value of a constant, unless it is large enough to be a weight. */
	@Nullable Tensor constant(String tensor) {
		NodeDef node = source(tensor);
		if (!node.getOp().equals("Const") || Program.isLargeConstant(node)) {
			return null;
		}
		TensorProto value = Attrs.get(node, "value").getTensor();
		// One stored value may stand for any number of elements.
		double elements = value.getTensorShape()
			.getDimList()
			.stream()
			.mapToDouble(dim -> (double) dim.getSize())
			.reduce(1, (a, b) -> a * b);
		boolean isPlain = DType.find(value.getDtype())
			.filter(type -> type != DType.COMPLEX64 && type != DType.COMPLEX128)
			.isPresent();
		return (isPlain && elements <= 1 << 14) ? Attrs.valueOf(node) : null;
	}

	/** Returns the op behind a tensor, past those that only hand it on. */
	NodeDef source(String tensor) {
		NodeDef node = GraphBody.find(this.nodes, tensor);
		for (int steps = 0; steps < MAX_DEPTH && node.getInputCount() > 0
				&& (OpTrait.IDENTITY.matches(node) || node.getOp().equals("Enter")); steps++) {
			node = GraphBody.find(this.nodes, node.getInput(0));
		}
		return node;
	}

	double @Nullable [] exactly(String tensor) {
		Tensor value = constant(tensor);
		return (value != null && value.type() != DType.STRING) ? value.cast(DType.FLOAT64).toDoubleArray() : null;
	}

	double @Nullable [] of(String tensor) {
		if (!this.known.containsKey(tensor) && this.depth < MAX_DEPTH) {
			// This also ends a walk around a loop of TensorFlow 1.
			this.known.put(tensor, Optional.empty());
			this.depth++;
			try {
				this.known.put(tensor, Optional.of(follow(tensor)));
			}
			catch (KnownInput.NotKnownException open) {
				this.known.put(tensor, Optional.empty());
			}
			this.depth--;
		}
		return this.known.getOrDefault(tensor, Optional.empty()).orElse(null);
	}

	private double[] follow(String tensor) {
		NodeDef node = GraphBody.find(this.nodes, tensor);
		List<String> in = GraphBody.dataInputs(node);
		return switch (node.getOp()) {
			case "Const" -> needed(exactly(tensor));
			case "Shape" -> needed(this.dims.apply(in.get(0)));
			case "ShapeN" -> needed(this.dims.apply(in.get(Port.parse(tensor).index())));
			case "Size" -> all(BoundedCall.product(needed(this.dims.apply(in.get(0)))));
			case "Rank" -> all(MAX_ELEMENTS);
			case "StringSplit", "StringSplitV2", "Where", "Unique", "UniqueWithCounts" -> places(node, tensor);
			case "Cast" -> (Attrs.get(node, "SrcT").getType() == DataType.DT_BOOL) ? all(1) : values(in.get(0));
			case "Identity", "Enter", "StopGradient", "Reshape", "ExpandDims", "Squeeze", "EnsureShape", "Floor",
					"Ceil", "Round", "Sqrt" ->
				values(in.get(0));
			case "Max", "Min", "Slice", "Unpack", "GatherV2", "GatherNd", "Tile", "BroadcastTo", "ReverseV2" ->
				all(largest(in.get(0)));
			case "Fill", "FloorMod" -> all(largest(in.get(1)));
			case "Range" -> all(Math.max(largest(in.get(0)), largest(in.get(1))));
			case "Select", "SelectV2" -> combined(in.get(1), in.get(2), Math::max);
			case "StridedSlice" -> slice(node, in);
			case "Pack" -> joined(tensor, in);
			case "ConcatV2" -> joined(tensor, in.subList(0, in.size() - 1));
			case "Prod" -> all(product(in.get(0)));
			case "Cumsum" ->
				GraphBody.find(this.nodes, in.get(0)).getOp().endsWith("Bincount") ? values(in.get(0)) : needed(null);
			case "Bincount", "DenseBincount" -> counts(in);
			case "Add", "AddV2" -> combined(in.get(0), in.get(1), Double::sum);
			case "Mul" -> combined(in.get(0), in.get(1), (a, b) -> Math.abs(a * b));
			case "Maximum" -> combined(in.get(0), in.get(1), Math::max);
			case "Minimum" -> (of(in.get(0)) != null && of(in.get(1)) != null)
					? combined(in.get(0), in.get(1), Math::min) : values(in.get((of(in.get(0)) != null) ? 0 : 1));
			// Unless the second operand is a constant, it may be as small as a length
			// can.
			case "Sub" -> combined(in.get(0), in.get(1),
					(constant(in.get(1)) != null) ? (a, b) -> a - b : (a, b) -> a - Math.min(0, b));
			case "FloorDiv", "RealDiv", "Div" ->
				combined(in.get(0), in.get(1), (constant(in.get(1)) != null) ? (a, b) -> a / b : (a, b) -> a);
			default -> needed(null);
		};
	}

	/** These ops give places in their input, or in a text that is one of its elements. */
	private double[] places(NodeDef node, String tensor) {
		int output = Port.parse(tensor).index();
		double elements = BoundedCall.product(needed(this.dims.apply(node.getInput(0))));
		if (node.getOp().startsWith("StringSplit")) {
			return (output == 2) ? new double[] { elements, this.longestText }
					: all(Math.max(elements, this.longestText));
		}
		return (node.getOp().startsWith("Unique") && output == 0) ? all(largest(node.getInput(0))) : all(elements);
	}

	/** Without weights, the counts add up to the number of values. */
	private double[] counts(List<String> in) {
		return (needed(exactly(in.get(2))).length == 0) ? all(BoundedCall.product(needed(this.dims.apply(in.get(0)))))
				: needed(null);
	}

	private double[] slice(NodeDef node, List<String> in) {
		double[] whole = values(in.get(0));
		double[] begin = exactly(in.get(1));
		double[] end = exactly(in.get(2));
		if (!isVector(in.get(0), whole) || begin == null || end == null || begin.length != 1 || end.length != 1
				|| !Arrays.equals(exactly(in.get(3)), all(1)) || isSet(node, "ellipsis_mask")
				|| isSet(node, "new_axis_mask")) {
			return all(largest(in.get(0)));
		}
		boolean isElement = isSet(node, "shrink_axis_mask");
		int from = (isSet(node, "begin_mask") && !isElement) ? 0 : place(begin[0], whole.length);
		int to = isSet(node, "end_mask") ? whole.length : place(end[0], whole.length);
		return Arrays.copyOfRange(whole, from, isElement ? from + 1 : Math.max(from, to));
	}

	private static int place(double index, int length) {
		return (int) Math.max(0, Math.min(length, (index < 0) ? index + length : index));
	}

	private static boolean isSet(NodeDef node, String mask) {
		return Attrs.get(node, mask).getI() != 0;
	}

	private double[] joined(String tensor, List<String> parts) {
		double[] elements = parts.stream().map(this::values).flatMapToDouble(Arrays::stream).toArray();
		return isVector(tensor, elements) ? elements : all(Arrays.stream(elements).reduce(0, Math::max));
	}

	private double product(String tensor) {
		double[] factors = values(tensor);
		return isVector(tensor, factors) ? BoundedCall.product(factors)
				: Math.pow(Math.max(1, largest(tensor)), BoundedCall.product(needed(this.dims.apply(tensor))));
	}

	private boolean isVector(String tensor, double[] elements) {
		return elements.length <= MAX_ELEMENTS && Arrays.equals(this.dims.apply(tensor), all(elements.length));
	}

	private double[] combined(String left, String right, DoubleBinaryOperator op) {
		double[] a = values(left);
		double[] b = values(right);
		if (a.length == 0 || b.length == 0) {
			return new double[0];
		}
		if (a.length > 1 && b.length > 1 && !(isVector(left, a) && isVector(right, a))) {
			return all(op.applyAsDouble(largest(left), largest(right)));
		}
		return IntStream.range(0, Math.max(a.length, b.length))
			.mapToDouble(i -> op.applyAsDouble(a[i % a.length], b[i % b.length]))
			.toArray();
	}

	private double largest(String tensor) {
		return Arrays.stream(values(tensor)).reduce(0, Math::max);
	}

	private double[] values(String tensor) {
		return needed(of(tensor));
	}

	private static double[] all(double largest) {
		return new double[] { largest };
	}

	private static double[] needed(double @Nullable [] values) {
		if (values == null) {
			throw new KnownInput.NotKnownException(true);
		}
		return values;
	}

}
