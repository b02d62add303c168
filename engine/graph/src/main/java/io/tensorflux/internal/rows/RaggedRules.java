package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.TensorShapeProto;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.rows.TensorFacts.Dependence;
import io.tensorflux.internal.support.Shapes;

/**
 * Ops that give each row its own number of items, such as words, and the ops that bring
 * those back to one entry for each row. The items lie on one axis, row after row, so
 * elementwise ops on them are row-wise. Which row an item belongs to is kept in other
 * tensors, whose roles are followed here.
 */
final class RaggedRules {

	private RaggedRules() {
	}

	static void addTo(RuleTable table) {
		table.addMany("StringSplit StringSplitV2", op -> isOneForEachRow(op, 0) ? sparse(SizeFormula.newId()) : null);
		table.addMany("ParseExample ParseExampleV2", RaggedRules::parseExample);
		table.add("StridedSlice", RaggedRules::slice);
		table.add("DenseBincount Bincount", RaggedRules::bincount);
		table.add("RaggedBincount", op -> (hasItemsAndSplits(op, 1, 0) && op.peek(3).startsWith(SizeFormula.ZERO))
				? op.computed(List.of(SizeFormula.ROWS, op.sizes(2).get(0).requireFixed())) : null);
		table.add("Cumsum",
				op -> (op.peek(0).is(Role.LENGTHS) && op.peek(0).rank() == 1 && !op.flag("exclusive")
						&& !op.flag("reverse")) ? TensorFacts.idiom(Role.LIMITS, op.take(0).layout(), SizeFormula.ROWS)
								: null);
		table.add("ConcatV2",
				op -> (op.inputs.size() == 3 && op.peek(0).holds(SizeFormula.ZERO) && op.peek(1).is(Role.LIMITS))
						? splits(op.take(1).layout()) : null);
		table.add("Sub", op -> pairs(op, Role.LIMITS, Role.STARTS) ? lengths(op.peek(0).layout()) : null);
		table.add("UnsortedSegmentSum UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd",
				RaggedRules::segments);
		table.add("RaggedTensorToTensor", RaggedRules::toDense);
		addRepeat(table);
	}

	/**
	 * {@code tf.repeat} pads each row to the longest and then drops the padding with a
	 * mask. Every reduction of a ragged tensor uses it, to find each item's row.
	 */
	private static void addRepeat(RuleTable table) {
		table.add("Max", op -> (op.peek(0).is(Role.LENGTHS) && op.peek(0).rank() == 1 && op.constants(1).size() == 1
				&& !op.flag("keep_dims")) ? TensorFacts.scalar(longest(op.take(0).layout())) : null);
		table.add("Range", op -> {
			long layout = layoutOfLongest(op.take(1).only());
			return (layout > 0 && op.peek(0).holds(SizeFormula.ZERO) && op.peek(2).holds(SizeFormula.ONE))
					? TensorFacts.idiom(Role.POSITIONS, layout, longest(layout)) : null;
		});
		table.add("Less", op -> {
			long layout = op.peek(0).layout();
			return (pairs(op, Role.POSITIONS, Role.LENGTHS) && op.peek(1).hasDims(SizeFormula.ROWS, SizeFormula.ONE))
					? TensorFacts.idiom(Role.MASK, layout, SizeFormula.ROWS, longest(layout)) : null;
		});
		table.add("Tile", op -> {
			List<SizeFormula> multiples = op.take(1).content();
			long layout = (multiples != null && multiples.size() == 2 && multiples.get(0).equals(SizeFormula.ONE))
					? layoutOfLongest(multiples.get(1)) : 0;
			TensorFacts rows = op.take(0);
			return (layout > 0 && rows.is(Dependence.ROW_NUMBER) && rows.hasDims(SizeFormula.ROWS, SizeFormula.ONE))
					? TensorFacts.idiom(Role.REPEATED, layout, SizeFormula.ROWS, longest(layout)) : null;
		});
		table.add("Reshape",
				op -> ((op.take(0).is(Role.MASK) || op.peek(0).is(Role.REPEATED)) && op.sizes(1).size() == 1)
						? op.peek(0).withDims(List.of(SizeFormula.varying())) : null);
		table.add("Where", op -> (op.take(0).is(Role.MASK) && op.peek(0).rank() == 1)
				? TensorFacts.idiom(Role.PICKS, op.peek(0).layout(), items(op.peek(0).layout()), SizeFormula.ONE)
				: null);
		table.add("GatherV2",
				op -> (pairs(op, Role.REPEATED, Role.PICKS) && op.peek(0).rank() == 1 && op.peek(1).rank() == 1)
						? TensorFacts.of(Dependence.ROW_NUMBER, List.of(items(op.peek(0).layout()))) : null);
	}

	/** Tells whether the two inputs have those roles in one and the same layout. */
	private static boolean pairs(OpFacts op, Role first, Role second) {
		return op.take(0).is(first) && op.take(1).is(second) && op.peek(0).layout() == op.peek(1).layout();
	}

	static SizeFormula items(long layout) {
		return SizeFormula.of(BatchExtent.Kind.ITEMS, layout);
	}

	static SizeFormula longest(long layout) {
		return SizeFormula.of(BatchExtent.Kind.LONGEST, layout);
	}

	/** Returns zero unless the size is exactly the length of a layout's longest row. */
	private static long layoutOfLongest(@Nullable SizeFormula size) {
		BatchExtent extent = (size != null) ? size.extent() : null;
		return (extent != null && longest(extent.layout()).equals(size)) ? extent.layout() : 0;
	}

	private static TensorFacts splits(long layout) {
		return TensorFacts.idiom(Role.SPLITS, layout, SizeFormula.ROWS.plus(SizeFormula.ONE));
	}

	private static TensorFacts lengths(long layout) {
		return TensorFacts.rows(SizeFormula.ROWS).as(Role.LENGTHS, layout, null);
	}

	/** Returns the values and splits of a ragged tensor. */
	static List<TensorFacts> ragged(long layout) {
		return List.of(TensorFacts.rows(items(layout)), splits(layout));
	}

	/** Returns the indices, values and shape of a sparse tensor. */
	static List<TensorFacts> sparse(long layout) {
		return List.of(TensorFacts.idiom(Role.INDICES, layout, items(layout), SizeFormula.of(2)), ragged(layout).get(0),
				TensorFacts.vector(List.of(SizeFormula.ROWS, longest(layout))));
	}

	private static boolean isOneForEachRow(OpFacts op, int input) {
		return op.take(input).is(Dependence.ROWS) && op.peek(input).hasDims(SizeFormula.ROWS);
	}

	static boolean hasItemsAndSplits(OpFacts op, int values, int splits) {
		return op.take(splits).is(Role.SPLITS) && op.take(values).is(Dependence.ROWS)
				&& op.peek(values).startsWith(items(op.peek(splits).layout()));
	}

	/** Returns the layout if the value gives the row of each item, and otherwise zero. */
	private static long layoutOfRowNumbers(TensorFacts value) {
		BatchExtent extent = (value.is(Dependence.ROW_NUMBER) && value.rank() == 1)
				? Objects.requireNonNull(value.dims()).get(0).extent() : null;
		return (extent != null && value.startsWith(items(extent.layout()))) ? extent.layout() : 0;
	}

	/**
	 * The parser's outputs are the sparse indices, values and shapes, the dense values,
	 * and the ragged values and splits.
	 */
	private static @Nullable List<TensorFacts> parseExample(OpFacts op) {
		if (!isOneForEachRow(op, 0)) {
			return null;
		}
		List<List<TensorFacts>> sparse = op.types("sparse_types").map(type -> sparse(SizeFormula.newId())).toList();
		List<List<TensorFacts>> ragged = op.types("ragged_value_types")
			.map(type -> ragged(SizeFormula.newId()))
			.toList();
		List<TensorFacts> outputs = new ArrayList<>();
		IntStream.range(0, 3).forEach(part -> sparse.forEach(feature -> outputs.add(feature.get(part))));
		for (TensorShapeProto stored : op.attribute("dense_shapes").getList().getShapeList()) {
			Shape shape = Shapes.fromProto(stored);
			outputs
				.add(shape.hasUnknownDimension() ? op.mixed(NotProvenException.padded()) : TensorFacts.rowsOf(shape));
		}
		IntStream.range(0, 2).forEach(part -> ragged.forEach(feature -> outputs.add(feature.get(part))));
		return outputs;
	}

	/** Follows {@code indices[:, 0]}, {@code splits[1:]} and {@code splits[:-1]}. */
	private static @Nullable TensorFacts slice(OpFacts op) {
		TensorFacts input = op.take(0);
		if (!input.is(Role.INDICES) && !input.is(Role.SPLITS)) {
			return null;
		}
		List<SliceEntry> given = SliceEntry.of(op);
		if (input.is(Role.INDICES)) {
			SizeFormula items = op.dims(0).get(0);
			return (input.rank() == 2 && given.size() == 2 && given.get(0).takesAll(items)
					&& given.get(1).equals(new SliceEntry(SizeFormula.ZERO, null, SizeFormula.ONE, true, false, false)))
							? TensorFacts.rows(List.of(items), input.outer()).withDependence(Dependence.ROW_NUMBER)
							: null;
		}
		if (given.equals(List.of(new SliceEntry(SizeFormula.ONE, null, SizeFormula.ONE, false, false, false)))) {
			return TensorFacts.idiom(Role.LIMITS, input.layout(), SizeFormula.ROWS);
		}
		return given.equals(List.of(new SliceEntry(null, SizeFormula.of(-1), SizeFormula.ONE, false, false, false)))
				? TensorFacts.idiom(Role.STARTS, input.layout(), SizeFormula.ROWS) : null;
	}

	/** A bincount counts each row's items, or the values in each row of a matrix. */
	private static @Nullable TensorFacts bincount(OpFacts op) {
		TensorFacts input = op.take(0);
		if (!op.peek(2).startsWith(SizeFormula.ZERO)) {
			return null;
		}
		if (input.rank() == 2 && op.type().equals("DenseBincount")) {
			op.dims(0).get(1).requireFixed();
			return op.computed(List.of(op.dims(0).get(0), op.sizes(1).get(0).requireFixed()), 0);
		}
		long layout = layoutOfRowNumbers(input);
		return (layout > 0 && op.take(1).holds(SizeFormula.ROWS) && !op.flag("binary_output")) ? lengths(layout) : null;
	}

	private static @Nullable TensorFacts segments(OpFacts op) {
		long layout = layoutOfRowNumbers(op.take(1));
		if (layout == 0 || !op.peek(0).startsWith(items(layout)) || !op.take(2).holds(SizeFormula.ROWS)) {
			return null;
		}
		return op.computed(op.dims(0, SizeFormula.ROWS), 0);
	}

	/** The inputs are the wanted shape, the values, the padding and the partition. */
	private static @Nullable TensorFacts toDense(OpFacts op) {
		List<String> kinds = Attrs.texts(op.node, "row_partition_types");
		long layout = 0;
		if (kinds.equals(List.of("ROW_SPLITS")) && op.take(3).is(Role.SPLITS)) {
			layout = op.peek(3).layout();
		}
		else if (kinds.equals(List.of("FIRST_DIM_SIZE", "VALUE_ROWIDS")) && op.take(3).holds(SizeFormula.ROWS)) {
			layout = layoutOfRowNumbers(op.take(4));
		}
		if (layout == 0 || !op.peek(1).startsWith(items(layout))) {
			return null;
		}
		List<SizeFormula> wanted = op.sizes(0);
		List<SizeFormula> dims = op.dims(1, longest(layout));
		dims.add(0, SizeFormula.ROWS);
		for (int axis = 0; axis < dims.size() && op.peek(0).rank() > 0; axis++) {
			SizeFormula length = wanted.get(axis);
			if (!length.isConstant() && length.isFixed()) {
				return null;
			}
			dims.set(axis, length.equals(SizeFormula.of(-1)) ? dims.get(axis) : length);
		}
		return dims.get(0).equals(SizeFormula.ROWS) ? op.computed(dims, 1) : null;
	}

}
