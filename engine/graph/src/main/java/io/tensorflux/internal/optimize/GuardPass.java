package io.tensorflux.internal.optimize;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpTrait;

/**
 * Makes a graph fail every call in which a float is not finite, or in which a product
 * gets or gives an empty tensor. Folded and fused ops differ from the saved ones on just
 * those, and {@link OptimizedCall} gives a failed call to the saved graph.
 * <p>
 * Looking at every tensor would cost more than the rewrites gain. So this checks only
 * what cannot be proven from the checks before it, which in a plain network is every few
 * layers. {@link DeclaredArguments} checks the arguments. It runs before the layers are
 * folded, so that the proofs also cover the values that the saved graph has between a
 * product and its activation.
 */
final class GuardPass {

	/** A checked tensor passes if its Euclidean norm is below this. */
	static final double CHECKED = 1e15;

	/** A bound up to this proves that a tensor is finite, with room for rounding. */
	private static final double FINITE = 3e38;

	/**
	 * A product that could exceed this has its inputs checked. A check after it would
	 * keep its scale, bias and activation from being folded and fused.
	 */
	private static final double ROOM_FOR_SCALES = 1e30;

	private static final String NAME = "tensorflux_guard";

	private static final Map<String, AttrValue> FLOATS = Attrs.map("T", DataType.DT_FLOAT);

	private final WorkingGraph graph;

	private final MagnitudeBounds magnitudes;

	/** The ops whose first output is known not to be empty. */
	private final Set<String> filled = new HashSet<>();

	/** For each checked tensor, half the sum of its squares. */
	private final List<String> squares = new ArrayList<>();

	private GuardPass(WorkingGraph graph) {
		this.graph = graph;
		this.magnitudes = new MagnitudeBounds(graph, this::isFilled);
		// A call with an empty argument, or a huge float in one, never reaches this
		// graph.
		for (String argument : graph.arguments()) {
			this.filled.add(argument);
			if (graph.type(argument) == DataType.DT_FLOAT) {
				this.magnitudes.assume(argument, CHECKED);
			}
		}
	}

	static void apply(WorkingGraph graph) {
		GuardPass pass = new GuardPass(graph);
		for (NodeDef node : graph.inRunningOrder()) {
			if (!graph.isSource(node)) {
				pass.guardValues(node);
				pass.guardSizes(node);
			}
		}
		pass.requireSmallSquares();
	}

	private void guardValues(NodeDef node) {
		checkInputsAbove(
				FusedBounds.of(node).map(FusedBounds::inputLimit).filter(limit -> limit < FINITE).orElse(FINITE), node);
		if (OpTrait.PRODUCT.matches(node) && this.magnitudes.boundOfResult(node) > ROOM_FOR_SCALES) {
			checkInputsAbove(CHECKED, node);
		}
		double bound = this.magnitudes.boundOfResult(node);
		alikeOutputs(node).forEach(output -> this.magnitudes.assume(output, bound));
	}

	/** Returns an op's first output, with those of which the same is known. */
	private List<String> alikeOutputs(NodeDef node) {
		return (OpTrait.DIVIDES.matches(node) || FusedBounds.of(node).isPresent()) ? this.graph.outputsOf(node)
				: List.of(WorkingGraph.output(node));
	}

	private void checkInputsAbove(double limit, NodeDef node) {
		for (String input : this.magnitudes.floatInputs(node)) {
			if (this.magnitudes.bound(input) > limit) {
				DataType type = this.graph.type(input);
				String floats = (type == DataType.DT_FLOAT) ? input : this.graph.add(NAME, "Cast",
						Attrs.map("SrcT", type, "DstT", DataType.DT_FLOAT), this.graph.shape(input), input);
				this.squares.add(add("L2Loss", FLOATS, floats));
				this.magnitudes.assume(input, CHECKED);
			}
		}
	}

	/** A NaN or an infinity anywhere makes the sum fail the comparison. */
	private void requireSmallSquares() {
		if (!this.squares.isEmpty()) {
			String sum = add("AddN", Attrs.map("T", DataType.DT_FLOAT, "N", this.squares.size()),
					this.squares.toArray(String[]::new));
			require(add("Less", FLOATS, sum, this.graph.add(NAME, Tensor.scalar((float) (CHECKED * CHECKED / 2)))));
		}
	}

	private void guardSizes(NodeDef node) {
		String result = WorkingGraph.output(node);
		boolean isFused = FusedBounds.of(node).isPresent();
		if (OpTrait.PRODUCT.matches(node) || isFused) {
			this.magnitudes.floatInputs(node).stream().filter(input -> !isFilled(input)).forEach(input -> {
				requireLengths(input, Tensor.scalar(1L));
				this.filled.add(input);
			});
		}
		boolean slides = OpTrait.CONVOLUTION.matches(node) || node.getOp().matches("(Max|Avg)Pool");
		boolean keepsValues = slides ? Attrs.text(node, "padding").equals("SAME") || hasFixedLengths(result)
				: OpTrait.KEEPS_FILLED.matches(node) || isFused;
		if (OpTrait.CONVOLUTION.matches(node)) {
			if (!keepsValues) {
				requireRoomForFilter(node);
			}
			keepsValues = true;
			this.graph.edit(node, guarded -> guarded.putAttr(GraphBody.GUARDED, Attrs.of(true)));
		}
		if ((keepsValues && GraphBody.dataInputs(node).stream().allMatch(this::isFilled))
				|| keepsRowsOfFilledInput(node)) {
			this.filled.addAll(alikeOutputs(node));
		}
	}

	/**
	 * Tells whether an op only takes some columns of each row, which are known to exist.
	 */
	private boolean keepsRowsOfFilledInput(NodeDef node) {
		return node.getOp().equals("StridedSlice") && isFilled(node.getInput(0))
				&& hasFixedLengths(WorkingGraph.output(node))
				&& (Attrs.get(node, "begin_mask").getI() & Attrs.get(node, "end_mask").getI() & 1) == 1
				&& ((Attrs.get(node, "shrink_axis_mask").getI() | Attrs.get(node, "new_axis_mask").getI()
						| Attrs.get(node, "ellipsis_mask").getI()) & 1) == 0;
	}

	private boolean isFilled(String tensor) {
		return this.filled.contains(tensor) || this.graph.shape(tensor).size() > 0;
	}

	/** Tells whether all axes but the first are known to have values. */
	private boolean hasFixedLengths(String tensor) {
		Shape shape = this.graph.shape(tensor);
		return !shape.isUnknown() && Arrays.stream(shape.asArray()).skip(1).allMatch(length -> length > 0);
	}

	/**
	 * Asserts that a convolution's input is as long as its filter. The result cannot be
	 * checked instead, because a fused kernel may give it the wrong shape where it should
	 * be empty. Explicit padding is ignored, which is on the safe side.
	 */
	private void requireRoomForFilter(NodeDef convolution) {
		Shape filter = this.graph.shape(convolution.getInput(1));
		List<Long> dilations = Attrs.integers(convolution, "dilations");
		int firstAxis = Attrs.text(convolution, "data_format").endsWith("C") ? 1 : 2;
		long[] least = new long[dilations.size()];
		Arrays.fill(least, 1);
		for (int i = 0; i < least.length - 2; i++) {
			long size = filter.isUnknown() ? -1 : filter.get(i);
			least[firstAxis + i] = (size > 0) ? (size - 1) * dilations.get(firstAxis + i) + 1 : Long.MAX_VALUE;
		}
		requireLengths(convolution.getInput(0), Tensor.of(least));
	}

	private void requireLengths(String tensor, Tensor least) {
		Shape vector = Shape.of(this.graph.shape(tensor).numDimensions());
		String lengths = this.graph.add(NAME, "Shape",
				Attrs.map("T", this.graph.type(tensor), "out_type", DataType.DT_INT64), vector, tensor);
		String enough = this.graph.add(NAME, "GreaterEqual", Attrs.map("T", DataType.DT_INT64), vector, lengths,
				this.graph.add(NAME, least));
		require(add("All", Attrs.map("Tidx", DataType.DT_INT32), enough, this.graph.add(NAME, Tensor.scalar(0))));
	}

	private void require(String condition) {
		String assertion = add("Assert", Attrs.map("T", List.of(DataType.DT_BOOL)), condition, condition);
		this.graph.targets.add(GraphBody.producer(assertion));
	}

	/** Adds an op that gives a scalar, or nothing. */
	private String add(String op, Map<String, AttrValue> attributes, String... inputs) {
		return this.graph.add(NAME, op, attributes, Shape.scalar(), inputs);
	}

}
