package io.tensorflux.internal.rows;

import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.rows.TensorFacts.Dependence;

/** The idioms in which {@code tf.vectorized_map} writes a function of one row for all. */
final class VectorizedMapRules {

	private VectorizedMapRules() {
	}

	static void addTo(RuleTable table) {
		table.add("Greater", op -> (op.take(0).isScalar(SizeFormula.ROWS) && op.peek(1).isScalar(SizeFormula.ONE))
				? TensorFacts.idiom(Role.SEVERAL_ROWS, 0) : null);
		// The number of a lone row is zero anyway.
		table.add("SelectV2", op -> (op.take(0).is(Role.SEVERAL_ROWS) && op.take(1).is(Dependence.ROW_NUMBER)
				&& op.peek(2).isScalar(SizeFormula.ZERO)) ? op.peek(1) : null);
		table.addMany("DynamicPartition", VectorizedMapRules::partition);
		table.add("DynamicStitch", VectorizedMapRules::stitch);
		addSwap(table);
	}

	/**
	 * To multiply a matrix by each row, TensorFlow swaps the first two axes. It skips the
	 * transposition if either has the length one, since the next reshape does the same.
	 */
	private static void addSwap(RuleTable table) {
		table.add("Minimum", op -> {
			SizeFormula second = op.peek(1).only();
			return (op.take(0).isScalar(SizeFormula.ROWS) && second != null && second.isFixed()
					&& op.peek(1).rank() == 0)
							? TensorFacts.scalar(SizeFormula.varying()).as(Role.SHORTER_AXIS, 0, op.peek(1)) : null;
		});
		table.add("Equal",
				op -> (op.take(0).is(Role.SHORTER_AXIS) && TensorFacts.scalar(SizeFormula.ONE).equals(op.peek(1)))
						? TensorFacts.of(Dependence.SIZES, List.of()).as(Role.SWAP_IS_RESHAPE, 0, op.peek(0).source())
						: null);
		table.add("Select SelectV2",
				op -> (op.take(0).is(Role.SWAP_IS_RESHAPE) && op.constants(1).equals(List.of(0L, 1L, 2L))
						&& op.constants(2).equals(List.of(1L, 0L, 2L)))
								? TensorFacts.of(Dependence.SIZES, op.dims(1)).as(Role.SWAP, 0, op.peek(0).source())
								: null);
		table.add("Transpose", op -> {
			TensorFacts second = op.take(1).source();
			if (!op.peek(1).is(Role.SWAP) || second == null || !op.peek(0).startsWith(SizeFormula.ROWS)
					|| !op.dims(0).get(1).equals(second.only())) {
				return null;
			}
			List<SizeFormula> dims = op.dims(0);
			return op.mixed(NotProvenException.unknown("depends on the size of the batch"))
				.as(Role.SWAPPED, 0, op.moved(List.of(dims.get(1), dims.get(0), dims.get(2))));
		});
		table.add("Reshape", op -> {
			TensorFacts swapped = op.take(0).source();
			return (op.peek(0).is(Role.SWAPPED) && swapped != null && op.sizes(1).equals(swapped.dims())) ? swapped
					: null;
		});
	}

	/** A vectorised branch divides the row numbers by its condition. */
	private static @Nullable List<TensorFacts> partition(OpFacts op) {
		if (!op.take(0).is(Dependence.ROW_NUMBER) || !op.take(1).is(Dependence.ROWS)
				|| !op.inputs.stream().allMatch(input -> List.of(SizeFormula.ROWS).equals(input.dims()))) {
			return null;
		}
		List<SizeFormula> parts = Stream.generate(() -> SizeFormula.of(BatchExtent.Kind.ITEMS, SizeFormula.newId()))
			.limit(op.outputTypes.size())
			.toList();
		return parts.stream()
			.map(part -> TensorFacts.of(Dependence.ROW_NUMBER, List.of(part))
				.as(Role.PART, 0, TensorFacts.vector(parts)))
			.toList();
	}

	/** The inputs are the row numbers of each part, and then each part's results. */
	private static @Nullable TensorFacts stitch(OpFacts op) {
		int count = op.inputs.size() / 2;
		TensorFacts all = op.peek(0).source();
		op.takeAll();
		if (all == null || !IntStream.range(0, count)
			.allMatch(i -> op.peek(i).is(Role.PART) && op.peek(count + i).is(Dependence.ROWS)
					&& op.peek(count + i).startsWith(op.dims(i).get(0)))) {
			return null;
		}
		List<SizeFormula> parts = IntStream.range(0, count).mapToObj(i -> op.dims(i).get(0)).toList();
		List<SizeFormula> dims = op.dims(count);
		dims.set(0, SizeFormula.ROWS);
		return Set.copyOf(parts).equals(Set.copyOf(Objects.requireNonNull(all.content())))
				? TensorFacts.rows(dims, SizeFormula.ONE) : null;
	}

}
