package io.tensorflux.internal.onnx;

import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.Port;
import io.tensorflux.internal.optimize.WorkingGraph;

/**
 * Follows the length of an axis back to the tensors that decide it. If those all agree,
 * the axis has their length. So two lengths with one and the same source need no check.
 */
final class LengthSources {

	private static final String POINTWISE = "Identity EnsureShape Cast ZerosLike OnesLike ReverseV2 Neg Abs Sigmoid "
			+ "Tanh Relu Softmax LogicalNot";

	private static final String BROADCASTING = "Add AddV2 Sub Mul RealDiv Maximum Minimum Less LessEqual Greater "
			+ "GreaterEqual Equal NotEqual LogicalAnd LogicalOr SelectV2 BiasAdd";

	private final WorkingGraph graph;

	private final Map<Source, Set<Source>> known = new HashMap<>();

	/**
	 * The ops that a length was followed through, and that can fail although its sources
	 * agree. They must still run if only their shape was needed.
	 */
	final Set<String> mayFail = new LinkedHashSet<>();

	LengthSources(WorkingGraph graph) {
		this.graph = graph;
	}

	/** Returns the sources of an axis of a tensor whose rank is known. */
	Set<Source> of(String tensor, int axis) {
		long fixed = this.graph.shape(tensor).get(axis);
		if (fixed >= 0) {
			return Set.of(Source.fixed(fixed));
		}
		Source own = new Source(tensor, axis);
		Set<Source> sources = this.known.get(own);
		if (sources == null) {
			sources = OpTranslation.unlessRefused(() -> follow(tensor, axis)).orElse(Set.of(own));
			this.known.put(own, sources);
		}
		return sources;
	}

	/** Returns the sources of one element of a tensor of sizes, or refuses. */
	Set<Source> ofSize(String sizes, int index) {
		Optional<Tensor> literal = this.graph.literal(sizes);
		if (literal.isPresent()) {
			return Set.of(Source.fixed(literal.get().cast(DType.INT64).toLongArray()[index]));
		}
		NodeDef op = this.graph.node(sizes);
		if (op.getOp().equals("Shape") && !this.graph.shape(op.getInput(0)).isUnknown()) {
			return of(op.getInput(0), index);
		}
		if (op.getOp().equals("Pack") && this.graph.shape(sizes).numDimensions() == 1) {
			return ofSize(op.getInput(index), 0);
		}
		Cut cut = cut(sizes);
		OpTranslation.refuseUnless(cut.ranges().size() == 1 && cut.ranges().get(0).from() >= 0);
		return ofSize(op.getInput(Cut.sourceOf(op)), (int) cut.ranges().get(0).from() + index);
	}

	/** Reads a tensor as a cut of another, or refuses. */
	Cut cut(String tensor) {
		NodeDef op = this.graph.node(tensor);
		OpTranslation.refuseUnless(Cut.isMadeBy(op));
		return Cut.of(op, Port.parse(tensor).index(), this.graph.shape(op.getInput(Cut.sourceOf(op))),
				input -> this.graph.literal(op.getInput(input)));
	}

	private Set<Source> follow(String tensor, int axis) {
		NodeDef op = this.graph.node(tensor);
		List<String> inputs = GraphBody.dataInputs(op);
		OpTranslation.refuseUnless(inputs.stream().noneMatch(input -> this.graph.shape(input).isUnknown()));
		int rank = rank(tensor);
		if (Cut.isMadeBy(op)) {
			return of(inputs.get(Cut.sourceOf(op)), cut(tensor).keptAxes().get(axis));
		}
		if (op.getOp().matches("EnsureShape|GatherV2|ConcatV2|" + RecurrentLayer.OP)
				|| (isAmong(BROADCASTING, op) && rank > 2)) {
			this.mayFail.add(op.getName());
		}
		if (isAmong(POINTWISE, op) || op.getOp().equals(RecurrentLayer.OP)) {
			return of(inputs.get(0), axis);
		}
		if (isAmong(BROADCASTING, op)) {
			return ofAll(inputs, axis - rank);
		}
		return switch (op.getOp()) {
			case "Fill" -> ofSize(inputs.get(0), axis);
			case "Transpose" -> of(inputs.get(0), axes(op, 1, rank).get(axis));
			case "ExpandDims" -> of(inputs.get(0), (axis > axes(op, 1, rank).get(0)) ? axis - 1 : axis);
			case "Any", "All", "Max", "Min", "Sum", "Mean" -> of(inputs.get(0), axisBeforeReduction(op, axis));
			case "ConcatV2" -> {
				OpTranslation.refuseUnless(axes(op, inputs.size() - 1, rank).get(0) != axis);
				yield ofAll(inputs.subList(0, inputs.size() - 1), axis - rank);
			}
			case "GatherV2" -> {
				OpTranslation.refuseUnless(axes(op, 2, rank(inputs.get(0))).get(0) == 0 && axis < rank(inputs.get(1))
						&& Attrs.get(op, "batch_dims").getI() == 0);
				yield of(inputs.get(1), axis);
			}
			case "MatMul", "BatchMatMulV2" -> {
				OpTranslation.refuseUnless(isProductOfRows(op));
				yield of(inputs.get(0), axis);
			}
			default -> throw new OpTranslation.UntranslatableException();
		};
	}

	/** The axis counts from the end. An input that lacks it is repeated along it. */
	private Set<Source> ofAll(List<String> inputs, int axis) {
		Set<Source> all = new LinkedHashSet<>();
		inputs.stream()
			.filter(input -> rank(input) + axis >= 0 && this.graph.shape(input).get(rank(input) + axis) != 1)
			.forEach(input -> all.addAll(of(input, rank(input) + axis)));
		OpTranslation.refuseUnless(!all.isEmpty());
		return all;
	}

	private int axisBeforeReduction(NodeDef op, int axis) {
		int rank = rank(op.getInput(0));
		List<Integer> gone = Attrs.get(op, "keep_dims").getB() ? List.of() : axes(op, 1, rank);
		return IntStream.range(0, rank).filter(kept -> !gone.contains(kept)).toArray()[axis];
	}

	private boolean isProductOfRows(NodeDef op) {
		Shape weights = this.graph.shape(op.getInput(1));
		return Stream.of("transpose_a", "transpose_b", "adj_x", "adj_y").noneMatch(flag -> Attrs.get(op, flag).getB())
				&& weights.numDimensions() == 2 && weights.size() > 0
				&& this.graph.shape(op.getInput(0)).get(rank(op.getInput(0)) - 1) == weights.get(0);
	}

	private List<Integer> axes(NodeDef op, int input, int rank) {
		Tensor axes = this.graph.literal(op.getInput(input)).orElseThrow(OpTranslation.UntranslatableException::new);
		return Arrays.stream(axes.cast(DType.INT64).toLongArray())
			.mapToObj(axis -> OpTranslation.axis(axis, rank))
			.toList();
	}

	private int rank(String tensor) {
		return this.graph.shape(tensor).numDimensions();
	}

	private static boolean isAmong(String types, NodeDef op) {
		return List.of(types.split(" ")).contains(op.getOp());
	}

	/**
	 * An open axis of a tensor, or else a fixed length.
	 *
	 * @param tensor empty for a fixed length
	 * @param number the axis, or the fixed length
	 */
	record Source(String tensor, long number) {

		static Source fixed(long length) {
			return new Source("", length);
		}

		boolean isFixed() {
			return this.tensor.isEmpty();
		}

	}

}
