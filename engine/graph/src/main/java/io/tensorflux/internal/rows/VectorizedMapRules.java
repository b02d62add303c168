package io.tensorflux.internal.rows;

import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.rows.Value.Dependence;

/** The idioms in which {@code tf.vectorized_map} writes a function of one row for all. */
final class VectorizedMapRules {

	private VectorizedMapRules() {
	}

	static void addTo(RuleTable table) {
		table.add("Greater", step -> (step.take(0).isScalar(Size.ROWS) && step.peek(1).isScalar(Size.ONE))
				? Value.idiom(Role.SEVERAL_ROWS, 0) : null);
		// The number of a lone row is zero anyway.
		table.add("SelectV2", step -> (step.take(0).is(Role.SEVERAL_ROWS) && step.take(1).is(Dependence.ROW_NUMBER)
				&& step.peek(2).isScalar(Size.ZERO)) ? step.peek(1) : null);
		table.addMany("DynamicPartition", VectorizedMapRules::partition);
		table.add("DynamicStitch", VectorizedMapRules::stitch);
		addSwap(table);
	}

	/**
	 * A matrix times each row swaps the first two axes. If either has the length one, it
	 * skips the transposition, since the reshape that follows then does the same.
	 */
	private static void addSwap(RuleTable table) {
		table.add("Minimum", step -> {
			Size second = step.peek(1).only();
			return (step.take(0).isScalar(Size.ROWS) && second != null && second.isFixed() && step.peek(1).rank() == 0)
					? Value.scalar(Size.varying()).as(Role.SHORTER_AXIS, 0, step.peek(1)) : null;
		});
		table.add("Equal", step -> (step.take(0).is(Role.SHORTER_AXIS) && Value.scalar(Size.ONE).equals(step.peek(1)))
				? Value.of(Dependence.SIZES, List.of()).as(Role.SWAP_IS_RESHAPE, 0, step.peek(0).source()) : null);
		table.add("Select SelectV2",
				step -> (step.take(0).is(Role.SWAP_IS_RESHAPE) && step.constants(1).equals(List.of(0L, 1L, 2L))
						&& step.constants(2).equals(List.of(1L, 0L, 2L)))
								? Value.of(Dependence.SIZES, step.dims(1)).as(Role.SWAP, 0, step.peek(0).source())
								: null);
		table.add("Transpose", step -> {
			Value second = step.take(1).source();
			if (!step.peek(1).is(Role.SWAP) || second == null || !step.peek(0).startsWith(Size.ROWS)
					|| !step.dims(0).get(1).equals(second.only())) {
				return null;
			}
			List<Size> dims = step.dims(0);
			return step.mixed(NotProvenException.unknown("depends on the size of the batch"))
				.as(Role.SWAPPED, 0, step.moved(List.of(dims.get(1), dims.get(0), dims.get(2))));
		});
		table.add("Reshape", step -> {
			Value swapped = step.take(0).source();
			return (step.peek(0).is(Role.SWAPPED) && swapped != null && step.sizes(1).equals(swapped.dims())) ? swapped
					: null;
		});
	}

	/** A branch divides the row numbers by its condition. */
	private static @Nullable List<Value> partition(Step step) {
		if (!step.take(0).is(Dependence.ROW_NUMBER) || !step.take(1).is(Dependence.ROWS)
				|| !step.inputs.stream().allMatch(input -> List.of(Size.ROWS).equals(input.dims()))) {
			return null;
		}
		List<Size> parts = Stream.generate(() -> Size.of(Extent.Kind.ITEMS, Size.newId()))
			.limit(step.outputTypes.size())
			.toList();
		return parts.stream()
			.map(part -> Value.of(Dependence.ROW_NUMBER, List.of(part)).as(Role.PART, 0, Value.vector(parts)))
			.toList();
	}

	/** Its inputs are the row numbers of each part, and then each part's results. */
	private static @Nullable Value stitch(Step step) {
		int count = step.inputs.size() / 2;
		Value all = step.peek(0).source();
		step.takeAll();
		if (all == null || !IntStream.range(0, count)
			.allMatch(i -> step.peek(i).is(Role.PART) && step.peek(count + i).is(Dependence.ROWS)
					&& step.peek(count + i).startsWith(step.dims(i).get(0)))) {
			return null;
		}
		List<Size> parts = IntStream.range(0, count).mapToObj(i -> step.dims(i).get(0)).toList();
		List<Size> dims = step.dims(count);
		dims.set(0, Size.ROWS);
		return Set.copyOf(parts).equals(Set.copyOf(Objects.requireNonNull(all.content()))) ? Value.rows(dims, Size.ONE)
				: null;
	}

}
