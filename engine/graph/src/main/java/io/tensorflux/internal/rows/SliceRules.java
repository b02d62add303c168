package io.tensorflux.internal.rows;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.stream.LongStream;

import io.tensorflux.internal.rows.TensorFacts.Dependence;

/** Ops that pick some of a tensor's elements. They must take an axis of rows whole. */
final class SliceRules {

	private SliceRules() {
	}

	static void addTo(RuleTable table) {
		table.add("StridedSlice", SliceRules::stridedSlice);
		table.add("Slice", SliceRules::slice);
		table.addMany("Unpack", op -> {
			List<SizeFormula> dims = op.dims(0);
			dims.remove(op.axis(dims.size())).requireFixed();
			return Collections.nCopies(op.outputTypes.size(), op.moved(dims));
		});
		table.addMany("Split", op -> {
			List<SizeFormula> dims = op.dims(1);
			int axis = op.axis(0, dims.size());
			SizeFormula part = dims.get(axis).requireFixed().dividedBy(SizeFormula.of(op.outputTypes.size()));
			dims.set(axis, (part != null) ? part : SizeFormula.unknown());
			return Collections.nCopies(op.outputTypes.size(), op.computed(dims, 1));
		});
		table.addMany("SplitV", op -> op.sizes(1).stream().map(length -> {
			List<SizeFormula> dims = op.dims(0);
			dims.set(op.axis(2, dims.size()), knownLength(length.requireFixed())).requireFixed();
			return op.moved(dims);
		}).toList());
		table.add("Gather GatherV2 ResourceGather", SliceRules::gather);
		table.add("GatherNd ResourceGatherNd", op -> {
			List<SizeFormula> dims = op.dims(1);
			SizeFormula depth = dims.remove(dims.size() - 1);
			if (!depth.isConstant()) {
				return null;
			}
			dims.addAll(op.dims(0).subList((int) depth.factor(), op.peek(0).rank()));
			return op.computed(dims, 1);
		});
	}

	/** A length of -1 means whatever is left. */
	private static SizeFormula knownLength(SizeFormula length) {
		return (length.isConstant() && length.factor() >= 0) ? length : SizeFormula.unknown();
	}

	private static TensorFacts slice(OpFacts op) {
		List<SizeFormula> dims = op.dims(0);
		List<SizeFormula> begins = op.sizes(1);
		List<SizeFormula> lengths = op.sizes(2);
		if (op.isList(0) && begins.get(0).isConstant() && lengths.get(0).isConstant()) {
			long count = (lengths.get(0).factor() < 0) ? Long.MAX_VALUE : lengths.get(0).factor();
			return TensorFacts.vector(op.sizes(0).stream().skip(begins.get(0).factor()).limit(count).toList());
		}
		for (int axis = 0; axis < dims.size(); axis++) {
			SizeFormula length = lengths.get(axis);
			if (!begins.get(axis).equals(SizeFormula.ZERO)
					|| !(length.equals(SizeFormula.of(-1)) || length.equals(dims.get(axis)))) {
				List.of(dims.get(axis), begins.get(axis), length).forEach(SizeFormula::requireFixed);
				dims.get(axis).requireRoom(begins.get(axis).plus(length));
				dims.set(axis, knownLength(length));
			}
		}
		return op.moved(dims);
	}

	private static TensorFacts stridedSlice(OpFacts op) {
		List<SizeFormula> input = op.dims(0);
		List<SliceEntry> entries = SliceEntry.of(op);
		if (op.isList(0) && entries.size() == 1 && entries.get(0).picksKnownPlaces()) {
			List<SizeFormula> all = op.sizes(0);
			List<SizeFormula> picked = entries.get(0).places(all.size()).mapToObj(i -> all.get((int) i)).toList();
			return entries.get(0).dropsAxis() ? TensorFacts.scalar(picked.get(0)) : TensorFacts.vector(picked);
		}
		long named = entries.stream().filter(entry -> !entry.ellipsis() && !entry.newAxis()).count();
		Deque<SizeFormula> left = new ArrayDeque<>(input);
		List<SizeFormula> dims = new ArrayList<>();
		for (SliceEntry entry : entries) {
			if (entry.ellipsis()) {
				LongStream.range(named, input.size()).forEach(axis -> dims.add(left.remove()));
			}
			else if (entry.newAxis()) {
				dims.add(SizeFormula.ONE);
			}
			else {
				SizeFormula length = entry.length(left.remove());
				if (!entry.dropsAxis()) {
					dims.add(length);
				}
			}
		}
		dims.addAll(left);
		return op.moved(dims);
	}

	/** The table and the indices may both hold rows only on a shared batch axis. */
	private static TensorFacts gather(OpFacts op) {
		List<SizeFormula> indices = op.dims(1);
		int shared = (int) op.attribute("batch_dims").getI();
		shared += (shared < 0) ? indices.size() : 0;
		List<SizeFormula> recorded = op.recordedDims(0);
		if (op.peek(0).dims() == null && op.inputs.size() == 2 && shared == 0 && recorded != null) {
			indices.addAll(recorded.subList(indices.size(), recorded.size()));
			return op.computed(indices, 1);
		}
		List<SizeFormula> table = op.dims(0);
		int axis = (op.inputs.size() > 2) ? op.axis(2, table.size()) : shared;
		if (!table.get(axis).isFixed() && op.peek(1).is(Dependence.SIZES)) {
			throw NotProvenException.unknown("picks by the places of rows within the batch");
		}
		table.get(axis).requireFixed();
		if (op.hasConstants(1)) {
			op.constants(1).forEach(index -> table.get(axis).requireRoom(SizeFormula.of(index + 1)));
		}
		List<SizeFormula> dims = new ArrayList<>(table.subList(0, axis));
		for (int batchAxis = 0; batchAxis < shared; batchAxis++) {
			dims.set(batchAxis, table.get(batchAxis).requireSame(indices.get(batchAxis)));
		}
		dims.addAll(indices.subList(shared, indices.size()));
		dims.addAll(table.subList(axis + 1, table.size()));
		return op.computed(dims, 0, 1);
	}

}
