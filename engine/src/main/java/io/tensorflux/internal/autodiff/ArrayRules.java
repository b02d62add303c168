package io.tensorflux.internal.autodiff;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import org.tensorflow.Output;

/** Rules for ops that reduce, move, pick or repeat elements. */
final class ArrayRules {

	private ArrayRules() {
	}

	static void addTo(Rules.Table rules) {
		rules.only("Reshape ExpandDims Squeeze", g -> g.reshape(g.dy(), g.shape(g.x())));
		rules.only("Transpose", g -> g.op("Transpose", g.dy(), g.op("InvertPermutation", g.axes(g.x(1), g.x()))));
		rules.only("ReverseV2", g -> g.op("ReverseV2", g.dy(), g.x(1)));
		rules.only("ReverseSequence", g -> g.sibling("ReverseSequence", g.dy(), g.x(1)).first());
		rules.only("MirrorPad", g -> g.sibling("MirrorPadGrad", g.dy(), g.x(1)).first());
		rules.only("MirrorPadGrad", g -> g.sibling("MirrorPad", g.dy(), g.x(1)).first());
		rules.only("MatrixBandPart", g -> g.op("MatrixBandPart", g.dy(), g.x(1), g.x(2)));
		rules.broadcasting("BroadcastTo Fill", (g, i) -> g.dy());
		rules.only("Tile", ArrayRules::tile);
		reductions(rules);
		joins(rules);
		picks(rules);
		lists(rules);
	}

	/**
	 * The gradient of a list is a list. Loops save their values in lists, so these also
	 * serve second order.
	 */
	private static void lists(Rules.Table rules) {
		rules.all("TensorListPushBack",
				g -> positions(g.start("TensorListPopBack", g.dy(), g.shape(g.x(1)))
					.attr("element_dtype", g.x(1).dataType())
					.build()
					.outputs()));
		rules.only("TensorListPopBack", g -> g.op("TensorListPushBack", g.dy(), g.dy(1)));
		rules.only("TensorListGetItem", g -> g.op("TensorListSetItem", g.zerosLike(g.x()), g.x(1), g.dy()));
		rules.each("TensorListSetItem",
				(g, i) -> (i == 0) ? g.op("TensorListSetItem", g.dy(), g.x(1), g.zerosLike(g.x(2)))
						: g.start("TensorListGetItem", g.dy(), g.x(1), g.shape(g.x(2)))
							.attr("element_dtype", g.x(2).dataType())
							.first());
		rules.only("TensorListStack", g -> g.op("TensorListFromTensor", g.dy(), g.scalar(-1)));
		rules.only("TensorListFromTensor",
				g -> g.start("TensorListStack", g.dy(), g.op("Slice", g.shape(g.x()), g.ints(1), g.ints(-1)))
					.attr("element_dtype", g.x().dataType())
					.first());
	}

	private static void reductions(Rules.Table rules) {
		rules.only("Sum", g -> spread(g, g.dy()));
		rules
			.only("Mean",
					g -> spread(g, g.div(g.dy(), g.cast(
							g.op("Prod", g.op("GatherV2", g.shape(g.x()), reducedAxes(g), g.scalar(0)), g.scalar(0)),
							g.y().dataType()))));
		// Ties share the gradient, as in TensorFlow.
		rules.only("Max Min", g -> {
			Output<?> chosen = g.cast(g.op("Equal", g.x(), spread(g, g.y())), g.y().dataType());
			return g.mul(chosen, spread(g, g.div(g.dy(), g.sibling("Sum", chosen, g.x(1)).first())));
		});
		// Each element gets the product of the others, worked out without dividing by a
		// zero.
		rules.only("Prod", g -> {
			Output<?> zero = g.cast(g.op("Equal", g.x(), g.number(0)), g.y().dataType());
			Output<?> nonzero = g.add(g.x(), zero);
			Output<?> alone = g.op("Equal", spread(g, g.sibling("Sum", zero, g.x(1)).first()), zero);
			return g.op("SelectV2", alone,
					g.div(spread(g, g.mul(g.dy(), g.sibling("Prod", nonzero, g.x(1)).first())), nonzero), g.number(0));
		});
		rules.only("Cumsum", g -> g.sibling("Cumsum", g.dy(), g.x(1)).attr("reverse", !g.flag("reverse")).first());
	}

	private static void joins(Rules.Table rules) {
		rules.all("Pack", g -> positions(g.sibling("Unpack", g.dy()).attr("num", g.inputCount()).build().outputs()));
		rules.only("Unpack", g -> g.sibling("Pack").list(g.allDys()).first());
		rules.all("ConcatV2", g -> {
			int count = g.inputCount() - 1;
			Output<?> axis = g.axes(g.x(count), g.y());
			Output<?> lengths = g.stack(0,
					IntStream.range(0, count)
						.mapToObj(i -> g.op("GatherV2", g.shape(g.x(i)), axis, g.scalar(0)))
						.toArray(Output<?>[]::new));
			return positions(g.start("SplitV", g.dy(), lengths, axis).attr("num_split", count).build().outputs());
		});
		rules.only("Split", g -> g.start("ConcatV2").list(g.allDys()).inputs(g.x()).first());
		rules.only("SplitV", g -> g.start("ConcatV2").list(g.allDys()).inputs(g.x(2)).first());
	}

	private static void picks(Rules.Table rules) {
		rules.only("Slice", g -> g.op("Pad", g.dy(),
				g.stack(1, g.int32(g.x(1)), g.sub(g.sub(g.shape(g.x()), g.shape(g.y())), g.int32(g.x(1))))));
		rules.each("Pad PadV2", (g, i) -> {
			Output<?> inner = g.op("Slice", g.dy(), g.op("GatherV2", g.int32(g.x(1)), g.scalar(0), g.scalar(1)),
					g.shape(g.x()));
			return (i == 0) ? inner : g.sub(g.unbroadcast(g.dy(), g.x(i)), g.unbroadcast(inner, g.x(i)));
		});
		rules.only("StridedSlice",
				g -> g
					.sibling("StridedSliceGrad", g.cast(g.shape(g.x()), g.x(1).dataType()), g.x(1), g.x(2), g.x(3),
							g.dy())
					.first());
		rules.only("StridedSliceGrad", g -> g.sibling("StridedSlice", g.dy(), g.x(1), g.x(2), g.x(3)).first());
		rules.only("GatherV2", g -> gather(g, g.axes(g.x(2), g.x())));
		rules.only("ResourceGather", g -> gather(g, g.scalar((int) g.node.attribute("batch_dims").getI())));
		rules.only("GatherNd", g -> g.op("ScatterNd", g.x(1), g.dy(), g.cast(g.shape(g.x()), g.x(1).dataType())));
		rules.each("TensorScatterUpdate", (g, i) -> (i == 0)
				? g.op("TensorScatterUpdate", g.dy(), g.x(1), g.zerosLike(g.x(2))) : g.op("GatherNd", g.dy(), g.x(1)));
		rules.only("ScatterNd", g -> g.op("GatherNd", g.dy(), g.x()));
		// A negative segment is dropped, so it reads an added row of zeros.
		rules.only("UnsortedSegmentSum", g -> {
			Output<?> zeros = g.op("ZerosLike", g.start("Sum", g.dy(), g.scalar(0)).attr("keep_dims", true).first());
			Output<?> rows = g.start("ConcatV2").list(List.of(zeros, g.dy())).inputs(g.scalar(0)).first();
			return g.op("GatherV2", rows, g.op("Maximum", g.add(g.int32(g.x(1)), g.scalar(1)), g.scalar(0)),
					g.scalar(0));
		});
	}

	/**
	 * Views the source as [batch, before, axis, after], and sums what was picked from
	 * each entry of the axis.
	 */
	private static Output<?> gather(Step g, Output<?> axis) {
		int batchDims = (int) g.node.attribute("batch_dims").getI();
		if (batchDims < 0) {
			throw g.unsupported(" with negative batchDims");
		}
		Output<?> shape = g.shape(g.x());
		Output<?> end = g.scalar(Integer.MAX_VALUE);
		Output<?> batch = product(g, shape, g.scalar(0), g.scalar(batchDims));
		Output<?> before = product(g, shape, g.scalar(batchDims), axis);
		Output<?> length = g.op("GatherV2", shape, axis, g.scalar(0));
		Output<?> after = product(g, shape, g.add(axis, g.scalar(1)), end);
		Output<?> picks = product(g, g.shape(g.x(1)), g.scalar(batchDims), end);
		Output<?> offsets = g.op("ExpandDims", g.mul(g.op("Range", g.scalar(0), batch, g.scalar(1)), length),
				g.scalar(1));
		Output<?> segments = g.add(g.reshape(g.int32(g.x(1)), g.stack(0, batch, picks)), offsets);
		Output<?> picked = g.op("Transpose", g.reshape(g.dy(), g.stack(0, batch, before, picks, after)),
				g.ints(0, 2, 1, 3));
		Output<?> sums = g.reshape(g.op("UnsortedSegmentSum", picked, segments, g.mul(batch, length)),
				g.stack(0, batch, length, before, after));
		return g.reshape(g.op("Transpose", sums, g.ints(0, 2, 1, 3)), shape);
	}

	private static Output<?> product(Step g, Output<?> shape, Output<?> from, Output<?> to) {
		return g.op("Prod", g.op("StridedSlice", shape, g.stack(0, from), g.stack(0, to), g.ints(1)), g.scalar(0));
	}

	private static Output<?> tile(Step g) {
		Output<?> split = g.reshape(g.stack(1, g.int32(g.x(1)), g.shape(g.x())), g.ints(-1));
		return g.op("Sum", g.reshape(g.dy(), split), g.op("Range", g.scalar(0), g.op("Size", split), g.scalar(2)));
	}

	private static Output<?> reducedAxes(Step g) {
		return g.axes(g.reshape(g.x(1), g.ints(-1)), g.x());
	}

	/** Repeats a reduction's result along the axes that it reduced. */
	private static Output<?> spread(Step g, Output<?> reduced) {
		Output<?> shape = g.shape(g.x());
		Output<?> axes = reducedAxes(g);
		Output<?> kept = g.start("DynamicStitch")
			.list(List.of(g.op("Range", g.scalar(0), g.op("Size", shape), g.scalar(1)), axes))
			.list(List.of(shape, g.op("OnesLike", axes)))
			.first();
		return g.op("BroadcastTo", g.reshape(reduced, kept), shape);
	}

	static Map<Integer, Output<?>> positions(List<Output<?>> gradients) {
		return IntStream.range(0, gradients.size())
			.boxed()
			.collect(Collectors.toMap(position -> position, gradients::get));
	}

}
