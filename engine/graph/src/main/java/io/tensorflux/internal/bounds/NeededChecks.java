package io.tensorflux.internal.bounds;

import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.Port;
import io.tensorflux.internal.support.Shapes;

/**
 * Finds the ops of one body that need a check in each call, by trying their rules on what
 * is known at load. Each open axis is taken to be {@link #LONG_AXIS}. An op needs no
 * check if its result then fits the limit, or is in proportion to an input. A request
 * must itself be large to make such an op take much, and the allocator bounds that.
 */
final class NeededChecks {

	/** About the most rows or words that a request of a megabyte holds. */
	static final int LONG_AXIS = 1 << 19;

	/** How many times its input a layer may give, as one that widens its rows does. */
	private static final double GAIN_OF_LAYERS = 64;

	/** The same for the other ops, where the input is in proportion to the request. */
	private static final double GAIN = 16;

	/**
	 * The same where a small request may have made the input large. It allows a border.
	 */
	private static final double GAIN_OF_INFLATED = 1.25;

	private static final Set<String> MEASURES = Set.of("Shape", "ShapeN", "Size", "Rank", "VariableShape");

	final LargestValues values;

	/** The ops that need a check, by name. */
	final Map<String, BoundedOp> ops = new LinkedHashMap<>();

	private final Map<String, NodeDef> nodes;

	private final boolean isRepeated;

	private final int longAxis;

	/** The ops that are sized by a caller's values, and all that follow them. */
	private final Set<String> inflated = new HashSet<>();

	/** The ops that depend on the values of an argument, and not only on its shape. */
	private final Set<String> chosen = new HashSet<>();

	/** The arguments from which each op is computed. */
	private final Map<String, BitSet> origins = new HashMap<>();

	/**
	 * Judges a body.
	 * @param isRepeated whether a loop runs it
	 * @param longAxis the length that an open axis is taken to have
	 */
	NeededChecks(GraphBody body, boolean isRepeated, long limit, int longAxis) {
		this.longAxis = longAxis;
		this.nodes = GraphBody.byName(body.nodes());
		this.isRepeated = isRepeated;
		this.values = new LargestValues(this.nodes, this::dims, this.longAxis);
		Set<String> straight = GraphBody.byName(body.inRunningOrder()).keySet();
		for (String name : Stream.concat(straight.stream(), this.nodes.keySet().stream()).distinct().toList()) {
			NodeDef node = GraphBody.find(this.nodes, name);
			follow(node);
			if (BoundedOp.hasRule(node.getOp())) {
				BoundedOp op = BoundedOp.of(node, limit);
				if (isNeeded(op, isRepeated || !straight.contains(name))) {
					this.ops.put(name, op);
				}
			}
		}
	}

	private void follow(NodeDef node) {
		BitSet from = new BitSet();
		if (node.getOp().startsWith("Placeholder") && openAxes(node.getName()) > 0) {
			from.set(this.origins.size());
		}
		for (String input : GraphBody.dataInputs(node)) {
			from.or(origin(input));
			if (this.inflated.contains(GraphBody.producer(input))) {
				this.inflated.add(node.getName());
			}
		}
		if (node.getOp().startsWith("Placeholder")
				|| (!MEASURES.contains(node.getOp()) && GraphBody.dataInputs(node).stream().anyMatch(this::isChosen))) {
			this.chosen.add(node.getName());
		}
		this.origins.put(node.getName(), from);
	}

	private boolean isNeeded(BoundedOp op, boolean inLoop) {
		List<String> inputs = GraphBody.dataInputs(op.node);
		BoundRule.Kind kind = op.rule.kind();
		if (inputs.size() != op.types.size() || copiesAShape(op.node) || writesFixedArray(op.node)) {
			return false;
		}
		if (kind == BoundRule.Kind.DOUBLES) {
			return inLoop ? mayGrow(op) : repeatsAText(op, inputs);
		}
		if (kind == BoundRule.Kind.COMBINES && inputs.stream().anyMatch(input -> dims(input) == null)) {
			return repeatsAText(op, inputs)
					|| (op.node.containsAttr(GraphBody.SHAPES) && inputs.stream().filter(this::isOpen).count() > 1);
		}
		if (kind == BoundRule.Kind.BUFFERS) {
			return op.sizesOfBuffers().anyMatch(i -> isChosen(inputs.get(i)));
		}
		if (kind == BoundRule.Kind.TRUSTS) {
			return isUntrusted(op, inputs, inLoop);
		}
		BoundedCall call = new BoundedCall(op, i -> known(op, i, inputs.get(i), this.longAxis));
		try {
			if (kind == BoundRule.Kind.READS) {
				// Some kernels do not survive an empty input.
				if (op.refusal(i -> known(op, i, inputs.get(i), 0)) != null) {
					return true;
				}
			}
			double bytes = op.rule.bytes().applyAsDouble(call);
			if (kind == BoundRule.Kind.COMBINES) {
				return bytes > op.limit && (bytes > GAIN_OF_LAYERS * call.largestInput() || areStrangers(inputs));
			}
			boolean isInflated = this.inflated.contains(op.node.getName()) && inputs.stream().anyMatch(this::isOpen);
			if (bytes == 0 || (bytes <= op.limit && !isInflated)) {
				return false;
			}
			boolean mayBeLarge = isInflated || inputs.stream().anyMatch(input -> openAxes(input) > 1);
			return bytes > (mayBeLarge ? GAIN_OF_INFLATED : GAIN) * call.largestInput();
		}
		catch (KnownInput.NotKnownException open) {
			if (open.isValue) {
				this.inflated.add(op.node.getName());
			}
			return true;
		}
		catch (BoundedCall.UnfitInputException | IndexOutOfBoundsException unfit) {
			return true;
		}
	}

	/** The arguments of a loop's body are mostly its own counters. */
	private boolean isUntrusted(BoundedOp op, List<String> inputs, boolean inLoop) {
		List<String> settings = inputs.subList(1, inputs.size());
		if (settings.stream().allMatch(input -> this.values.constant(input) != null)) {
			return !op.node.getOp().equals("Reshape")
					&& op.refusal(i -> known(op, i, inputs.get(i), this.longAxis)) != null;
		}
		return !inLoop && settings.stream().anyMatch(input -> isChosen(input) && this.values.of(input) == null);
	}

	private boolean isChosen(String tensor) {
		return this.chosen.contains(GraphBody.producer(tensor));
	}

	/** Gradients often make a tensor in the shape of one that exists. */
	private boolean copiesAShape(NodeDef node) {
		int shape = List.of("Fill", "BroadcastTo").indexOf(node.getOp());
		return shape >= 0 && Attrs.get(node, "T").getType() != DataType.DT_STRING
				&& this.values.source(node.getInput(shape)).getOp().matches("Shape|ShapeN|VariableShape");
	}

	private boolean writesFixedArray(NodeDef node) {
		if (!node.getOp().matches("TensorArray(Write|Scatter)V\\d")) {
			return false;
		}
		NodeDef array = this.values.source(node.getInput(0));
		return array.getOp().matches("TensorArrayV\\d") && !Attrs.get(array, "dynamic_size").getB();
	}

	/** The cell of a recurrent layer joins its rows along an axis that never grows. */
	private boolean mayGrow(BoundedOp op) {
		if (op.resultType == DataType.DT_STRING) {
			return true;
		}
		double[] axis = this.values.exactly(op.node.getInput(op.types.size() - 1));
		Shape result = GraphBody.shape(op.node, 0);
		if (axis == null || axis.length != 1 || result.numDimensions() < 1) {
			return op.node.containsAttr(GraphBody.SHAPES);
		}
		return result.get(Math.floorMod((int) axis[0], result.numDimensions())) < 0;
	}

	/** A single string is copied for each element of the other inputs. */
	private boolean repeatsAText(BoundedOp op, List<String> inputs) {
		List<String> given = inputs.stream().filter(input -> this.values.constant(input) == null).toList();
		return op.resultType == DataType.DT_STRING && given.size() > 1 && given.stream().anyMatch(this::isOpen)
				&& given.stream().anyMatch(input -> shape(input).numDimensions() < 1);
	}

	/** Two tensors of one open shape may still be a column and a row. */
	private boolean areStrangers(List<String> inputs) {
		List<BitSet> wide = inputs.stream().filter(input -> openAxes(input) > 1).map(this::origin).toList();
		return !this.isRepeated && wide.size() > 1 && !wide.get(0).intersects(wide.get(1));
	}

	private BitSet origin(String tensor) {
		return this.origins.getOrDefault(GraphBody.producer(tensor), new BitSet());
	}

	private OpInput known(BoundedOp op, int input, String tensor, double openLength) {
		if (op.types.get(input) == DataType.DT_VARIANT) {
			// A list that is as long as some axis is stacked once its elements exist.
			return new KnownInput(new double[] { this.inflated.contains(op.node.getName()) ? this.longAxis : 1 }, null,
					null);
		}
		if (op.types.get(input) == DataType.DT_RESOURCE) {
			return new KnownInput(variableDims(op.node), null, null);
		}
		Tensor constant = this.values.constant(tensor);
		if (constant != null) {
			return new KnownInput(Arrays.stream(constant.shape().asArray()).asDoubleStream().toArray(),
					this.values.exactly(tensor), (constant.type() == DType.STRING) ? constant.toByteStrings() : null);
		}
		return new KnownInput(dims(tensor, openLength),
				(op.rule.kind() == BoundRule.Kind.GROWS) ? this.values.of(tensor) : null, null);
	}

	/**
	 * A handle does not record its variable's shape, but a gather's result shows a row.
	 */
	private double @Nullable [] variableDims(NodeDef gather) {
		if (!gather.getOp().equals("ResourceGather") || Attrs.get(gather, "batch_dims").getI() != 0) {
			return null;
		}
		double[] result = dims(gather.getName());
		double[] indices = dims(gather.getInput(1));
		return (result != null && indices != null) ? new double[] { 1, BoundedCall.productFrom(result, indices.length) }
				: null;
	}

	private double @Nullable [] dims(String tensor) {
		return dims(tensor, this.longAxis);
	}

	private double @Nullable [] dims(String tensor, double openLength) {
		long[] lengths = shape(tensor).asArray();
		return (lengths != null)
				? Arrays.stream(lengths).mapToDouble(length -> (length < 0) ? openLength : length).toArray() : null;
	}

	private boolean isOpen(String tensor) {
		return shape(tensor).hasUnknownDimension();
	}

	private long openAxes(String tensor) {
		long[] lengths = shape(tensor).asArray();
		return (lengths != null) ? Arrays.stream(lengths).filter(length -> length < 0).count() : 0;
	}

	private Shape shape(String tensor) {
		return shapeOf(GraphBody.find(this.nodes, tensor), Port.parse(tensor).index());
	}

	static Shape shapeOf(NodeDef node, int output) {
		return node.getOp().equals("Const") ? Shapes.fromProto(Attrs.get(node, "value").getTensor().getTensorShape())
				: GraphBody.shape(node, output);
	}

}
