package io.tensorflux.internal.bounds;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PrimitiveIterator;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.Port;

/**
 * Stands in for the checks in a graph that TensorFlow does not run. Such a graph has no
 * op that is sized by a caller's values, so the shapes of the arguments tell before the
 * call how large the {@linkplain NeededChecks risky} results will be. The forecast is
 * rough, and so it refuses nothing. It only sends a call to the saved graph.
 * <p>
 * Longer arguments never give smaller results. So the longest that have fitted are kept,
 * and a call within those costs only a comparison.
 */
public final class SizeForecast {

	private final GraphBody body;

	private final Map<String, NodeDef> nodes;

	private final Collection<BoundedOp> risky;

	private volatile List<double[]> fitting = List.of();

	/** Takes a body without calls, whose ops record their shapes. */
	public SizeForecast(GraphBody body, long limit) {
		this.risky = new NeededChecks(body, false, limit, NeededChecks.LONG_AXIS).ops.values();
		this.body = this.risky.isEmpty() ? GraphBody.of(List.of(), List.of()) : body;
		this.nodes = GraphBody.byName(this.body.nodes());
	}

	/**
	 * Tells whether the parts of a call, joined along their first axis, fit the limit.
	 */
	public boolean fits(List<List<Tensor>> parts) {
		if (this.risky.isEmpty()) {
			return true;
		}
		List<double[]> known = this.fitting;
		List<double[]> given = new ArrayList<>();
		boolean isWithin = !known.isEmpty();
		for (int i = 0; i < parts.get(0).size(); i++) {
			Tensor first = parts.get(0).get(i);
			double[] dims = new double[first.rank()];
			for (int axis = 0; axis < dims.length; axis++) {
				dims[axis] = first.dim(axis);
			}
			for (int part = 1; part < parts.size(); part++) {
				dims[0] += parts.get(part).get(i).dim(0);
			}
			for (int axis = 0; isWithin && axis < dims.length; axis++) {
				isWithin = dims.length == known.get(i).length && dims[axis] <= known.get(i)[axis];
			}
			given.add(dims);
		}
		return isWithin || fitsAnew(given, known);
	}

	private boolean fitsAnew(List<double[]> given, List<double[]> known) {
		List<double[]> both = known.isEmpty() ? given
				: IntStream.range(0, given.size())
					.mapToObj(i -> ShapeProductBounds.broadcastDims(given.get(i), known.get(i)))
					.toList();
		for (List<double[]> tried : List.of(both, given)) {
			if (new Lengths(tried).fit()) {
				this.fitting = tried;
				return true;
			}
		}
		return false;
	}

	/** The lengths of all tensors, for one set of arguments. */
	private final class Lengths {

		private final Map<String, double[]> tensors = new HashMap<>();

		private final LargestValues values = new LargestValues(SizeForecast.this.nodes, this::of, 0);

		Lengths(List<double[]> arguments) {
			for (int i = 0; i < arguments.size(); i++) {
				this.tensors.put(SizeForecast.this.body.inputs().get(i) + ":0", arguments.get(i));
			}
			// In this order, no op has to recurse to its inputs.
			SizeForecast.this.body.inRunningOrder().forEach(node -> of(node.getName()));
		}

		boolean fit() {
			return SizeForecast.this.risky.stream()
				.allMatch(op -> BoundedCall.product(of(op.node.getName()))
						* BoundedOp.bytesOf(op.resultType) <= op.limit);
		}

		private double[] of(String tensor) {
			double[] lengths = this.tensors.get(GraphBody.canonical(tensor));
			if (lengths == null) {
				long[] recorded = recorded(tensor);
				lengths = Arrays.stream(recorded).asDoubleStream().toArray();
				if (Arrays.stream(recorded).anyMatch(length -> length < 0)) {
					double[] found = follow(GraphBody.find(SizeForecast.this.nodes, tensor), recorded);
					for (int axis = 0; axis < lengths.length; axis++) {
						lengths[axis] = (recorded[axis] >= 0) ? recorded[axis]
								: ((axis < found.length) ? Math.max(1, found[axis]) : 1);
					}
				}
				this.tensors.put(GraphBody.canonical(tensor), lengths);
			}
			return lengths;
		}

		private long[] recorded(String tensor) {
			return Objects.requireNonNullElse(
					NeededChecks.shapeOf(GraphBody.find(SizeForecast.this.nodes, tensor), Port.parse(tensor).index())
						.asArray(),
					new long[0]);
		}

		private double[] follow(NodeDef node, long[] result) {
			List<String> in = GraphBody.dataInputs(node);
			if (in.isEmpty()) {
				return new double[0];
			}
			double[] first = of(in.get(0));
			return switch (node.getOp()) {
				case "Fill", "Conv2DBackpropInput", "Conv3DBackpropInputV2" -> sizes(in.get(0), result.length);
				case "BroadcastTo" -> sizes(in.get(1), result.length);
				case "Range" -> sizes(in.get(1), 1);
				case "Tile" -> each(first, axis -> first[axis] * sizes(in.get(1), first.length)[axis]);
				case "ResizeBilinear", "ResizeNearestNeighbor" ->
					each(first, axis -> (axis == 1 || axis == 2) ? sizes(in.get(1), 2)[axis - 1] : first[axis]);
				case "Reshape" -> reshaped(first, in.get(1), result.length);
				case "Transpose" -> each(first, axis -> first[axis(in.get(1), axis, first.length)]);
				case "ConcatV2" -> joined(in);
				case "Gather",
						"GatherV2" ->
					ShapeProductBounds.gathered(first, of(in.get(1)),
							(in.size() > 2) ? axis(in.get(2), 0, first.length) : 0,
							(int) Attrs.get(node, "batch_dims").getI());
				case "MatMul", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3" ->
					ShapeProductBounds.matrixProduct(first, of(in.get(1)), name -> Attrs.get(node, name));
				case "Einsum" ->
					ShapeProductBounds.einsum(Attrs.text(node, "equation"), in.stream().map(this::of).toList());
				case "DepthToSpace" ->
					each(first, axis -> first[axis] * ((axis > 0) ? Attrs.get(node, "block_size").getI() : 1));
				case "Conv2D", "Conv3D", "DepthwiseConv2dNative", "MaxPool", "AvgPool", "MaxPool3D", "AvgPool3D" ->
					each(first,
							axis -> Math.ceil(first[axis] / Math.max(1, Attrs.integers(node, "strides").get(axis))));
				default -> broadcasts(node) ? in.stream().map(this::of).reduce(first, ShapeProductBounds::broadcastDims)
						: kept(node, result);
			};
		}

		private static boolean broadcasts(NodeDef node) {
			BoundRule rule = BoundRule.find(node.getOp());
			return rule != null && rule.kind() == BoundRule.Kind.COMBINES;
		}

		/** Any other op keeps the open axes of an input in their order, or drops some. */
		private double[] kept(NodeDef node, long[] result) {
			String input = node.getInput((node.getOp().equals("Split") || node.getOp().equals("Select")) ? 1 : 0);
			double[] lengths = of(input);
			long[] open = recorded(input);
			if (lengths.length == result.length && open.length == result.length) {
				// What is cut from a fixed axis is only ever added to rows of that
				// length.
				return each(lengths, axis -> (open[axis] < 0 || !node.getOp().endsWith("Slice")) ? lengths[axis] : 1);
			}
			PrimitiveIterator.OfDouble remaining = IntStream.range(0, open.length)
				.filter(axis -> open[axis] < 0 && !drops(node, axis, open.length))
				.mapToDouble(axis -> lengths[axis])
				.iterator();
			return each(new double[result.length],
					axis -> (result[axis] < 0 && remaining.hasNext()) ? remaining.nextDouble() : 1);
		}

		private boolean drops(NodeDef node, int axis, int rank) {
			if (Attrs.get(node, "keep_dims").hasB()) {
				double[] axes = Objects.requireNonNullElse(this.values.exactly(node.getInput(1)), new double[0]);
				return Arrays.stream(axes).anyMatch(reduced -> Math.floorMod((int) reduced, rank) == axis);
			}
			return Attrs.get(node, "ellipsis_mask").getI() == 0
					&& (Attrs.get(node, "shrink_axis_mask").getI() >> axis & 1) == 1;
		}

		private double[] reshaped(double[] input, String shape, int rank) {
			double[] sizes = sizes(shape, rank);
			double rest = BoundedCall.product(input) / BoundedCall.product(sizes);
			// An axis that is not told, or cannot be followed, takes what the others
			// leave.
			IntStream.range(0, rank)
				.filter(axis -> sizes[axis] <= 0)
				.reduce((a, b) -> b)
				.ifPresent(axis -> sizes[axis] = rest);
			return sizes;
		}

		private double[] joined(List<String> in) {
			List<double[]> parts = in.subList(0, in.size() - 1).stream().map(this::of).toList();
			double[] lengths = parts.stream().reduce(new double[0], ShapeProductBounds::broadcastDims);
			int axis = axis(in.get(in.size() - 1), 0, lengths.length);
			lengths[axis] = parts.stream().mapToDouble(part -> (axis < part.length) ? part[axis] : 0).sum();
			return lengths;
		}

		/** A size that cannot be followed is given as zero. */
		private double[] sizes(String tensor, int count) {
			double[] found = this.values.of(tensor);
			NodeDef node = GraphBody.find(SizeForecast.this.nodes, tensor);
			if (found == null && node.getOp().equals("Pack") && node.getInputCount() == count) {
				return each(new double[count], axis -> sizes(node.getInput(axis), 1)[0]);
			}
			return each(new double[count],
					axis -> (found != null && found.length > 0) ? found[axis % found.length] : 0);
		}

		private int axis(String tensor, int index, int rank) {
			return Math.floorMod((int) sizes(tensor, index + 1)[index], rank);
		}

		private static double[] each(double[] like, IntToDoubleFunction length) {
			return IntStream.range(0, like.length).mapToDouble(length).toArray();
		}

	}

}
