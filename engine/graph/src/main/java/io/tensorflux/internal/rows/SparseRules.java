package io.tensorflux.internal.rows;

import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

import io.tensorflux.internal.rows.Value.Dependence;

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
		table.add("Reshape", step -> (step.take(0).is(Role.PLACES) && step.sizes(1).equals(List.of(Size.of(-1))))
				? step.peek(0).withDims(step.dims(0).subList(0, 1)) : null);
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

	private static Value indices(Size items, int rank) {
		return IndexRules.indices(Value.rows(items, Size.of(rank)));
	}

	/**
	 * Tells whether the first axis of a value has that length, and goes row after row.
	 */
	private static boolean runsAlong(Value value, Size items) {
		return value.startsWith(items) && items.holdsRows() && value.outer().equals(Size.ONE);
	}

	private static boolean isVectorOf(Value value, Size items) {
		return value.is(Dependence.ROWS) && value.rank() == 1 && runsAlong(value, items);
	}

	/** Tells whether two inputs are the indices and the shape of a sparse matrix. */
	private static boolean isMatrix(Step step, int indices, int shape) {
		List<Size> lengths = step.take(shape).content();
		return step.take(indices).is(Role.INDICES) && step.peek(indices).rank() == 2
				&& runsAlong(step.peek(indices), step.dims(indices).get(0)) && lengths != null && lengths.size() == 2
				&& lengths.get(0).equals(Size.ROWS);
	}

	private static @Nullable Value where(Step step) {
		Value condition = step.take(0);
		if (!condition.is(Dependence.ROWS) || !runsAlong(condition, step.dims(0).get(0))) {
			return null;
		}
		Size kept = Size.of(Extent.Kind.ITEMS, Size.newId());
		if (condition.rank() == 1) {
			return Value.of(Dependence.SIZES, List.of(kept, Size.ONE)).as(Role.PLACES, 0, condition);
		}
		return condition.startsWith(Size.ROWS) ? indices(kept, condition.rank()) : null;
	}

	/**
	 * A batch has no items exactly if none of its rows has any. That is how a lookup
	 * without a bucket for unknown values asserts that it found none.
	 */
	private static @Nullable Value hasNoItems(Step step) {
		Size count = step.peek(0).only();
		if (count == null || !count.has(Extent.Kind.ITEMS) || count.offset() != 0 || step.peek(0).rank() != 0
				|| !step.peek(1).isScalar(Size.ZERO)) {
			return null;
		}
		step.takeAll();
		return Value
			.blocked(Dependence.SIZES, NotProvenException.unknown("uses the size of the batch").blame(step.node))
			.withDims(List.of())
			.as(Role.FOR_ALL_ROWS);
	}

	/**
	 * Each distinct id is treated as an item of its own. Nothing tells its row, so only
	 * the second output leads back to the rows. Floats are left out, as 0 equals -0.
	 */
	private static @Nullable List<Value> unique(Step step) {
		if (!isVectorOf(step.take(0), step.dims(0).get(0))
				|| !List.of(DataType.DT_INT32, DataType.DT_INT64, DataType.DT_STRING)
					.contains(step.outputTypes.get(0))) {
			return null;
		}
		Value distinct = Value.rows(Size.of(Extent.Kind.ITEMS, Size.newId()));
		return List.of(distinct, Value.of(Dependence.SIZES, step.dims(0)).as(Role.PLACES, 0, distinct));
	}

	/** Tells whether the second input is a vector of places on the first one's axis. */
	private static boolean picksItems(Step step) {
		Value source = step.take(1).source();
		return step.peek(1).is(Role.PLACES) && step.peek(1).rank() == 1 && source != null
				&& runsAlong(step.take(0), Objects.requireNonNull(source.dims()).get(0));
	}

	private static @Nullable Value gather(Step step) {
		Value table = step.peek(0);
		boolean isRowWise = table.is(Dependence.ROWS) || table.is(Dependence.ROW_NUMBER) || table.is(Role.INDICES);
		if (!isRowWise || !picksItems(step) || step.attribute("batch_dims").getI() != 0
				|| (step.inputs.size() > 2 && step.axis(2, table.rank()) != 0)) {
			return null;
		}
		List<Size> dims = step.dims(0);
		dims.set(0, step.dims(1).get(0));
		return Value.of(table.dependence(), dims).as(table.is(Role.INDICES) ? Role.INDICES : Role.NONE);
	}

	/** Feature columns reshape a matrix to the shape that it has. */
	private static @Nullable List<Value> reshape(Step step) {
		if (!isMatrix(step, 0, 1)) {
			return null;
		}
		List<Size> wanted = step.sizes(2);
		return (wanted.equals(step.sizes(1)) || wanted.equals(List.of(Size.ROWS, Size.of(-1))))
				? step.inputs.subList(0, 2) : null;
	}

	private static @Nullable List<Value> fillEmptyRows(Step step) {
		if (!isMatrix(step, 0, 2) || !isVectorOf(step.take(1), step.dims(0).get(0))) {
			return null;
		}
		Size filled = Size.of(Extent.Kind.FILLED_ITEMS, Size.newId());
		return List.of(indices(filled, 2), Value.rows(filled), Value.rows(Size.ROWS));
	}

	/**
	 * Its inputs are the indices, values and shapes of the sparse features, and then the
	 * dense features. Dense ones alone give each row the same number of crosses.
	 */
	private static @Nullable List<Value> cross(Step step) {
		int sparse = (int) step.attribute("N").getI();
		List<Value> dense = IntStream.range(0, step.attribute("dense_types").getList().getTypeCount())
			.mapToObj(i -> step.take(3 * sparse + i))
			.toList();
		if (!IntStream.range(0, sparse)
			.allMatch(i -> isMatrix(step, i, 2 * sparse + i) && isVectorOf(step.take(sparse + i), step.dims(i).get(0)))
				|| !dense.stream()
					.allMatch(value -> value.is(Dependence.ROWS) && value.rank() == 2 && value.startsWith(Size.ROWS))) {
			return null;
		}
		if (sparse > 0) {
			return RaggedRules.sparse(Size.newId());
		}
		Size width = Size.product(IntStream.range(0, dense.size()).mapToObj(i -> step.dims(i).get(1)).toList());
		Size items = Size.ROWS.times(width);
		return items.holdsRows()
				? List.of(indices(items, 2), Value.rows(items), Value.vector(List.of(Size.ROWS, width))) : null;
	}

	/** The result ends with the last row that has an item, so each row must have one. */
	private static @Nullable Value segments(Step step) {
		Size items = step.dims(2).get(0);
		boolean fromData = (step.peek(0).is(Dependence.ROWS) && picksItems(step) && step.peek(1).startsWith(items))
				|| (step.peek(0).is(Dependence.FIXED) && isVectorOf(step.take(1), items));
		if (!fromData || !step.take(2).is(Dependence.ROW_NUMBER) || !runsAlong(step.peek(2), items)
				|| !items.has(Extent.Kind.FILLED_ITEMS)) {
			return null;
		}
		List<Size> dims = step.dims(0);
		dims.set(0, Size.ROWS);
		return Value.rows(dims, Size.ONE);
	}

	/** Its inputs are the indices, the shape, the values and the padding. */
	private static @Nullable Value toDense(Step step) {
		Value values = step.take(2);
		if (!step.take(0).is(Role.INDICES) || step.peek(0).rank() != 2 || !step.peek(0).outer().equals(Size.ONE)
				|| !(isVectorOf(values, step.dims(0).get(0)) || (values.is(Dependence.FIXED) && values.rank() == 0))) {
			return null;
		}
		List<Size> dims = step.sizes(1);
		if (!dims.get(0).equals(Size.ROWS)) {
			return null;
		}
		if (dims.size() == 2 && step.peek(0).layout() > 0
				&& dims.get(1).equals(RaggedRules.longest(step.peek(0).layout()))) {
			return step.mixed(NotProvenException.padded()).withDims(dims).as(Role.PADDED, 0, step.peek(3));
		}
		return step.computed(dims);
	}

	/** An indicator column pads with -1, which is no category, and then sums. */
	private static @Nullable Value oneHotOfPadded(Step step) {
		Value padding = step.take(0).source();
		if (!step.peek(0).is(Role.PADDED) || padding == null || !padding.holds(Size.of(-1))
				|| step.attribute("axis").getI() != -1) {
			return null;
		}
		List<Size> dims = step.dims(0);
		dims.add(step.sizes(1).get(0).requireFixed());
		return step.peek(0).withDims(dims).as(Role.PADDED, 0, step.peek(3));
	}

	private static @Nullable Value sumOfPadded(Step step) {
		Value padding = step.take(0).source();
		if (!step.peek(0).is(Role.PADDED) || padding == null || !(padding.is(Role.ZERO) || padding.holds(Size.ZERO))
				|| step.constants(1).size() != 1 || step.axis(1, step.peek(0).rank()) != 1 || step.flag("keep_dims")) {
			return null;
		}
		List<Size> dims = step.dims(0);
		dims.remove(1);
		return Value.rows(dims, Size.ONE);
	}

}
