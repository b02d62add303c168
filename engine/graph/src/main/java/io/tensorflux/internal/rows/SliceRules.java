package io.tensorflux.internal.rows;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;

import io.tensorflux.internal.rows.Value.Dependence;

/** Ops that pick some of a tensor's elements. They must take an axis of rows whole. */
final class SliceRules {

	private SliceRules() {
	}

	static void addTo(RuleTable table) {
		table.add("StridedSlice", SliceRules::stridedSlice);
		table.add("Slice", SliceRules::slice);
		table.addMany("Unpack", step -> {
			List<Size> dims = step.dims(0);
			dims.remove(Step.index(step.attribute("axis").getI(), dims.size())).requireFixed();
			return Collections.nCopies(step.outputTypes.size(), step.moved(dims));
		});
		table.addMany("Split", step -> {
			List<Size> dims = step.dims(1);
			int axis = step.axis(0, dims.size());
			dims.set(axis, Objects.requireNonNullElseGet(
					dims.get(axis).requireFixed().dividedBy(Size.of(step.outputTypes.size())), Size::unknown));
			return Collections.nCopies(step.outputTypes.size(), step.computed(dims, 1));
		});
		table.addMany("SplitV", step -> step.sizes(1).stream().map(length -> {
			List<Size> dims = step.dims(0);
			dims.set(step.axis(2, dims.size()), knownLength(length.requireFixed())).requireFixed();
			return step.moved(dims);
		}).toList());
		table.add("Gather GatherV2 ResourceGather", SliceRules::gather);
		table.add("GatherNd ResourceGatherNd", step -> {
			List<Size> dims = step.dims(1);
			Size depth = dims.remove(dims.size() - 1);
			if (!depth.isConstant()) {
				return null;
			}
			dims.addAll(step.dims(0).subList((int) depth.factor(), step.peek(0).rank()));
			return step.computed(dims, 1);
		});
	}

	/** A length of -1 means whatever is left. */
	private static Size knownLength(Size length) {
		return (length.isConstant() && length.factor() >= 0) ? length : Size.unknown();
	}

	private static Value slice(Step step) {
		List<Size> dims = step.dims(0);
		List<Size> begins = step.sizes(1);
		List<Size> lengths = step.sizes(2);
		if (SizeRules.hasContent(step, 0) && dims.size() == 1 && begins.get(0).isConstant()
				&& lengths.get(0).isConstant()) {
			return Value.vector(step.sizes(0)
				.stream()
				.skip(begins.get(0).factor())
				.limit((lengths.get(0).factor() < 0) ? Long.MAX_VALUE : lengths.get(0).factor())
				.toList());
		}
		for (int axis = 0; axis < dims.size(); axis++) {
			Size length = lengths.get(axis);
			if (!begins.get(axis).equals(Size.ZERO) || !(length.equals(Size.of(-1)) || length.equals(dims.get(axis)))) {
				List.of(dims.get(axis), begins.get(axis), length).forEach(Size::requireFixed);
				dims.get(axis).requireRoom(begins.get(axis).plus(length));
				dims.set(axis, knownLength(length));
			}
		}
		return step.moved(dims);
	}

	private static Value stridedSlice(Step step) {
		List<Size> input = step.dims(0);
		List<Selection> selections = Selection.of(step);
		if (SizeRules.hasContent(step, 0) && input.size() == 1 && selections.size() == 1
				&& selections.get(0).picksKnownPlaces()) {
			List<Size> content = step.sizes(0);
			List<Size> picked = selections.get(0)
				.places(content.size())
				.mapToObj(place -> content.get((int) place))
				.toList();
			return selections.get(0).dropsAxis() ? Value.scalar(picked.get(0)) : Value.vector(picked);
		}
		long named = selections.stream().filter(selection -> !selection.ellipsis() && !selection.newAxis()).count();
		Deque<Size> left = new ArrayDeque<>(input);
		List<Size> dims = new ArrayList<>();
		for (Selection selection : selections) {
			if (selection.ellipsis()) {
				LongStream.range(named, input.size()).forEach(axis -> dims.add(left.remove()));
			}
			else if (selection.newAxis()) {
				dims.add(Size.ONE);
			}
			else {
				Size length = selection.length(left.remove());
				if (!selection.dropsAxis()) {
					dims.add(length);
				}
			}
		}
		dims.addAll(left);
		return step.moved(dims);
	}

	/**
	 * Either the table or the indices may hold rows. Both may if they share that axis as
	 * a batch axis.
	 */
	private static Value gather(Step step) {
		List<Size> indices = step.dims(1);
		int shared = (int) step.attribute("batch_dims").getI();
		shared += (shared < 0) ? indices.size() : 0;
		List<Size> recorded = step.recordedDims(0);
		if (step.peek(0).dims() == null && step.inputs.size() == 2 && shared == 0 && recorded != null) {
			indices.addAll(recorded.subList(indices.size(), recorded.size()));
			return step.computed(indices, 1);
		}
		List<Size> table = step.dims(0);
		int axis = (step.inputs.size() > 2) ? step.axis(2, table.size()) : shared;
		if (!table.get(axis).isFixed() && step.peek(1).is(Dependence.SIZES)) {
			throw NotProvenException.unknown("picks by the places of rows within the batch");
		}
		table.get(axis).requireFixed();
		if (SizeRules.hasConstants(step, 1)) {
			step.constants(1).forEach(index -> table.get(axis).requireRoom(Size.of(index + 1)));
		}
		List<Size> dims = new ArrayList<>(table.subList(0, axis));
		for (int batchAxis = 0; batchAxis < shared; batchAxis++) {
			dims.set(batchAxis, table.get(batchAxis).requireSame(indices.get(batchAxis)));
		}
		dims.addAll(indices.subList(shared, indices.size()));
		dims.addAll(table.subList(axis + 1, table.size()));
		return step.computed(dims, 0, 1);
	}

}
