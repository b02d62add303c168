package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.rows.TensorFacts.Dependence;

/**
 * Follows row numbers into indices, and from there to the ops that use them to pick from
 * each row's own part of a tensor. That is how {@code gather_nd} with {@code batch_dims}
 * and {@code vectorized_map} are written. The other idioms of the latter are here too.
 */
final class IndexRules {

	private IndexRules() {
	}

	static void addTo(RuleTable table) {
		table.add("Greater", op -> (op.take(0).isScalar(SizeFormula.ROWS) && op.peek(1).isScalar(SizeFormula.ONE))
				? TensorFacts.idiom(Role.SEVERAL_ROWS, 0) : null);
		// The number of a lone row is zero anyway.
		table.add("SelectV2", op -> (op.take(0).is(Role.SEVERAL_ROWS) && op.take(1).is(Dependence.ROW_NUMBER)
				&& op.peek(2).isScalar(SizeFormula.ZERO)) ? op.peek(1) : null);
		table.addMany("DynamicPartition", IndexRules::partition);
		table.add("DynamicStitch", IndexRules::stitch);
		addSwap(table);
		table.add("Mul", op -> (op.peek(0).is(Dependence.ROW_NUMBER) && op.peek(1).is(Role.ONES))
				? asData(op).withDependence(Dependence.ROW_NUMBER) : null);
		table.add("Pack", IndexRules::pack);
		table.add("Transpose", op -> (op.peek(0).is(Role.INDEX_COLUMNS) && op.constants(1).equals(List.of(1L, 0L)))
				? indices(asData(op)) : null);
		table.add("ConcatV2", IndexRules::concat);
		table.add("Reshape Tile", op -> {
			TensorFacts result = op.peek(0).is(Role.INDICES) ? asData(op) : null;
			return (result != null && last(result).equals(last(op.peek(0)))) ? indices(result) : null;
		});
		table.add("GatherNd", IndexRules::gatherNd);
		table.add("Gather GatherV2", IndexRules::gather);
	}

	/** Gives row-wise data the role of indices. */
	static TensorFacts indices(TensorFacts data) {
		return data.withDependence(Dependence.SIZES).as(Role.INDICES);
	}

	/** Applies the op's ordinary rule, as if its first input held no row numbers. */
	private static TensorFacts asData(OpFacts op) {
		List<TensorFacts> inputs = new ArrayList<>(op.takeAll());
		inputs.set(0, TensorFacts.rows(op.dims(0), op.peek(0).outer()));
		return RuleTable.INSTANCE.apply(new OpFacts(op.node, inputs)).get(0);
	}

	private static SizeFormula last(TensorFacts value) {
		return Objects.requireNonNull(value.dims()).get(value.rank() - 1);
	}

	private static @Nullable TensorFacts pack(OpFacts op) {
		int rank = op.peek(0).rank();
		if (!op.peek(0).is(Dependence.ROW_NUMBER)) {
			return null;
		}
		if (op.axis(rank + 1) == rank) {
			return indices(asData(op));
		}
		return (rank == 1) ? indices(asData(op)).as(Role.INDEX_COLUMNS) : null;
	}

	private static @Nullable TensorFacts concat(OpFacts op) {
		TensorFacts first = op.peek(0);
		boolean leads = (first.is(Role.INDICES) || first.is(Dependence.ROW_NUMBER)) && last(first).isConstant()
				&& last(first).factor() > 0;
		return (leads && op.axis(op.inputs.size() - 1, first.rank()) == first.rank() - 1) ? indices(asData(op)) : null;
	}

	private static @Nullable TensorFacts gatherNd(OpFacts op) {
		TensorFacts table = op.take(0);
		TensorFacts indices = op.take(1);
		boolean ownRows = indices.is(Role.INDICES)
				|| (indices.is(Dependence.ROW_NUMBER) && last(indices).equals(SizeFormula.ONE));
		if (!ownRows || !table.is(Dependence.ROWS) || !table.startsWith(SizeFormula.ROWS)
				|| !last(indices).isConstant()) {
			return null;
		}
		List<SizeFormula> dims = op.dims(1);
		int depth = (int) dims.remove(dims.size() - 1).factor();
		dims.addAll(op.dims(0).subList(depth, table.rank()));
		return TensorFacts.rows(dims, indices.outer());
	}

	private static @Nullable TensorFacts gather(OpFacts op) {
		if (!op.take(0).is(Dependence.ROWS) || !op.take(1).is(Dependence.ROW_NUMBER)
				|| op.attribute("batch_dims").getI() != 0) {
			return null;
		}
		List<SizeFormula> dims = op.dims(0);
		int axis = (op.inputs.size() > 2) ? op.axis(2, dims.size()) : 0;
		if (!dims.remove(axis).equals(SizeFormula.ROWS)) {
			throw NotProvenException.unknown("picks by the places of rows within the batch");
		}
		dims.addAll(axis, op.dims(1));
		return TensorFacts.rows(dims, op.peek(1).outer());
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
				|| !op.inputs.stream().allMatch(input -> input.hasDims(SizeFormula.ROWS))) {
			return null;
		}
		List<SizeFormula> parts = Stream.generate(() -> RaggedRules.items(SizeFormula.newId()))
			.limit(op.outputTypes.size())
			.toList();
		TensorFacts any = TensorFacts.of(Dependence.ROW_NUMBER, null).as(Role.PART, 0, TensorFacts.vector(parts));
		return parts.stream().map(part -> any.withDims(List.of(part))).toList();
	}

	/** The inputs are the row numbers of each part, and then each part's results. */
	private static @Nullable TensorFacts stitch(OpFacts op) {
		int count = op.inputs.size() / 2;
		TensorFacts all = op.takeAll().get(0).source();
		if (all == null || !IntStream.range(0, count)
			.allMatch(i -> op.peek(i).is(Role.PART) && op.peek(count + i).is(Dependence.ROWS)
					&& op.peek(count + i).startsWith(op.dims(i).get(0)))) {
			return null;
		}
		List<SizeFormula> parts = IntStream.range(0, count).mapToObj(i -> op.dims(i).get(0)).toList();
		List<SizeFormula> dims = op.dims(count, SizeFormula.ROWS);
		return Set.copyOf(parts).equals(Set.copyOf(Objects.requireNonNull(all.content())))
				? TensorFacts.rows(dims, SizeFormula.ONE) : null;
	}

}
