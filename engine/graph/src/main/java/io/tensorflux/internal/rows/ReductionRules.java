package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.rows.TensorFacts.Dependence;

/** Reductions, transforms and products. No axis that they combine may hold rows. */
final class ReductionRules {

	private ReductionRules() {
	}

	static void addTo(RuleTable table) {
		table.add("All Max Min", ReductionRules::overAllRows);
		table.add("Less LessEqual", op -> boundOnAllRows(op, 0, 1));
		table.add("Greater GreaterEqual", op -> boundOnAllRows(op, 1, 0));
		table.add("LogicalAnd", ReductionRules::bothForAllRows);
		table.add("Sum Mean Max Min Prod Any All EuclideanNorm ReduceJoin ArgMax ArgMin", ReductionRules::reduce);
		table.add("Cumsum Cumprod CumulativeLogsumexp ReverseV2", op -> along(op, op.constants(1)));
		table.add("Roll", op -> along(op, op.constants(2)));
		table.add("Softmax LogSoftmax LRN FFT IFFT", op -> along(op, List.of(-1L)));
		table.add("MatrixBandPart MatrixInverse Cholesky FFT2D IFFT2D", op -> along(op, List.of(-2L, -1L)));
		table.add("RFFT IRFFT RFFT2D IRFFT2D", ReductionRules::realTransform);
		table.add("LowerBound UpperBound", op -> {
			List<SizeFormula> dims = op.dims(1);
			op.dims(0).get(1).requireFixed();
			op.dims(0).get(0).requireSame(dims.get(0));
			return op.computed(dims, 0, 1);
		});
		table.addMany("TopKV2", op -> {
			List<SizeFormula> dims = op.dims(0);
			dims.remove(dims.size() - 1).requireFixed().requireRoom(op.sizes(1).get(0));
			dims.add(op.sizes(1).get(0).requireFixed());
			return Collections.nCopies(2, op.computed(dims, 0));
		});
		table.add("ReverseSequence", op -> {
			List<SizeFormula> dims = op.dims(0);
			dims.get((int) op.attribute("seq_dim").getI()).requireFixed();
			dims.get((int) op.attribute("batch_dim").getI()).requireSame(op.dims(1).get(0));
			return op.computed(dims, 0, 1);
		});
		table.addMany("SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits", op -> {
			List<SizeFormula> dims = op.dims(0);
			dims.get(1).requireFixed();
			dims.get(0).requireSame(op.dims(1).get(0));
			return List.of(op.computed(dims.subList(0, 1), 0, 1), op.computed(dims, 0, 1));
		});
		table.add("MatMul", op -> matrixProduct(op, "transpose_a", "transpose_b"));
		table.add(OpTrait.BATCHED_PRODUCT.names(), op -> matrixProduct(op, "adj_x", "adj_y"));
		table.add("Einsum", op -> einsum(op, Attrs.text(op.node, "equation")));
	}

	private static TensorFacts along(OpFacts op, List<Long> axes) {
		List<SizeFormula> dims = op.dims(0);
		axes.forEach(axis -> dims.get(OpFacts.index(axis, dims.size())).requireFixed());
		return op.computed(dims, 0);
	}

	/** The second input has the signal's length along each of the last axes. */
	private static TensorFacts realTransform(OpFacts op) {
		List<SizeFormula> dims = op.dims(0);
		List<SizeFormula> lengths = op.sizes(1);
		SizeFormula last = lengths.get(lengths.size() - 1).requireFixed();
		if (op.type().startsWith("RFFT")) {
			lengths.set(lengths.size() - 1,
					last.isConstant() ? SizeFormula.of(last.factor() / 2 + 1) : SizeFormula.unknown());
		}
		for (int i = 0; i < lengths.size(); i++) {
			dims.set(dims.size() - lengths.size() + i, lengths.get(i).requireFixed()).requireFixed();
		}
		return op.computed(dims, 0);
	}

	private static TensorFacts reduce(OpFacts op) {
		List<SizeFormula> dims = op.dims(0);
		for (int axis : OpFacts.lastFirst(op.constants(1), dims.size())) {
			dims.remove(axis).requireFixed();
			if (op.flag("keep_dims")) {
				dims.add(axis, SizeFormula.ONE);
			}
		}
		return op.computed(dims, 0);
	}

	/**
	 * Follows a reduction over all rows. Its result mixes them, but an assertion on it
	 * may still fail exactly when it would fail for some row alone.
	 */
	private static @Nullable TensorFacts overAllRows(OpFacts op) {
		TensorFacts input = op.take(0);
		if (input.is(Role.FOR_ALL_ROWS)) {
			return input;
		}
		List<SizeFormula> axes = op.peek(1).content();
		if (!input.is(Dependence.ROWS) || axes == null || axes.stream().distinct().count() != input.rank()
				|| !axes.stream().allMatch(axis -> axis.isConstant() && axis.factor() >= 0) || op.flag("keep_dims")) {
			return null;
		}
		return op.mixed(NotProvenException.acrossRows()).withDims(List.of()).as(switch (op.type()) {
			case "All" -> Role.FOR_ALL_ROWS;
			case "Max" -> Role.LARGEST;
			default -> Role.SMALLEST;
		});
	}

	private static @Nullable TensorFacts boundOnAllRows(OpFacts op, int lower, int upper) {
		int extreme = op.peek(lower).is(Role.LARGEST) ? lower : upper;
		boolean bounded = op.peek(lower).is(Role.LARGEST) || op.peek(upper).is(Role.SMALLEST);
		return (bounded && op.peek(1 - extreme).isFixedScalar()) ? op.take(extreme).as(Role.FOR_ALL_ROWS) : null;
	}

	private static @Nullable TensorFacts bothForAllRows(OpFacts op) {
		return op.takeAll().stream().allMatch(input -> input.is(Role.FOR_ALL_ROWS) || input.isFixedScalar())
				? op.inputs.stream().filter(input -> input.is(Role.FOR_ALL_ROWS)).findFirst().orElse(null) : null;
	}

	private static TensorFacts matrixProduct(OpFacts op, String firstFlag, String secondFlag) {
		return einsum(op,
				(op.flag(firstFlag) ? "...ki," : "...ik,") + (op.flag(secondFlag) ? "...jk" : "...kj") + "->...ij");
	}

	private static TensorFacts einsum(OpFacts op, String equation) {
		String[] sides = equation.replace("...", ".").split("->", -1);
		String[] operands = sides[0].split(",", -1);
		Map<Character, SizeFormula> named = new HashMap<>();
		List<SizeFormula> unnamed = List.of();
		for (int input = 0; input < operands.length; input++) {
			String labels = operands[input];
			List<SizeFormula> dims = (op.peek(input).dims() == null && op.type().equals("MatMul"))
					? new ArrayList<>(List.of(SizeFormula.unknown(), SizeFormula.unknown())) : op.dims(input);
			int dots = labels.indexOf('.');
			if (dots >= 0) {
				List<SizeFormula> covered = dims.subList(dots, dots + dims.size() - labels.length() + 1);
				unnamed = SizeFormula.broadcast(unnamed, covered);
				covered.clear();
			}
			String letters = labels.replace(".", "");
			for (int axis = 0; axis < letters.length(); axis++) {
				char label = letters.charAt(axis);
				named.merge(label, (sides[1].indexOf(label) < 0) ? dims.get(axis).requireFixed() : dims.get(axis),
						SizeFormula::requireSame);
			}
		}
		List<SizeFormula> dims = new ArrayList<>();
		for (char label : sides[1].toCharArray()) {
			dims.addAll((label == '.') ? unnamed : List.of(Objects.requireNonNull(named.get(label))));
		}
		if (sides[1].indexOf('.') < 0) {
			unnamed.forEach(SizeFormula::requireFixed);
		}
		return op.computed(dims, IntStream.range(0, operands.length).toArray());
	}

}
