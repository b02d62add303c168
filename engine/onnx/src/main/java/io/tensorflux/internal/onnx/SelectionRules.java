package io.tensorflux.internal.onnx;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.optimize.WorkingGraph;

import static io.tensorflux.internal.onnx.OpTranslation.axis;
import static io.tensorflux.internal.onnx.OpTranslation.refuseUnless;

/** Translates the ops that take parts of a tensor. */
final class SelectionRules {

	private SelectionRules() {
	}

	static void addTo(OpRules rules) {
		rules.add("GatherV2 Gather", SelectionRules::gather);
		rules.add("StridedSlice", SelectionRules::stridedSlice);
		rules.add("Slice", SelectionRules::slice);
		rules.add("ReverseV2", op -> {
			long[] axes = Arrays.stream(op.integers(1)).map(axis -> axis(axis, op.rank(0))).toArray();
			refuseUnless(axes.length > 0);
			return op.op("Slice", op.in(0), repeated(-1, axes.length), repeated(Long.MIN_VALUE, axes.length), axes,
					repeated(-1, axes.length));
		});
		rules.addWithOutputs("Split", op -> split(op, 1, axis(op.integers(0)[0], op.rank(1))));
		rules.addWithOutputs("SplitV", op -> split(op, 0, axis(op.integers(2)[0], op.rank(0))));
		rules.addWithOutputs("Unpack", op -> {
			int axis = axis(Attrs.get(op.node, "axis").getI(), op.rank(0));
			refuseUnless(op.shape(0).get(axis) == Attrs.get(op.node, "num").getI());
			return LongStream.range(0, op.shape(0).get(axis))
				.mapToObj(i -> op.op("Gather", op.in(0), i, Map.of("axis", axis)))
				.toList();
		});
		rules.add("OneHot", op -> {
			long depth = op.integers(1)[0];
			refuseUnless(OpRules.isNumber(op.resultType()) && depth > 0 && Attrs.get(op.node, "axis").getI() == -1);
			// ONNX's own op counts a negative index from the end.
			return op.op("Where",
					op.op("Equal", op.op("Unsqueeze", op.longs(0), new long[] { -1 }), op.op("Range", 0, depth, 1)),
					op.in(2), op.in(3));
		});
		rules.addForFloats("MatrixBandPart", op -> {
			long below = op.integers(1)[0];
			long above = op.integers(2)[0];
			refuseUnless(op.rank(0) > 1 && Math.min(below, above) < 0 && Math.max(below, above) == 0);
			return op.op("Trilu", op.in(0), Map.of("upper", (below == 0) ? 1 : 0));
		});
	}

	/**
	 * ONNX counts a negative index from the end, so such a one is first moved beyond the
	 * end, where it fails.
	 */
	private static String gather(OpTranslation op) {
		refuseUnless(Attrs.get(op.node, "batch_dims").getI() == 0 && OpRules.isNumber(op.type(1))
				&& op.shape(1).size() != 0);
		int axis = axis((op.inputCount() > 2) ? op.integers(2)[0] : 0, op.rank(0));
		boolean isKnown = op.literal(1).isPresent() && Arrays.stream(op.integers(1)).allMatch(index -> index >= 0);
		String indices = (isKnown || NegativeIndexPass.countsFromEnd(op.node)) ? op.in(1)
				: op.op("Where", op.op("Less", op.in(1), op.like(1, 0)), op.like(1, Integer.MAX_VALUE), op.in(1));
		return op.op("Gather", op.in(0), indices, Map.of("axis", axis));
	}

	/** The outputs' own shapes tell the lengths, which must all be known. */
	private static List<String> split(OpTranslation op, int input, int axis) {
		WorkingGraph graph = op.facts.graph;
		long[] lengths = graph.outputsOf(op.node).stream().mapToLong(part -> graph.shape(part).get(axis)).toArray();
		refuseUnless(Arrays.stream(lengths).allMatch(length -> length > 0)
				&& Arrays.stream(lengths).sum() == op.shape(input).get(axis));
		return op.ops("Split", lengths.length, op.in(input), lengths, Map.of("axis", axis));
	}

	/** ONNX would clamp a slice that TensorFlow refuses for reaching outside. */
	private static String slice(OpTranslation op) {
		refuseUnless(op.rank(0) > 0 && op.shape(1).size() == op.rank(0) && op.shape(2).size() == op.rank(0));
		String lengths = op.op("Shape", op.in(0));
		String begins = op.longs(1);
		String sizes = op.op("Where", op.op("Equal", op.longs(2), -1), op.op("Sub", lengths, begins), op.longs(2));
		String ends = op.op("Add", begins, sizes);
		String margins = op.op("Concat", begins, op.op("Sub", sizes, 1), op.op("Sub", lengths, ends),
				op.op("Sub", lengths, sizes), Map.of("axis", 0));
		return op.op("Slice", op.in(0), op.onlyIf(op.allAtLeast(margins, 0), begins, 1), ends);
	}

	private static String stridedSlice(OpTranslation op) {
		long[] steps = op.integers(3);
		long ellipsis = Attrs.get(op.node, "ellipsis_mask").getI();
		long added = Attrs.get(op.node, "new_axis_mask").getI() & ~ellipsis & ((1L << steps.length) - 1);
		refuseUnless(op.shape(1).size() == steps.length && op.shape(2).size() == steps.length);
		String result = op.in(0);
		boolean mayBeEmpty = false;
		// The entries are applied one by one, so this counts the axes of the result so
		// far.
		int axis = 0;
		for (int entry = 0; entry < steps.length; entry++) {
			boolean fromStart = isSet(op, "begin_mask", entry);
			boolean toEnd = isSet(op, "end_mask", entry);
			if (isSet(op, "ellipsis_mask", entry)) {
				axis += op.rank(0) - (steps.length - 1 - Long.bitCount(added));
			}
			else if (isSet(op, "new_axis_mask", entry)) {
				result = op.op("Unsqueeze", result, new long[] { axis++ });
			}
			else if (isSet(op, "shrink_axis_mask", entry)) {
				refuseUnless(steps[entry] > 0 && !fromStart);
				result = op.op("Gather", result,
						op.literal(1).isPresent() ? op.integers(1)[entry] : op.op("Gather", op.longs(1), entry),
						Map.of("axis", axis));
			}
			else if (fromStart && toEnd && steps[entry] == 1) {
				axis++;
			}
			else {
				// Going backwards, ONNX clamps a start before the first element where
				// Python takes nothing.
				boolean forwards = steps[entry] > 0;
				refuseUnless(forwards || (fromStart && toEnd));
				mayBeEmpty |= op.resultShape().get(axis) < 0 && !(fromStart && toEnd);
				result = op.op("Slice", result, fromStart ? new long[] { forwards ? 0 : -1 } : element(op, 1, entry),
						toEnd ? new long[] { forwards ? Long.MAX_VALUE : Long.MIN_VALUE } : element(op, 2, entry),
						new long[] { axis++ }, new long[] { steps[entry] });
			}
		}
		return mayBeEmpty ? op.filled(result) : result;
	}

	private static Object element(OpTranslation op, int input, int entry) {
		return op.literal(input).isPresent() ? new long[] { op.integers(input)[entry] }
				: op.op("Gather", op.longs(input), new long[] { entry });
	}

	private static boolean isSet(OpTranslation op, String mask, int entry) {
		return (Attrs.get(op.node, mask).getI() & (1L << entry)) != 0;
	}

	private static long[] repeated(long value, int count) {
		return LongStream.generate(() -> value).limit(count).toArray();
	}

}
