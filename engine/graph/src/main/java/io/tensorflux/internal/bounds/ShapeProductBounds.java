package io.tensorflux.internal.bounds;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;

import io.tensorflux.internal.graph.OpTrait;

import static io.tensorflux.internal.bounds.BoundRule.Kind.COMBINES;
import static io.tensorflux.internal.bounds.BoundRule.Kind.DOUBLES;
import static io.tensorflux.internal.bounds.BoundRule.Kind.GROWS;
import static io.tensorflux.internal.bounds.BoundedCall.product;
import static io.tensorflux.internal.bounds.BoundedCall.productFrom;

/**
 * The rules for ops whose result is large because the shapes of their inputs multiply.
 */
final class ShapeProductBounds {

	static final String BROADCASTING = """
			Add AddV2 Sub Mul MulNoNan Div DivNoNan RealDiv FloorDiv TruncateDiv Mod FloorMod TruncateMod Pow Maximum
			Minimum SquaredDifference Atan2 Xlogy Xlog1py Xdivy Igamma Igammac Zeta Polygamma NextAfter Complex Equal
			NotEqual Less LessEqual Greater GreaterEqual LogicalAnd LogicalOr BitwiseAnd BitwiseOr BitwiseXor LeftShift
			RightShift""";

	private static final int FEW_LABELS = 1024;

	private ShapeProductBounds() {
	}

	static void addTo(BoundRule.Table table) {
		table.add(COMBINES, BROADCASTING, op -> {
			double elements = broadcast(op.in(0).dims(), op.in(1).dims());
			return op.givesStrings() ? op.copies(elements, "x") + op.copies(elements, "y") : op.result(elements);
		});
		table.add(COMBINES, "SelectV2", ShapeProductBounds::select);
		table.add(COMBINES, "MatMul " + OpTrait.BATCHED_PRODUCT.names(),
				op -> op.result(product(matrixProduct(op.in(0).dims(), op.in(1).dims(), op::attribute))));
		table.add(COMBINES, "Einsum", op -> op.result(product(einsum(op.attribute("equation").getS().toStringUtf8(),
				op.list("inputs").stream().map(OpInput::dims).toList()))));
		table.add(GROWS, "MatrixDiag", op -> {
			double[] dims = op.dims("diagonal");
			return op.result(product(dims) * dims[dims.length - 1]);
		});
		table.add(GROWS, "Diag", op -> op.result(Math.pow(product(op.dims("diagonal")), 2)));
		// A decoded picture takes four times as much once it is made of floats.
		table.add(GROWS, "Cast", op -> (op.typeOf("x") == DataType.DT_UINT8 || op.typeOf("x") == DataType.DT_UINT16)
				? op.result(product(op.dims("x"))) : 0);
		table.add(GROWS, "Gather GatherV2 ResourceGather", ShapeProductBounds::gather);
		table.add(GROWS, "GatherNd ResourceGatherNd", op -> {
			double[] indices = op.dims("indices");
			double elements = product(indices, 0, indices.length - 1)
					* productFrom(op.in(0).dims(), (int) indices[indices.length - 1]);
			return op.has("params") ? op.copies(elements, "params") : op.result(elements);
		});
		table.add(DOUBLES, "ConcatV2",
				op -> op.list("values")
					.stream()
					.mapToDouble(part -> op.result(part.count()) + (op.givesStrings() ? part.textBytes() : 0))
					.sum());
		table.add(DOUBLES, "StringJoin", op -> {
			List<OpInput> parts = op.list("inputs");
			double count = parts.stream().mapToDouble(OpInput::count).reduce(0, Math::max);
			return op.result(count)
					+ count * parts.stream().mapToDouble(part -> part.textBytes() / Math.max(1, part.count())).sum();
		});
	}

	/** A side that is broadcast may be copied to every place, with its text. */
	private static double select(BoundedCall op) {
		double elements = product(broadcastDims(broadcastDims(op.in(0).dims(), op.in(1).dims()), op.in(2).dims()));
		double bytes = op.result(elements);
		for (String side : List.of("t", "e")) {
			if (op.givesStrings() && product(op.dims(side)) < elements) {
				bytes = Math.max(bytes, op.copies(elements, side));
			}
		}
		return bytes;
	}

	private static double gather(BoundedCall op) {
		double[] params = op.in(0).dims();
		int batchAxes = (int) op.attribute("batch_dims").getI();
		double axis = op.has("axis") ? op.in("axis").number(0) : batchAxes;
		op.require(Math.abs(axis) <= params.length, "got an axis out of range in", "axis");
		double elements = product(gathered(params, op.dims("indices"), (int) axis, batchAxes));
		if (!op.givesStrings() || !op.has("params")) {
			return op.result(elements);
		}
		// The ids may all choose the longest string. For a few labels, that is bound
		// enough.
		double atMost = (product(params) <= FEW_LABELS) ? op.result(elements) + elements * op.in(0).longestText()
				: Double.MAX_VALUE;
		if (atMost <= op.limit()) {
			return atMost;
		}
		if (op.result(elements) > op.limit() || op.in(0).count() == 0) {
			return op.copies(elements, "params");
		}
		return op.result(elements)
				+ gatheredText(op.in(0), op.in("indices"), (int) ((axis < 0) ? axis + params.length : axis),
						(batchAxes < 0) ? batchAxes + op.dims("indices").length : batchAxes);
	}

	/** Adds up the lengths of the strings that a gather chooses. */
	private static double gatheredText(OpInput params, OpInput indices, int axis, int batchAxes) {
		double[] dims = params.dims();
		int outer = (int) product(dims, batchAxes, axis);
		int inner = (int) productFrom(dims, axis + 1);
		int perBatch = (int) productFrom(indices.dims(), batchAxes);
		double bytes = 0;
		for (int i = indices.count() - 1; i >= 0; i--) {
			double index = indices.number(i);
			for (int row = 0; row < outer && index >= 0 && index < dims[axis]; row++) {
				int first = (((i / perBatch) * outer + row) * (int) dims[axis] + (int) index) * inner;
				for (int place = first; place < first + inner; place++) {
					bytes += params.textLength(place);
				}
			}
		}
		return bytes;
	}

	static double[] gathered(double[] params, double[] indices, int axis, int batchAxes) {
		int place = (axis < 0) ? axis + params.length : axis;
		int shared = (batchAxes < 0) ? batchAxes + indices.length : batchAxes;
		double[] result = new double[Math.max(0, params.length - 1 + indices.length - shared)];
		System.arraycopy(params, 0, result, 0, place);
		System.arraycopy(indices, shared, result, place, indices.length - shared);
		System.arraycopy(params, place + 1, result, place + indices.length - shared, params.length - place - 1);
		return result;
	}

	static double broadcast(double[] left, double[] right) {
		return product(broadcastDims(left, right));
	}

	static double[] broadcastDims(double[] left, double[] right) {
		double[] result = ((left.length >= right.length) ? left : right).clone();
		for (int back = Math.min(left.length, right.length); back > 0; back--) {
			result[result.length - back] = Math.max(left[left.length - back], right[right.length - back]);
		}
		return result;
	}

	static double[] matrixProduct(double[] left, double[] right, Function<String, AttrValue> attributes) {
		double[] result = broadcastDims(left, right);
		boolean turnsLeft = attributes.apply("transpose_a").getB() || attributes.apply("adj_x").getB();
		boolean turnsRight = attributes.apply("transpose_b").getB() || attributes.apply("adj_y").getB();
		result[result.length - 2] = left[left.length - (turnsLeft ? 1 : 2)];
		result[result.length - 1] = right[right.length - (turnsRight ? 2 : 1)];
		return result;
	}

	static double[] einsum(String equation, List<double[]> inputs) {
		String[] terms = equation.replace("...", ".").replace("->", ",").split(",", -1);
		Map<Character, double[]> axes = new HashMap<>();
		for (int i = 0; i < inputs.size(); i++) {
			double[] dims = inputs.get(i);
			int axis = 0;
			for (int place = 0; place < terms[i].length(); place++) {
				char letter = terms[i].charAt(place);
				int count = (letter == '.') ? Math.max(0, dims.length - terms[i].length() + 1) : 1;
				axes.merge(letter, Arrays.copyOfRange(dims, axis, axis + count), ShapeProductBounds::broadcastDims);
				axis += count;
			}
		}
		return terms[inputs.size()].chars()
			.mapToObj(letter -> axes.getOrDefault((char) letter, new double[0]))
			.flatMapToDouble(Arrays::stream)
			.toArray();
	}

}
