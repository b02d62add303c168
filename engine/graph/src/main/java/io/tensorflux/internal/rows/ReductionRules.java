package io.tensorflux.internal.rows;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.rows.Value.Dependence;

/** Ops that combine elements along some axes. None of those may hold rows. */
final class ReductionRules {

	private ReductionRules() {
	}

	static void addTo(RuleTable table) {
		table.add("All Max Min", ReductionRules::overAllRows);
		table.add("Less LessEqual", step -> boundOnAllRows(step, 0, 1));
		table.add("Greater GreaterEqual", step -> boundOnAllRows(step, 1, 0));
		table.add("LogicalAnd", ReductionRules::bothForAllRows);
		table.add("Sum Mean Max Min Prod Any All EuclideanNorm ReduceJoin ArgMax ArgMin", ReductionRules::reduce);
		table.add("Cumsum Cumprod CumulativeLogsumexp ReverseV2", step -> along(step, step.constants(1)));
		table.add("Roll", step -> along(step, step.constants(2)));
		table.add("Softmax LogSoftmax LRN", step -> along(step, List.of(-1L)));
		table.add("MatrixBandPart MatrixInverse Cholesky", step -> along(step, List.of(-2L, -1L)));
		table.add("FFT IFFT", step -> along(step, List.of(-1L)));
		table.add("FFT2D IFFT2D", step -> along(step, List.of(-2L, -1L)));
		table.add("RFFT IRFFT RFFT2D IRFFT2D", ReductionRules::realTransform);
		table.add("LowerBound UpperBound", step -> {
			List<Size> dims = step.dims(1);
			step.dims(0).get(1).requireFixed();
			step.dims(0).get(0).requireSame(dims.get(0));
			return step.computed(dims, 0, 1);
		});
		table.addMany("TopKV2", step -> {
			List<Size> dims = step.dims(0);
			dims.remove(dims.size() - 1).requireFixed().requireRoom(step.sizes(1).get(0));
			dims.add(step.sizes(1).get(0).requireFixed());
			return Collections.nCopies(2, step.computed(dims, 0));
		});
		table.add("ReverseSequence", step -> {
			List<Size> dims = step.dims(0);
			dims.get((int) step.attribute("seq_dim").getI()).requireFixed();
			dims.get((int) step.attribute("batch_dim").getI()).requireSame(step.dims(1).get(0));
			return step.computed(dims, 0, 1);
		});
		table.addMany("SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits", step -> {
			List<Size> dims = step.dims(0);
			dims.get(1).requireFixed();
			dims.get(0).requireSame(step.dims(1).get(0));
			return List.of(step.computed(dims.subList(0, 1), 0, 1), step.computed(dims, 0, 1));
		});
	}

	private static Value along(Step step, List<Long> axes) {
		List<Size> dims = step.dims(0);
		axes.forEach(axis -> dims.get(Step.index(axis, dims.size())).requireFixed());
		return step.computed(dims, 0);
	}

	/** The second input has the signal's length along each of the last axes. */
	private static Value realTransform(Step step) {
		List<Size> dims = step.dims(0);
		List<Size> lengths = step.sizes(1);
		Size last = lengths.get(lengths.size() - 1).requireFixed();
		if (step.type().startsWith("RFFT")) {
			lengths.set(lengths.size() - 1, last.isConstant() ? Size.of(last.factor() / 2 + 1) : Size.unknown());
		}
		for (int i = 0; i < lengths.size(); i++) {
			dims.set(dims.size() - lengths.size() + i, lengths.get(i).requireFixed()).requireFixed();
		}
		return step.computed(dims, 0);
	}

	private static Value reduce(Step step) {
		List<Size> dims = step.dims(0);
		List<Integer> axes = step.constants(1)
			.stream()
			.map(axis -> Step.index(axis, dims.size()))
			.distinct()
			.sorted(Comparator.reverseOrder())
			.toList();
		for (int axis : axes) {
			dims.remove(axis).requireFixed();
			if (step.flag("keep_dims")) {
				dims.add(axis, Size.ONE);
			}
		}
		return step.computed(dims, 0);
	}

	/**
	 * Such a result is mixed. But an assertion on it may fail for the same rows as it
	 * would alone.
	 */
	private static @Nullable Value overAllRows(Step step) {
		Value input = step.take(0);
		if (input.is(Role.FOR_ALL_ROWS)) {
			return input;
		}
		List<Size> axes = step.peek(1).content();
		if (!input.is(Dependence.ROWS) || axes == null || axes.stream().distinct().count() != input.rank()
				|| !axes.stream().allMatch(axis -> axis.isConstant() && axis.factor() >= 0) || step.flag("keep_dims")) {
			return null;
		}
		return step.mixed(NotProvenException.acrossRows()).withDims(List.of()).as(switch (step.type()) {
			case "All" -> Role.FOR_ALL_ROWS;
			case "Max" -> Role.LARGEST;
			default -> Role.SMALLEST;
		});
	}

	private static @Nullable Value boundOnAllRows(Step step, int lower, int upper) {
		if (step.peek(lower).is(Role.LARGEST) || step.peek(upper).is(Role.SMALLEST)) {
			int extreme = step.peek(lower).is(Role.LARGEST) ? lower : upper;
			Value bound = step.peek(1 - extreme);
			return (bound.is(Dependence.FIXED) && bound.rank() == 0) ? step.take(extreme).as(Role.FOR_ALL_ROWS) : null;
		}
		return null;
	}

	private static @Nullable Value bothForAllRows(Step step) {
		step.takeAll();
		return step.inputs.stream()
			.allMatch(input -> input.is(Role.FOR_ALL_ROWS) || (input.is(Dependence.FIXED) && input.rank() == 0))
					? step.inputs.stream().filter(input -> input.is(Role.FOR_ALL_ROWS)).findFirst().orElse(null) : null;
	}

}
