package io.tensorflux.internal.onnx;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.optimize.WorkingGraph;
import io.tensorflux.internal.support.Shapes;

/**
 * Follows the small tensors of integers in which a graph computes shapes. Each element is
 * a {@link Polynomial} of the lengths that are open, and of elements that cannot be
 * followed.
 */
final class SizeValues {

	private static final int MAX_ELEMENTS = 16;

	/** The name of an open length starts with this. */
	private static final String LENGTH = "#";

	private final WorkingGraph graph;

	private final Map<String, Optional<List<Polynomial>>> known = new HashMap<>();

	SizeValues(WorkingGraph graph) {
		this.graph = graph;
	}

	/** No tensor in a faster graph is empty, so every length is positive. */
	static boolean isPositive(Polynomial size) {
		return !size.terms().isEmpty() && size.terms().values().stream().allMatch(factor -> factor > 0)
				&& size.names().stream().allMatch(name -> name.startsWith(LENGTH));
	}

	/** Returns the elements in order, if the tensor has a few integers. */
	Optional<List<Polynomial>> of(String tensor) {
		Optional<List<Polynomial>> elements = this.known.getOrDefault(tensor, Optional.empty());
		Shape shape = this.graph.shape(tensor);
		if (!this.known.containsKey(tensor) && shape.size() >= 0 && shape.size() <= MAX_ELEMENTS
				&& Set.of(DataType.DT_INT32, DataType.DT_INT64).contains(this.graph.type(tensor))) {
			elements = Optional.of(follow(tensor)
				.filter(found -> found.size() == shape.size() && found.stream().allMatch(SizeValues::isExact))
				.orElseGet(() -> LongStream.range(0, shape.size())
					.mapToObj(i -> Polynomial.named(tensor + "@" + i))
					.toList()));
			this.known.put(tensor, elements);
		}
		return elements;
	}

	/** Returns the lengths of a tensor whose rank is known. */
	List<Polynomial> lengths(String tensor) {
		return IntStream.range(0, this.graph.shape(tensor).numDimensions())
			.mapToObj(axis -> length(tensor, axis))
			.toList();
	}

	Polynomial length(String tensor, int axis) {
		long fixed = this.graph.shape(tensor).get(axis);
		if (fixed >= 0) {
			return Polynomial.of((double) fixed);
		}
		NodeDef node = this.graph.node(tensor);
		if (node.getOp().equals("ExpandDims") && this.graph.literal(node.getInput(1)).isPresent()) {
			int added = Math.floorMod(this.graph.literal(node.getInput(1)).get().cast(DType.INT64).toLongArray()[0],
					this.graph.shape(tensor).numDimensions());
			return length(node.getInput(0), (axis > added) ? axis - 1 : axis);
		}
		return Polynomial.named(LENGTH + tensor + "@" + axis);
	}

	/** Beyond this, the graph's own integers could wrap around. */
	private static boolean isExact(Polynomial element) {
		return element.terms().values().stream().allMatch(factor -> Math.abs(factor) <= Integer.MAX_VALUE);
	}

	private Optional<List<Polynomial>> follow(String tensor) {
		NodeDef node = this.graph.node(tensor);
		if (this.graph.literal(tensor).isPresent()) {
			return this.graph.literal(tensor)
				.map(value -> Arrays.stream(value.cast(DType.FLOAT64).toDoubleArray())
					.mapToObj(Polynomial::of)
					.toList());
		}
		List<String> inputs = GraphBody.dataInputs(node);
		return switch (node.getOp()) {
			case "Shape" -> Optional.of(lengths(inputs.get(0)));
			case "Cast", "Identity", "Reshape" -> of(inputs.get(0));
			case "Pack" -> (Attrs.get(node, "axis").getI() == 0) ? joined(inputs) : Optional.empty();
			case "ConcatV2" ->
				(isVector(tensor) || integers(inputs.get(inputs.size() - 1)).filter(axis -> axis[0] == 0).isPresent())
						? joined(inputs.subList(0, inputs.size() - 1)) : Optional.empty();
			case "GatherV2" ->
				isVector(inputs.get(0)) ? picked(inputs.get(0), integers(inputs.get(1))) : Optional.empty();
			case "StridedSlice" -> picked(inputs.get(0), slicedPlaces(node));
			case "Prod" -> of(inputs.get(0)).filter(all -> this.graph.shape(tensor).size() == 1)
				.map(all -> List.of(all.stream().reduce(Polynomial.of(1), Polynomial::times)));
			case "Add", "AddV2" -> combined(inputs, Polynomial::plus);
			case "Sub" -> combined(inputs, Polynomial::minus);
			case "Mul" -> combined(inputs, Polynomial::times);
			default -> Optional.empty();
		};
	}

	private boolean isVector(String tensor) {
		return this.graph.shape(tensor).numDimensions() == 1;
	}

	private Optional<long[]> integers(String tensor) {
		return this.graph.literal(tensor).map(value -> value.cast(DType.INT64).toLongArray());
	}

	private Optional<List<Polynomial>> joined(List<String> parts) {
		return Optional.of(parts.stream().flatMap(part -> of(part).stream()).flatMap(List::stream).toList());
	}

	private Optional<List<Polynomial>> picked(String tensor, Optional<long[]> places) {
		return of(tensor).flatMap(
				all -> places.filter(some -> Arrays.stream(some).allMatch(place -> place >= 0 && place < all.size()))
					.map(some -> Arrays.stream(some).mapToObj(place -> all.get((int) place)).toList()));
	}

	/**
	 * The result's own shape tells how many elements a slice of the first axis takes, if
	 * its step is one.
	 */
	private Optional<long[]> slicedPlaces(NodeDef slice) {
		Shape whole = this.graph.shape(slice.getInput(0));
		if (whole.numDimensions() < 1 || whole.size() <= 0) {
			return Optional.empty();
		}
		long length = whole.get(0);
		boolean isPlain = integers(slice.getInput(3)).filter(steps -> Arrays.equals(steps, new long[] { 1 }))
			.isPresent() && Attrs.get(slice, "ellipsis_mask").getI() == 0
				&& Attrs.get(slice, "new_axis_mask").getI() == 0;
		boolean fromStart = (Attrs.get(slice, "begin_mask").getI() & ~Attrs.get(slice, "shrink_axis_mask").getI()) != 0;
		return integers(slice.getInput(1)).filter(begin -> isPlain).map(begin -> {
			long first = (fromStart ? 0 : ((begin[0] < 0) ? begin[0] + length : begin[0])) * whole.size() / length;
			return LongStream.range(first, first + this.graph.shape(WorkingGraph.output(slice)).size()).toArray();
		});
	}

	private Optional<List<Polynomial>> combined(List<String> inputs, BinaryOperator<Polynomial> op) {
		return of(inputs.get(0))
			.flatMap(
					left -> of(inputs.get(1))
						.filter(right -> !left.isEmpty() && !right.isEmpty()
								&& (left.size() == 1 || right.size() == 1
										|| Shapes.same(this.graph.shape(inputs.get(0)),
												this.graph.shape(inputs.get(1)))))
						.map(right -> IntStream.range(0, Math.max(left.size(), right.size()))
							.mapToObj(i -> op.apply(left.get(i % left.size()), right.get(i % right.size())))
							.toList()));
	}

}
