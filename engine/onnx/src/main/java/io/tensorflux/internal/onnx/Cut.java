package io.tensorflux.internal.onnx;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;

import static io.tensorflux.internal.onnx.OpTranslation.refuseUnless;

/**
 * A box that an op takes out of one tensor, whichever op it was written with.
 *
 * @param ranges one for each axis of the source
 */
record Cut(List<Range> ranges) {

	private static final Set<String> OPS = Set.of("Split", "SplitV", "Unpack", "Squeeze", "StridedSlice");

	static boolean isMadeBy(NodeDef op) {
		return OPS.contains(op.getOp());
	}

	/** Returns which of such an op's inputs is cut. */
	static int sourceOf(NodeDef op) {
		return op.getOp().equals("Split") ? 1 : 0;
	}

	/**
	 * Reads one output of an op. It refuses a cut that could fail or be empty, unless the
	 * source is empty.
	 * @param literals gives the value of an input, if that is constant
	 */
	static Cut of(NodeDef op, int output, Shape source, IntFunction<Optional<Tensor>> literals) {
		refuseUnless(isMadeBy(op) && !source.isUnknown());
		IntFunction<long[]> integers = input -> literals.apply(input)
			.orElseThrow(OpTranslation.UntranslatableException::new)
			.cast(DType.INT64)
			.toLongArray();
		List<Range> ranges = new ArrayList<>(Arrays.stream(source.asArray()).mapToObj(Range::whole).toList());
		switch (op.getOp()) {
			case "StridedSlice" -> slice(op, ranges, integers.apply(1), integers.apply(2), integers.apply(3));
			case "Squeeze" -> squeeze(op, ranges);
			default -> divide(op, output, ranges, integers);
		}
		return new Cut(ranges);
	}

	/** Returns the axes of the source that the result keeps. */
	List<Integer> keptAxes() {
		return IntStream.range(0, this.ranges.size()).filter(axis -> !this.ranges.get(axis).isDropped).boxed().toList();
	}

	private static void divide(NodeDef op, int output, List<Range> ranges, IntFunction<long[]> integers) {
		boolean unpacks = op.getOp().equals("Unpack");
		boolean isEven = !op.getOp().equals("SplitV");
		int axis = OpTranslation.axis(unpacks ? Attrs.get(op, "axis").getI() : integers.apply(isEven ? 0 : 2)[0],
				ranges.size());
		long whole = ranges.get(axis).length;
		long parts = Attrs.get(op, unpacks ? "num" : "num_split").getI();
		long[] lengths = isEven ? LongStream.generate(() -> unpacks ? 1 : whole / parts).limit(parts).toArray()
				: integers.apply(1);
		long stated = Arrays.stream(lengths).filter(length -> length != -1).sum();
		long[] all = Arrays.stream(lengths).map(length -> (length == -1) ? whole - stated : length).toArray();
		refuseUnless(all.length == parts && Arrays.stream(all).allMatch(length -> length >= 0) && all[output] > 0
				&& Arrays.stream(all).sum() == whole);
		ranges.set(axis, new Range(Arrays.stream(all).limit(output).sum(), all[output], unpacks));
	}

	private static void squeeze(NodeDef op, List<Range> ranges) {
		List<Integer> named = Attrs.integers(op, "squeeze_dims")
			.stream()
			.map(axis -> OpTranslation.axis(axis, ranges.size()))
			.toList();
		for (int axis = 0; axis < ranges.size(); axis++) {
			long length = ranges.get(axis).length;
			refuseUnless(named.isEmpty() ? length > 0 : !named.contains(axis) || length == 1);
			if (named.isEmpty() ? length == 1 : named.contains(axis)) {
				ranges.set(axis, new Range(0, 1, true));
			}
		}
	}

	private static void slice(NodeDef op, List<Range> ranges, long[] begins, long[] ends, long[] steps) {
		refuseUnless(Attrs.get(op, "ellipsis_mask").getI() == 0 && Attrs.get(op, "new_axis_mask").getI() == 0
				&& steps.length <= ranges.size() && begins.length == steps.length && ends.length == steps.length
				&& Arrays.stream(steps).allMatch(step -> step == 1));
		for (int axis = 0; axis < steps.length; axis++) {
			long length = ranges.get(axis).length;
			long begin = begins[axis];
			if (isSet(op, "shrink_axis_mask", axis)) {
				long known = Math.max(1, length);
				refuseUnless(!isSet(op, "begin_mask", axis) && begin >= -known && begin < known);
				ranges.set(axis, new Range((length > 0) ? Math.floorMod(begin, length) : begin, 1, true));
			}
			else if (!isSet(op, "begin_mask", axis) || !isSet(op, "end_mask", axis)) {
				long from = isSet(op, "begin_mask", axis) ? 0 : within(begin, length);
				long to = isSet(op, "end_mask", axis) ? length : within(ends[axis], length);
				refuseUnless(length > 0 && from < to);
				ranges.set(axis, new Range(from, to - from, false));
			}
		}
	}

	private static long within(long place, long length) {
		return (place < 0) ? Math.max(0, place + length) : Math.min(place, length);
	}

	private static boolean isSet(NodeDef op, String mask, int axis) {
		return (Attrs.get(op, mask).getI() & (1L << axis)) != 0;
	}

	/**
	 * What is taken of one axis. Of an open axis, that is all, or its first or last
	 * element.
	 *
	 * @param from -1 stands for the last element of an open axis
	 * @param length -1 stands for the whole of an open axis
	 */
	record Range(long from, long length, boolean isDropped) {

		static Range whole(long length) {
			return new Range(0, length, false);
		}

	}

}
