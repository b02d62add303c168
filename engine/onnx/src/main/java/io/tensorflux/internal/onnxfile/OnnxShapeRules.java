package io.tensorflux.internal.onnxfile;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.tensorflux.internal.rows.NotProvenException;
import io.tensorflux.internal.rows.SizeFormula;

/** The rules of ops that read shapes, or move elements without computing with them. */
final class OnnxShapeRules {

	private static final SizeFormula THE_REST = SizeFormula.of(-1);

	private OnnxShapeRules() {
	}

	static void addTo(OnnxRowRules rules) {
		rules.add("Shape", step -> {
			List<SizeFormula> dims = step.shapeOf(0);
			return OnnxValue.vector(range(dims, step.integer("start", 0), step.integer("end", dims.size())), false);
		});
		rules.add("Size", step -> OnnxValue.small(List.of(), List.of(SizeFormula.product(step.shapeOf(0))), false));
		rules.add("ConstantOfShape", OnnxShapeRules::filled);
		rules.add("Range", step -> {
			OnnxStep.require(IntStream.range(0, 3).allMatch(input -> step.peek(input).isFixed()));
			boolean isCount = !step.isFractional(3) && step.sizes(0).equals(List.of(SizeFormula.ZERO))
					&& step.sizes(2).equals(List.of(SizeFormula.ONE));
			return step.result(List.of(isCount ? step.sizes(1).get(0) : SizeFormula.unknown()));
		});
		rules.add("Reshape", OnnxShapeRules::reshape);
		rules.add("Flatten", step -> {
			List<SizeFormula> dims = step.shapeOf(0);
			int axis = (step.integer("axis", 1) == dims.size()) ? dims.size() : step.axis(1, dims.size());
			return reshaped(step, List.of(SizeFormula.product(dims.subList(0, axis)),
					SizeFormula.product(dims.subList(axis, dims.size()))));
		});
		rules.add("Squeeze", OnnxShapeRules::squeeze);
		rules.add("Unsqueeze", step -> {
			List<SizeFormula> dims = step.shapeOf(0);
			List<Long> axes = step.constants("axes", 1);
			int rank = dims.size() + axes.size();
			axes.stream()
				.map(axis -> OnnxStep.index(axis, rank))
				.sorted()
				.forEach(axis -> dims.add(axis, SizeFormula.ONE));
			return sameElements(step, dims);
		});
		rules.add("Transpose", step -> {
			List<SizeFormula> dims = step.dims(0);
			return step.result(IntStream.range(0, dims.size())
				.mapToObj(axis -> dims.get((int) OnnxMessages.entry(step.node, "perm", axis, dims.size() - 1L - axis)))
				.toList());
		});
		rules.add("Expand", step -> step.result(SizeFormula.broadcast(step.dims(0), step.sizes(1))));
		rules.add("Tile", step -> eachAxis(step, (axis, length) -> {
			SizeFormula times = step.sizes(1).get(axis);
			OnnxStep.require(times.equals(SizeFormula.ONE) || length.equals(SizeFormula.ONE)
					|| (length.isFixed() && times.isFixed()));
			return length.times(times);
		}));
		rules.add("Pad", OnnxShapeRules::pad);
		rules.add("Resize", OnnxShapeRules::resize);
		rules.add("Concat", OnnxShapeRules::concat);
		rules.addMany("Split", OnnxShapeRules::split);
		rules.add("Slice", OnnxShapeRules::slice);
		rules.add("Gather", OnnxShapeRules::gather);
		rules.add("GatherElements", step -> {
			List<SizeFormula> data = step.dims(0);
			int picked = step.axis(0, data.size());
			requireNoRows(data.get(picked));
			List<SizeFormula> indices = step.dims(1);
			OnnxStep.require(IntStream.range(0, data.size())
				.allMatch(axis -> axis == picked || data.get(axis).equals(indices.get(axis))
						|| (data.get(axis).isFixed() && indices.get(axis).isFixed())));
			return step.result(indices);
		});
		rules.add("OneHot", step -> {
			List<SizeFormula> dims = step.dims(0);
			dims.add(step.axis(-1, dims.size() + 1), requireNoRows(step.sizes(1).get(0)));
			return step.result(dims);
		});
	}

	/** Later ops may put moved rows back, so this is no certain verdict. */
	private static SizeFormula requireNoRows(SizeFormula length) {
		if (!length.isFixed()) {
			throw NotProvenException.unknown("picks, moves or adds rows");
		}
		return length;
	}

	private static OnnxValue filled(OnnxStep step) {
		OnnxValue result = step.result(step.sizes(0));
		List<SizeFormula> elements = result.elements();
		List<Long> value = OnnxMessages.attribute(step.node, "value")
			.map(given -> OnnxMessages.smallIntegers(given.getT()))
			.orElse(null);
		return (elements == null || value == null) ? result : OnnxValue.small(Objects.requireNonNull(result.dims()),
				Collections.nCopies(elements.size(), SizeFormula.of(value.get(0))), false);
	}

	/** A zero copies the input's length, and -1 takes what is left. */
	private static OnnxValue reshape(OnnxStep step) {
		List<SizeFormula> from = step.shapeOf(0);
		List<SizeFormula> to = new ArrayList<>(step.sizes(1));
		for (int axis = 0; axis < to.size(); axis++) {
			if (to.get(axis).equals(SizeFormula.ZERO) && step.integer("allowzero", 0) == 0) {
				to.set(axis, from.get(axis));
			}
		}
		int open = to.indexOf(THE_REST);
		if (open >= 0) {
			to.set(open, SizeFormula.ONE);
			SizeFormula total = SizeFormula.product(from);
			SizeFormula given = SizeFormula.product(to);
			SizeFormula rest = total.dividedBy(given);
			if (rest == null && !(total.isFixed() && given.isFixed()) && !(total.holdsRows() && given.holdsRows())) {
				throw cutsRows();
			}
			to.set(open, (rest != null) ? rest : SizeFormula.unknown());
		}
		return reshaped(step, to);
	}

	/**
	 * The elements keep their order. So rows stay apart if as many elements as before lie
	 * outside the rows' axis, and the rows lie whole within one axis.
	 */
	private static OnnxValue reshaped(OnnxStep step, List<SizeFormula> to) {
		OnnxValue value = step.peek(0);
		if (!value.holdsRows()) {
			OnnxStep.require(to.stream().allMatch(SizeFormula::isFixed));
			return sameElements(step, to);
		}
		List<SizeFormula> from = step.dims(0);
		List<SizeFormula> before = to.stream().takeWhile(SizeFormula::isFixed).toList();
		SizeFormula outer = SizeFormula.product(from.stream().takeWhile(SizeFormula::isFixed).toList())
			.times(value.outer())
			.dividedBy(SizeFormula.product(before));
		if (outer == null || before.size() == to.size() || to.get(before.size()).dividedBy(outer) == null) {
			throw cutsRows();
		}
		return OnnxValue.of(to, outer);
	}

	private static NotProvenException cutsRows() {
		return NotProvenException.unknown("is not known to keep each row whole");
	}

	private static OnnxValue sameElements(OnnxStep step, List<SizeFormula> dims) {
		OnnxValue value = step.peek(0);
		OnnxStep.require(
				value.content() == null || SizeFormula.product(dims).equals(SizeFormula.of(value.content().size())));
		return (value.content() != null) ? OnnxValue.small(dims, value.content(), value.isFractional())
				: step.result(dims);
	}

	/** Without axes it would also drop the batch axis of a row that is alone. */
	private static OnnxValue squeeze(OnnxStep step) {
		List<SizeFormula> dims = step.shapeOf(0);
		List<Long> axes = step.constants("axes", 1);
		if (axes.isEmpty()) {
			OnnxStep.require(dims.stream().allMatch(SizeFormula::isConstant));
			dims.removeIf(SizeFormula.ONE::equals);
		}
		List<Integer> dropped = axes.stream()
			.map(axis -> OnnxStep.index(axis, dims.size()))
			.distinct()
			.sorted(Comparator.reverseOrder())
			.toList();
		dropped.forEach(axis -> requireNoRows(dims.remove((int) axis)));
		return sameElements(step, dims);
	}

	private static OnnxValue eachAxis(OnnxStep step, BiFunction<Integer, SizeFormula, SizeFormula> change) {
		List<SizeFormula> dims = step.dims(0);
		return step
			.result(IntStream.range(0, dims.size()).mapToObj(axis -> change.apply(axis, dims.get(axis))).toList());
	}

	private static OnnxValue pad(OnnxStep step) {
		int rank = step.dims(0).size();
		List<SizeFormula> pads = step.has(1) ? step.sizes(1)
				: step.constants("pads", 1).stream().map(SizeFormula::of).toList();
		List<Integer> axes = axes(step.constants("axes", 3), rank, rank);
		return eachAxis(step, (axis, length) -> {
			int place = axes.indexOf(axis);
			if (place < 0 || (pads.get(place).equals(SizeFormula.ZERO)
					&& pads.get(place + axes.size()).equals(SizeFormula.ZERO))) {
				return length;
			}
			return requireNoRows(length).plus(requireNoRows(pads.get(place)))
				.plus(requireNoRows(pads.get(place + axes.size())));
		});
	}

	/** ONNX Runtime copies an axis whose scale is one, in every mode but cropping. */
	private static OnnxValue resize(OnnxStep step) {
		int rank = step.dims(0).size();
		OnnxStep.require(!OnnxMessages.text(step.node, "coordinate_transformation_mode", "").startsWith("tf_")
				&& OnnxMessages.text(step.node, "keep_aspect_ratio_policy", "stretch").equals("stretch"));
		List<Integer> axes = axes(OnnxMessages.integers(step.node, "axes"), rank, rank);
		List<SizeFormula> sizes = step.has(3) ? step.sizes(3) : List.of();
		List<SizeFormula> scales = sizes.isEmpty() ? step.sizes((step.count() > 2) ? 2 : 1) : List.of();
		return eachAxis(step, (axis, length) -> {
			int place = axes.indexOf(axis);
			if (place < 0 || (sizes.isEmpty() ? scales.get(place).equals(SizeFormula.ONE)
					: sizes.get(place).equals(length))) {
				return length;
			}
			requireNoRows(length);
			if (!sizes.isEmpty()) {
				return requireNoRows(sizes.get(place));
			}
			return requireNoRows(scales.get(place)).isConstant() ? length.times(scales.get(place))
					: SizeFormula.unknown();
		});
	}

	private static OnnxValue concat(OnnxStep step) {
		List<SizeFormula> dims = step.shapeOf(0);
		if (dims.size() == 1 && step.areSmall(step.count())) {
			return OnnxValue.vector(
					IntStream.range(0, step.count()).mapToObj(step::sizes).flatMap(List::stream).toList(),
					step.isFractional(step.count()));
		}
		int joined = step.axis(0, dims.size());
		dims.set(joined, SizeFormula.ZERO);
		for (int input = 0; input < step.count(); input++) {
			List<SizeFormula> part = step.dims(input);
			for (int axis = 0; axis < dims.size(); axis++) {
				dims.set(axis, (axis == joined) ? dims.get(axis).plus(requireNoRows(part.get(axis)))
						: dims.get(axis).requireSame(part.get(axis)));
			}
		}
		return step.result(dims);
	}

	private static List<OnnxValue> split(OnnxStep step) {
		int axis = step.axis(0, step.dims(0).size());
		int count = step.node.getOutputCount();
		SizeFormula even = requireNoRows(step.dims(0).get(axis)).dividedBy(SizeFormula.of(count));
		List<SizeFormula> given = step.has(1) ? step.sizes(1)
				: step.constants("split", 1).stream().map(SizeFormula::of).toList();
		return IntStream.range(0, count)
			.mapToObj(part -> eachAxis(step,
					(other, length) -> (other != axis) ? length
							: !given.isEmpty() ? requireNoRows(given.get(part))
									: Objects.requireNonNullElseGet(even, SizeFormula::unknown)))
			.toList();
	}

	private static OnnxValue slice(OnnxStep step) {
		List<SizeFormula> dims = step.shapeOf(0);
		List<SizeFormula> starts = step.has(1) ? step.sizes(1)
				: step.constants("starts", 1).stream().map(SizeFormula::of).toList();
		List<SizeFormula> ends = step.has(2) ? step.sizes(2)
				: step.constants("ends", 2).stream().map(SizeFormula::of).toList();
		List<Integer> axes = axes(step.constants("axes", 3), starts.size(), dims.size());
		List<Long> strides = step.has(4) ? step.constants("", 4) : Collections.nCopies(axes.size(), 1L);
		List<SizeFormula> content = step.peek(0).content();
		if (content != null && dims.size() == 1 && strides.equals(List.of(1L)) && starts.get(0).isConstant()
				&& ends.get(0).isConstant()) {
			return OnnxValue.vector(range(content, starts.get(0).factor(), ends.get(0).factor()), step.isFractional(1));
		}
		return eachAxis(step, (axis, length) -> {
			int place = axes.indexOf(axis);
			return (place < 0) ? length : sliced(length, starts.get(place), ends.get(place), strides.get(place));
		});
	}

	private static SizeFormula sliced(SizeFormula length, SizeFormula start, SizeFormula end, long stride) {
		if (stride == 1 && start.equals(SizeFormula.ZERO)
				&& (end.equals(length) || (end.isConstant() && end.factor() >= Integer.MAX_VALUE))) {
			return length;
		}
		if (Stream.of(length, start, end)
			.map(OnnxShapeRules::requireNoRows)
			.toList()
			.stream()
			.allMatch(SizeFormula::isConstant) && stride > 0) {
			long span = Math.max(0, clamp(end.factor(), length.factor()) - clamp(start.factor(), length.factor()));
			return SizeFormula.of((span == 0) ? 0 : (span - 1) / stride + 1);
		}
		return SizeFormula.unknown();
	}

	private static OnnxValue gather(OnnxStep step) {
		List<SizeFormula> content = step.peek(0).content();
		List<SizeFormula> indices = step.peek(1).content();
		if (content != null && step.shapeOf(0).size() == 1 && indices != null
				&& indices.stream().allMatch(SizeFormula::isConstant)) {
			return OnnxValue.small(step.dims(1),
					indices.stream().map(index -> content.get(OnnxStep.index(index.factor(), content.size()))).toList(),
					step.isFractional(1));
		}
		List<SizeFormula> dims = step.dims(0);
		int axis = step.axis(0, dims.size());
		requireNoRows(dims.remove(axis));
		dims.addAll(axis, step.dims(1));
		return step.result(dims);
	}

	/** Without a list, the axes are the first ones. */
	private static List<Integer> axes(List<Long> given, int count, int rank) {
		List<Integer> axes = given.isEmpty() ? IntStream.range(0, count).boxed().toList()
				: given.stream().map(axis -> OnnxStep.index(axis, rank)).toList();
		OnnxStep.require(Set.copyOf(axes).size() == axes.size());
		return axes;
	}

	private static List<SizeFormula> range(List<SizeFormula> all, long start, long end) {
		int from = (int) clamp(start, all.size());
		return List.copyOf(all.subList(from, (int) Math.max(from, clamp(end, all.size()))));
	}

	private static long clamp(long index, long length) {
		return Math.max(0, Math.min(length, (index < 0) ? index + length : index));
	}

}
