package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.TensorShapeProto;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.rows.Value.Dependence;
import io.tensorflux.support.Shapes;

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
		table.addMany("StringSplit StringSplitV2", step -> isOneForEachRow(step, 0) ? sparse(Size.newId()) : null);
		table.addMany("ParseExample ParseExampleV2", RaggedRules::parseExample);
		table.add("StridedSlice", RaggedRules::slice);
		table.add("DenseBincount Bincount", RaggedRules::bincount);
		table.add("RaggedBincount", step -> (hasItemsAndSplits(step, 1, 0) && step.peek(3).startsWith(Size.ZERO))
				? step.computed(List.of(Size.ROWS, step.sizes(2).get(0).requireFixed())) : null);
		table
			.add("Cumsum",
					step -> (step.peek(0).is(Role.LENGTHS) && step.peek(0).rank() == 1 && !step.flag("exclusive")
							&& !step.flag("reverse")) ? Value.idiom(Role.LIMITS, step.take(0).layout(), Size.ROWS)
									: null);
		table.add("ConcatV2",
				step -> (step.inputs.size() == 3 && step.peek(0).holds(Size.ZERO) && step.peek(1).is(Role.LIMITS))
						? splits(step.take(1).layout()) : null);
		table.add("Sub", step -> (step.take(0).is(Role.LIMITS) && step.take(1).is(Role.STARTS)
				&& step.peek(0).layout() == step.peek(1).layout()) ? lengths(step.peek(0).layout()) : null);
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
		table.add("Max",
				step -> (step.peek(0).is(Role.LENGTHS) && step.peek(0).rank() == 1 && step.constants(1).size() == 1
						&& !step.flag("keep_dims")) ? Value.scalar(longest(step.take(0).layout())) : null);
		table.add("Range", step -> {
			long layout = layoutOfLongest(step.take(1).only());
			return (layout > 0 && step.peek(0).holds(Size.ZERO) && step.peek(2).holds(Size.ONE))
					? Value.idiom(Role.POSITIONS, layout, longest(layout)) : null;
		});
		table.add("Less",
				step -> (step.take(0).is(Role.POSITIONS) && step.take(1).is(Role.LENGTHS)
						&& step.peek(0).layout() == step.peek(1).layout()
						&& List.of(Size.ROWS, Size.ONE).equals(step.peek(1).dims()))
								? Value.idiom(Role.MASK, step.peek(0).layout(), Size.ROWS,
										longest(step.peek(0).layout()))
								: null);
		table.add("Tile", step -> {
			List<Size> multiples = step.take(1).content();
			long layout = (multiples != null && multiples.size() == 2 && multiples.get(0).equals(Size.ONE))
					? layoutOfLongest(multiples.get(1)) : 0;
			Value rows = step.take(0);
			return (layout > 0 && rows.is(Dependence.ROW_NUMBER) && List.of(Size.ROWS, Size.ONE).equals(rows.dims()))
					? Value.idiom(Role.REPEATED, layout, Size.ROWS, longest(layout)) : null;
		});
		table.add("Reshape",
				step -> ((step.take(0).is(Role.MASK) || step.peek(0).is(Role.REPEATED)) && step.sizes(1).size() == 1)
						? step.peek(0).withDims(List.of(Size.varying())) : null);
		table.add("Where", step -> (step.take(0).is(Role.MASK) && step.peek(0).rank() == 1)
				? Value.idiom(Role.PICKS, step.peek(0).layout(), items(step.peek(0).layout()), Size.ONE) : null);
		table.add("GatherV2",
				step -> (step.take(0).is(Role.REPEATED) && step.take(1).is(Role.PICKS)
						&& step.peek(0).layout() == step.peek(1).layout() && step.peek(0).rank() == 1
						&& step.peek(1).rank() == 1)
								? Value.of(Dependence.ROW_NUMBER, List.of(items(step.peek(0).layout()))) : null);
	}

	private static Size items(long layout) {
		return Size.of(Extent.Kind.ITEMS, layout);
	}

	static Size longest(long layout) {
		return Size.of(Extent.Kind.LONGEST, layout);
	}

	/** Returns zero unless the size is exactly the length of a layout's longest row. */
	private static long layoutOfLongest(@Nullable Size size) {
		Extent extent = (size != null) ? size.extent() : null;
		return (extent != null && longest(extent.layout()).equals(size)) ? extent.layout() : 0;
	}

	private static Value splits(long layout) {
		return Value.idiom(Role.SPLITS, layout, Size.ROWS.plus(Size.ONE));
	}

	private static Value lengths(long layout) {
		return Value.rows(Size.ROWS).as(Role.LENGTHS, layout, null);
	}

	/** Returns the values and splits of a ragged tensor. */
	static List<Value> ragged(long layout) {
		return List.of(Value.rows(items(layout)), splits(layout));
	}

	/** Returns the indices, values and shape of a sparse tensor. */
	static List<Value> sparse(long layout) {
		return List.of(Value.idiom(Role.INDICES, layout, items(layout), Size.of(2)), ragged(layout).get(0),
				Value.vector(List.of(Size.ROWS, longest(layout))));
	}

	private static boolean isOneForEachRow(Step step, int input) {
		return step.take(input).is(Dependence.ROWS) && List.of(Size.ROWS).equals(step.peek(input).dims());
	}

	static boolean hasItemsAndSplits(Step step, int values, int splits) {
		return step.take(splits).is(Role.SPLITS) && step.take(values).is(Dependence.ROWS)
				&& step.peek(values).startsWith(items(step.peek(splits).layout()));
	}

	/** Returns the layout if the value gives the row of each item, and otherwise zero. */
	private static long layoutOfRowNumbers(Value value) {
		List<Size> dims = value.dims();
		Extent extent = (value.is(Dependence.ROW_NUMBER) && dims != null && dims.size() == 1) ? dims.get(0).extent()
				: null;
		return (extent != null && value.startsWith(items(extent.layout()))) ? extent.layout() : 0;
	}

	/**
	 * Its outputs are the sparse indices, values and shapes, the dense values, and the
	 * ragged values and splits.
	 */
	private static @Nullable List<Value> parseExample(Step step) {
		if (!isOneForEachRow(step, 0)) {
			return null;
		}
		ToIntFunction<String> count = types -> step.attribute(types).getList().getTypeCount();
		List<List<Value>> sparse = Stream.generate(() -> sparse(Size.newId()))
			.limit(count.applyAsInt("sparse_types"))
			.toList();
		List<List<Value>> ragged = Stream.generate(() -> ragged(Size.newId()))
			.limit(count.applyAsInt("ragged_value_types"))
			.toList();
		List<Value> outputs = new ArrayList<>();
		IntStream.range(0, 3).forEach(part -> sparse.forEach(feature -> outputs.add(feature.get(part))));
		for (TensorShapeProto stored : step.attribute("dense_shapes").getList().getShapeList()) {
			Shape shape = Shapes.fromProto(stored);
			outputs.add(shape.hasUnknownDimension() ? step.mixed(NotProvenException.padded()) : Value.rows(
					Stream.concat(Stream.of(Size.ROWS), Arrays.stream(shape.asArray()).mapToObj(Size::of)).toList(),
					Size.ONE));
		}
		IntStream.range(0, 2).forEach(part -> ragged.forEach(feature -> outputs.add(feature.get(part))));
		return outputs;
	}

	/** Knows {@code indices[:, 0]}, {@code splits[1:]} and {@code splits[:-1]}. */
	private static @Nullable Value slice(Step step) {
		Value input = step.take(0);
		if (!input.is(Role.INDICES) && !input.is(Role.SPLITS)) {
			return null;
		}
		List<Selection> given = Selection.of(step);
		if (input.is(Role.INDICES)) {
			Size items = step.dims(0).get(0);
			return (input.rank() == 2 && given.size() == 2 && given.get(0).takesAll(items)
					&& given.get(1).equals(new Selection(Size.ZERO, null, Size.ONE, true, false, false)))
							? Value.rows(List.of(items), input.outer()).withDependence(Dependence.ROW_NUMBER) : null;
		}
		if (given.equals(List.of(new Selection(Size.ONE, null, Size.ONE, false, false, false)))) {
			return Value.idiom(Role.LIMITS, input.layout(), Size.ROWS);
		}
		return given.equals(List.of(new Selection(null, Size.of(-1), Size.ONE, false, false, false)))
				? Value.idiom(Role.STARTS, input.layout(), Size.ROWS) : null;
	}

	/** It counts each row's items, or the values within each row of a matrix. */
	private static @Nullable Value bincount(Step step) {
		Value input = step.take(0);
		if (!step.peek(2).startsWith(Size.ZERO)) {
			return null;
		}
		if (input.rank() == 2 && step.type().equals("DenseBincount")) {
			step.dims(0).get(1).requireFixed();
			return step.computed(List.of(step.dims(0).get(0), step.sizes(1).get(0).requireFixed()), 0);
		}
		long layout = layoutOfRowNumbers(input);
		return (layout > 0 && step.take(1).holds(Size.ROWS) && !step.flag("binary_output")) ? lengths(layout) : null;
	}

	private static @Nullable Value segments(Step step) {
		long layout = layoutOfRowNumbers(step.take(1));
		if (layout == 0 || !step.peek(0).startsWith(items(layout)) || !step.take(2).holds(Size.ROWS)) {
			return null;
		}
		List<Size> dims = step.dims(0);
		dims.set(0, Size.ROWS);
		return step.computed(dims, 0);
	}

	/**
	 * Its inputs are the wanted shape, the values, the padding, and then what says where
	 * rows end.
	 */
	private static @Nullable Value toDense(Step step) {
		List<String> kinds = Attrs.texts(step.node, "row_partition_types");
		long layout = 0;
		if (kinds.equals(List.of("ROW_SPLITS")) && step.take(3).is(Role.SPLITS)) {
			layout = step.peek(3).layout();
		}
		else if (kinds.equals(List.of("FIRST_DIM_SIZE", "VALUE_ROWIDS")) && step.take(3).holds(Size.ROWS)) {
			layout = layoutOfRowNumbers(step.take(4));
		}
		if (layout == 0 || !step.peek(1).startsWith(items(layout))) {
			return null;
		}
		List<Size> wanted = step.sizes(0);
		List<Size> dims = step.dims(1);
		dims.set(0, longest(layout));
		dims.add(0, Size.ROWS);
		for (int axis = 0; axis < dims.size() && step.peek(0).rank() > 0; axis++) {
			Size length = wanted.get(axis);
			if (!length.isConstant() && length.isFixed()) {
				return null;
			}
			dims.set(axis, length.equals(Size.of(-1)) ? dims.get(axis) : length);
		}
		return dims.get(0).equals(Size.ROWS) ? step.computed(dims, 1) : null;
	}

}
