package io.tensorflux.internal.rows;

import java.util.List;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

import io.tensorflux.internal.rows.TensorFacts.Dependence;

/**
 * The ops on sparse matrices of which feature columns and crossings are made. The items
 * of such a matrix lie on one axis, row after row, as in {@link RaggedRules}.
 */
final class SparseRules {

	private SparseRules() {
	}

	static void addTo(RuleTable table) {
		table.add("Where", SparseRules::where);
		table.add("Equal", SparseRules::hasNoItems);
		table.add("Reshape", op -> (op.take(0).is(Role.PLACES) && op.sizes(1).equals(List.of(SizeFormula.of(-1))))
				? op.peek(0).withDims(op.dims(0).subList(0, 1)) : null);
		table.addMany("Unique", SparseRules::unique);
		table.add("Gather GatherV2", SparseRules::gather);
		table.addMany("SparseReshape", SparseRules::reshape);
		table.addMany("SparseFillEmptyRows", SparseRules::fillEmptyRows);
		table.addMany("SparseCross SparseCrossV2 SparseCrossHashed", SparseRules::cross);
		table.add("SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN", SparseRules::segments);
		table.add("SparseToDense", SparseRules::toDense);
		table.add("OneHot", SparseRules::oneHotOfPadded);
		table.add("Sum", SparseRules::sumOfPadded);
	}

	private static TensorFacts indices(SizeFormula items, int rank) {
		return IndexRules.indices(TensorFacts.rows(items, SizeFormula.of(rank)));
	}

	/** Tells whether a value's first axis has that length and runs row after row. */
	private static boolean runsAlong(TensorFacts value, SizeFormula items) {
		return value.startsWith(items) && items.holdsRows() && value.outer().equals(SizeFormula.ONE);
	}

	private static boolean isVectorOf(TensorFacts value, SizeFormula items) {
		return value.is(Dependence.ROWS) && value.rank() == 1 && runsAlong(value, items);
	}

	/** Tells whether two inputs are the indices and the shape of a sparse matrix. */
	private static boolean isMatrix(OpFacts op, int indices, int shape) {
		List<SizeFormula> lengths = op.take(shape).content();
		return op.take(indices).is(Role.INDICES) && op.peek(indices).rank() == 2
				&& runsAlong(op.peek(indices), op.dims(indices).get(0)) && lengths != null && lengths.size() == 2
				&& lengths.get(0).equals(SizeFormula.ROWS);
	}

	private static @Nullable TensorFacts where(OpFacts op) {
		TensorFacts condition = op.take(0);
		if (!condition.is(Dependence.ROWS) || !runsAlong(condition, op.dims(0).get(0))) {
			return null;
		}
		SizeFormula kept = RaggedRules.items(SizeFormula.newId());
		if (condition.rank() == 1) {
			return TensorFacts.of(Dependence.SIZES, List.of(kept, SizeFormula.ONE)).as(Role.PLACES, 0, condition);
		}
		return condition.startsWith(SizeFormula.ROWS) ? indices(kept, condition.rank()) : null;
	}

	/**
	 * A batch has no items exactly if none of its rows has any. That is how a lookup
	 * without a bucket for unknown values asserts that it found none.
	 */
	private static @Nullable TensorFacts hasNoItems(OpFacts op) {
		SizeFormula count = op.peek(0).only();
		if (count == null || !count.has(BatchExtent.Kind.ITEMS) || count.offset() != 0 || op.peek(0).rank() != 0
				|| !op.peek(1).isScalar(SizeFormula.ZERO)) {
			return null;
		}
		op.takeAll();
		TensorFacts blocked = op.mixed(NotProvenException.unknown("uses the size of the batch"));
		return blocked.withDependence(Dependence.SIZES).withDims(List.of()).as(Role.FOR_ALL_ROWS);
	}

	/**
	 * Each distinct id is treated as an item of its own. Nothing tells its row, so only
	 * the second output leads back to the rows. Floats are left out, as 0 equals -0.
	 */
	private static @Nullable List<TensorFacts> unique(OpFacts op) {
		if (!isVectorOf(op.take(0), op.dims(0).get(0))
				|| !List.of(DataType.DT_INT32, DataType.DT_INT64, DataType.DT_STRING).contains(op.outputTypes.get(0))) {
			return null;
		}
		TensorFacts distinct = TensorFacts.rows(RaggedRules.items(SizeFormula.newId()));
		return List.of(distinct, TensorFacts.of(Dependence.SIZES, op.dims(0)).as(Role.PLACES, 0, distinct));
	}

	/** Tells whether the second input is a vector of places on the first one's axis. */
	private static boolean picksItems(OpFacts op) {
		TensorFacts source = op.take(1).source();
		return op.peek(1).is(Role.PLACES) && op.peek(1).rank() == 1 && source != null
				&& runsAlong(op.take(0), Objects.requireNonNull(source.dims()).get(0));
	}

	private static @Nullable TensorFacts gather(OpFacts op) {
		TensorFacts table = op.peek(0);
		boolean isRowWise = table.is(Dependence.ROWS) || table.is(Dependence.ROW_NUMBER) || table.is(Role.INDICES);
		if (!isRowWise || !picksItems(op) || op.attribute("batch_dims").getI() != 0
				|| (op.inputs.size() > 2 && op.axis(2, table.rank()) != 0)) {
			return null;
		}
		List<SizeFormula> dims = op.dims(0, op.dims(1).get(0));
		return TensorFacts.of(table.dependence(), dims).as(table.is(Role.INDICES) ? Role.INDICES : Role.NONE);
	}

	/** Feature columns reshape a matrix to the shape that it has. */
	private static @Nullable List<TensorFacts> reshape(OpFacts op) {
		if (!isMatrix(op, 0, 1)) {
			return null;
		}
		List<SizeFormula> wanted = op.sizes(2);
		return (wanted.equals(op.sizes(1)) || wanted.equals(List.of(SizeFormula.ROWS, SizeFormula.of(-1))))
				? op.inputs.subList(0, 2) : null;
	}

	private static @Nullable List<TensorFacts> fillEmptyRows(OpFacts op) {
		if (!isMatrix(op, 0, 2) || !isVectorOf(op.take(1), op.dims(0).get(0))) {
			return null;
		}
		SizeFormula filled = SizeFormula.of(BatchExtent.Kind.FILLED_ITEMS, SizeFormula.newId());
		return List.of(indices(filled, 2), TensorFacts.rows(filled), TensorFacts.rows(SizeFormula.ROWS));
	}

	/**
	 * Its inputs are the indices, values and shapes of the sparse features, and then the
	 * dense features. Dense ones alone give each row the same number of crosses.
	 */
	private static @Nullable List<TensorFacts> cross(OpFacts op) {
		int sparse = (int) op.attribute("N").getI();
		int dense = (int) op.types("dense_types").count();
		IntPredicate isSparse = i -> isMatrix(op, i, 2 * sparse + i)
				&& isVectorOf(op.take(sparse + i), op.dims(i).get(0));
		if (!IntStream.range(0, sparse).allMatch(isSparse) || !IntStream.range(0, dense)
			.mapToObj(i -> op.take(3 * sparse + i))
			.allMatch(value -> value.is(Dependence.ROWS) && value.rank() == 2 && value.startsWith(SizeFormula.ROWS))) {
			return null;
		}
		if (sparse > 0) {
			return RaggedRules.sparse(SizeFormula.newId());
		}
		SizeFormula width = SizeFormula.product(IntStream.range(0, dense).mapToObj(i -> op.dims(i).get(1)).toList());
		SizeFormula items = SizeFormula.ROWS.times(width);
		return items.holdsRows() ? List.of(indices(items, 2), TensorFacts.rows(items),
				TensorFacts.vector(List.of(SizeFormula.ROWS, width))) : null;
	}

	/** The result ends with the last row that has an item, so each row must have one. */
	private static @Nullable TensorFacts segments(OpFacts op) {
		SizeFormula items = op.dims(2).get(0);
		boolean fromData = (op.peek(0).is(Dependence.ROWS) && picksItems(op) && op.peek(1).startsWith(items))
				|| (op.peek(0).is(Dependence.FIXED) && isVectorOf(op.take(1), items));
		if (!fromData || !op.take(2).is(Dependence.ROW_NUMBER) || !runsAlong(op.peek(2), items)
				|| !items.has(BatchExtent.Kind.FILLED_ITEMS)) {
			return null;
		}
		return TensorFacts.rows(op.dims(0, SizeFormula.ROWS), SizeFormula.ONE);
	}

	/** The inputs are the indices, the shape, the values and the padding. */
	private static @Nullable TensorFacts toDense(OpFacts op) {
		TensorFacts values = op.take(2);
		if (!op.take(0).is(Role.INDICES) || op.peek(0).rank() != 2 || !op.peek(0).outer().equals(SizeFormula.ONE)
				|| !(isVectorOf(values, op.dims(0).get(0)) || values.isFixedScalar())) {
			return null;
		}
		List<SizeFormula> dims = op.sizes(1);
		if (!dims.get(0).equals(SizeFormula.ROWS)) {
			return null;
		}
		if (dims.size() == 2 && op.peek(0).layout() > 0
				&& dims.get(1).equals(RaggedRules.longest(op.peek(0).layout()))) {
			return op.mixed(NotProvenException.padded()).withDims(dims).as(Role.PADDED, 0, op.peek(3));
		}
		return op.computed(dims);
	}

	/** An indicator column pads with -1, which is no category, and then sums. */
	private static @Nullable TensorFacts oneHotOfPadded(OpFacts op) {
		TensorFacts padding = op.take(0).source();
		if (!op.peek(0).is(Role.PADDED) || padding == null || !padding.holds(SizeFormula.of(-1))
				|| op.attribute("axis").getI() != -1) {
			return null;
		}
		List<SizeFormula> dims = op.dims(0);
		dims.add(op.sizes(1).get(0).requireFixed());
		return op.peek(0).withDims(dims).as(Role.PADDED, 0, op.peek(3));
	}

	private static @Nullable TensorFacts sumOfPadded(OpFacts op) {
		TensorFacts padding = op.take(0).source();
		if (!op.peek(0).is(Role.PADDED) || padding == null
				|| !(padding.is(Role.ZERO) || padding.holds(SizeFormula.ZERO)) || op.constants(1).size() != 1
				|| op.axis(1, op.peek(0).rank()) != 1 || op.flag("keep_dims")) {
			return null;
		}
		List<SizeFormula> dims = op.dims(0);
		dims.remove(1);
		return TensorFacts.rows(dims, SizeFormula.ONE);
	}

}
