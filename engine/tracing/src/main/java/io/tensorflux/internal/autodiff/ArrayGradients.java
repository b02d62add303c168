package io.tensorflux.internal.autodiff;

import java.util.List;
import java.util.stream.IntStream;

import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.support.TensorProtos;
import io.tensorflux.internal.trace.BodyInput;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.Recorder;

import static io.tensorflux.internal.autodiff.GradientTable.positions;

/** Rules for ops that reduce, move, pick or repeat elements. */
final class ArrayGradients {

	private ArrayGradients() {
	}

	static void addTo(GradientTable rules) {
		rules.only("Reshape ExpandDims Squeeze", g -> g.reshape(g.dy(), g.shape(g.x())));
		rules.only("Transpose", g -> g.op("Transpose", g.dy(), g.op("InvertPermutation", g.axes(g.x(1), g.x()))));
		rules.only("ReverseV2", g -> g.op("ReverseV2", g.dy(), g.x(1)));
		rules.only("ReverseSequence", g -> g.sibling("ReverseSequence", g.dy(), g.x(1)).first());
		rules.only("MirrorPad", g -> g.sibling("MirrorPadGrad", g.dy(), g.x(1)).first());
		rules.only("MirrorPadGrad", g -> g.sibling("MirrorPad", g.dy(), g.x(1)).first());
		rules.only("MatrixBandPart", g -> g.op("MatrixBandPart", g.dy(), g.x(1), g.x(2)));
		rules.broadcasting("BroadcastTo Fill", (g, i) -> g.dy());
		rules.only("Tile", ArrayGradients::tile);
		rules.only("Roll", g -> g.op("Roll", g.dy(), g.op("Neg", g.x(1)), g.x(2)));
		rules.inverses("SpaceToDepth", "DepthToSpace");
		rules.inverses("SpaceToBatchND", "BatchToSpaceND");
		reductions(rules);
		segments(rules);
		joins(rules);
		picks(rules);
		lists(rules);
	}

	/**
	 * The gradient of a list is a list. Loops save their values in lists, so a loop's
	 * second-order gradient needs these rules too.
	 */
	private static void lists(GradientTable rules) {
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

	private static void reductions(GradientTable rules) {
		rules.only("Sum", g -> spread(g, g.dy()));
		rules.only("Mean", g -> spread(g, g.div(g.dy(), g.cast(length(g, reducedAxes(g)), g.y().dataType()))));
		rules.only("EuclideanNorm", g -> g.div(g.x(), spread(g, g.div(g.y(), g.dy()))));
		// Ties share the gradient, as in TensorFlow.
		rules.only("Max Min", g -> {
			Output<?> chosen = g.cast(g.op("Equal", g.x(), spread(g, g.y())), g.y().dataType());
			return g.mul(g.div(chosen, spread(g, g.sibling("Sum", chosen, g.x(1)).first())), spread(g, g.dy()));
		});
		rules.only("Prod", g -> g.mul(spread(g, g.dy()), productsOfOthers(g)));
		rules.only("Cumsum", g -> g.sibling("Cumsum", g.dy(), g.x(1)).attr("reverse", !g.flag("reverse")).first());
		rules.only("Cumprod", g -> g.op("DivNoNan",
				g.sibling("Cumsum", g.mul(g.y(), g.dy()), g.x(1)).attr("reverse", !g.flag("reverse")).first(), g.x()));
	}

	/**
	 * Gives each element the product of those before it times the product of those after
	 * it. Dividing the whole product by the element would fail at a zero or an infinity.
	 */
	private static Output<?> productsOfOthers(BackwardStep g) {
		Output<?> shape = g.shape(g.x());
		Output<?> reduced = reducedAxes(g);
		Output<?> kept = g.op("ListDiff", g.op("Range", g.scalar(0), g.op("Size", shape), g.scalar(1)), reduced);
		Output<?> order = g.concat(List.of(reduced, kept), g.scalar(0));
		Output<?> moved = g.op("Transpose", g.x(), order);
		Output<?> columns = g.reshape(moved, g.stack(0, length(g, reduced), length(g, kept)));
		Output<?> before = g.start("Cumprod", columns, g.scalar(0)).attr("exclusive", true).first();
		Output<?> after = g.start("Cumprod", columns, g.scalar(0))
			.attrs(Attrs.map("exclusive", true, "reverse", true))
			.first();
		return g.op("Transpose", g.reshape(g.mul(before, after), g.shape(moved)), g.op("InvertPermutation", order));
	}

	/** Returns how many elements of the input those axes span. */
	private static Output<?> length(BackwardStep g, Output<?> axes) {
		return g.op("Prod", g.op("GatherV2", g.shape(g.x()), axes, g.scalar(0)), g.scalar(0));
	}

	private static void joins(GradientTable rules) {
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
		rules.only("Split", g -> g.concat(g.allDys(), g.x()));
		rules.only("SplitV", g -> g.concat(g.allDys(), g.x(2)));
	}

	private static void picks(GradientTable rules) {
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
		rules.only("GatherV2", g -> isZero(g.x(2)) ? gatherRows(g) : gather(g, g.axes(g.x(2), g.x())));
		rules.only("Gather", ArrayGradients::gatherRows);
		rules.only("ResourceGather", g -> (batchDims(g) == 0) ? gatherRows(g) : gather(g, g.scalar(batchDims(g))));
		rules.only("GatherNd", g -> g.op("ScatterNd", g.x(1), g.dy(), g.cast(g.shape(g.x()), g.x(1).dataType())));
		rules.each("TensorScatterUpdate", (g, i) -> (i == 0)
				? g.op("TensorScatterUpdate", g.dy(), g.x(1), g.zerosLike(g.x(2))) : g.op("GatherNd", g.dy(), g.x(1)));
		rules.only("ScatterNd", g -> g.op("GatherNd", g.dy(), g.x()));
		rules.each("TensorScatterAdd", (g, i) -> (i == 0) ? g.dy() : g.op("GatherNd", g.dy(), g.x(1)));
		rules.only("TopKV2", ArrayGradients::topK);
	}

	private static int batchDims(BackwardStep g) {
		return (int) g.node.attributes().getOrDefault("batch_dims", AttrValue.getDefaultInstance()).getI();
	}

	private static boolean isZero(Output<?> axis) {
		RecordedOp node = RecordedOp.of(BodyInput.origin(axis));
		return node.opType().equals("Const")
				&& TensorProtos.fromProto(node.attribute("value").getTensor()).toLong() == 0;
	}

	/** The gradient for a table of known shape stays sparse. */
	private static Output<?> gatherRows(BackwardStep g) {
		Shape table = BodyInput.contentShape(g.x());
		if (table.hasUnknownDimension() || table.size() == 0 || batchDims(g) != 0) {
			return gather(g, g.scalar(0));
		}
		long[] rows = table.asArray();
		rows[0] = -1;
		return new SparseRows(g.reshape(g.cast(g.x(1), DataType.DT_INT64), g.ints(-1)),
				g.reshape(g.dy(), Recorder.constant(g.tf, Tensor.of(rows))))
			.toDense(g, table);
	}

	/** Puts each gradient back at its place in the flattened input. */
	private static Output<?> topK(BackwardStep g) {
		Output<?> length = g.op("GatherV2", g.shape(g.x()), g.sub(g.op("Rank", g.x()), g.scalar(1)), g.scalar(0));
		Output<?> size = g.op("Size", g.x());
		Output<?> starts = g.op("Range", g.scalar(0), size, g.op("Maximum", length, g.scalar(1)));
		Output<?> places = g.add(
				g.reshape(g.int32(g.node.output(1)), g.stack(0, g.op("Size", starts), g.int32(g.x(1)))),
				g.op("ExpandDims", starts, g.scalar(1)));
		return g.reshape(g.op("UnsortedSegmentSum", g.reshape(g.dy(), g.shape(places)), places, size), g.shape(g.x()));
	}

	/**
	 * Views the source as [batch, before, axis, after], and sums what was picked from
	 * each entry of the axis.
	 */
	private static Output<?> gather(BackwardStep g, Output<?> axis) {
		int batchDims = batchDims(g);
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

	private static Output<?> product(BackwardStep g, Output<?> shape, Output<?> from, Output<?> to) {
		return g.op("Prod", g.op("StridedSlice", shape, g.stack(0, from), g.stack(0, to), g.ints(1)), g.scalar(0));
	}

	private static Output<?> tile(BackwardStep g) {
		Output<?> split = g.reshape(g.stack(1, g.int32(g.x(1)), g.shape(g.x())), g.ints(-1));
		return g.op("Sum", g.reshape(g.dy(), split), g.op("Range", g.scalar(0), g.op("Size", split), g.scalar(2)));
	}

	private static Output<?> reducedAxes(BackwardStep g) {
		return g.axes(g.reshape(g.x(1), g.ints(-1)), g.x());
	}

	/** Repeats a reduction's result along the axes that it reduced. */
	private static Output<?> spread(BackwardStep g, Output<?> reduced) {
		Output<?> shape = g.shape(g.x());
		Output<?> axes = reducedAxes(g);
		Output<?> kept = g.start("DynamicStitch")
			.list(List.of(g.op("Range", g.scalar(0), g.op("Size", shape), g.scalar(1)), axes))
			.list(List.of(shape, g.op("OnesLike", axes)))
			.first();
		return g.op("BroadcastTo", g.reshape(reduced, kept), shape);
	}

	/** Adds the ops that reduce groups of rows. */
	private static void segments(GradientTable rules) {
		rules.only("UnsortedSegmentSum SegmentSum", g -> ofOwnSegment(g, g.dy(), g.x(1)));
		rules.only("SegmentMean",
				g -> ofOwnSegment(g, g.op("DivNoNan", g.dy(), sums(g, g.op("OnesLike", g.x()), g.x(1))), g.x(1)));
		// Ties share the gradient, as in TensorFlow.
		rules.only("SegmentMax SegmentMin UnsortedSegmentMax UnsortedSegmentMin", g -> {
			Output<?> chosen = g.op("Equal", g.x(), ofOwnSegment(g, g.y(), g.x(1)));
			Output<?> ties = sums(g, g.cast(chosen, g.y().dataType()), g.x(1));
			return g.op("SelectV2", chosen, ofOwnSegment(g, g.op("DivNoNan", g.dy(), ties), g.x(1)), g.number(0));
		});
		rules.only("SparseSegmentSum SparseSegmentSumWithNumSegments", g -> toPickedRows(g, g.dy()));
		rules.only("SparseSegmentMean SparseSegmentMeanWithNumSegments",
				g -> toPickedRows(g, g.op("DivNoNan", g.dy(), pickCounts(g))));
		rules.only("SparseSegmentSqrtN SparseSegmentSqrtNWithNumSegments",
				g -> toPickedRows(g, g.op("DivNoNan", g.dy(), g.op("Sqrt", pickCounts(g)))));
	}

	/**
	 * Gives each row the value of its segment. A negative segment is dropped, so it reads
	 * an added row of zeros.
	 */
	private static Output<?> ofOwnSegment(BackwardStep g, Output<?> bySegment, Output<?> segments) {
		Output<?> zeros = g.op("ZerosLike", g.start("Sum", bySegment, g.scalar(0)).attr("keep_dims", true).first());
		Output<?> rows = g.concat(List.of(zeros, bySegment), g.scalar(0));
		return g.op("GatherV2", rows, g.op("Maximum", g.add(g.int32(segments), g.scalar(1)), g.scalar(0)), g.scalar(0));
	}

	private static Output<?> sums(BackwardStep g, Output<?> rows, Output<?> segments) {
		return g.op("UnsortedSegmentSum", rows, segments, rowCount(g, g.y()));
	}

	/** Returns how many rows each segment picked, in the shape of the output. */
	private static Output<?> pickCounts(BackwardStep g) {
		return sums(g, g.op("OnesLike", g.op("GatherV2", g.x(), g.x(1), g.scalar(0))), g.x(2));
	}

	private static Output<?> toPickedRows(BackwardStep g, Output<?> bySegment) {
		return g.op("UnsortedSegmentSum", g.op("GatherV2", bySegment, g.x(2), g.scalar(0)), g.x(1), rowCount(g, g.x()));
	}

	private static Output<?> rowCount(BackwardStep g, Output<?> value) {
		return g.op("GatherV2", g.shape(value), g.scalar(0), g.scalar(0));
	}

}
