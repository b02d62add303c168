package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.rows.Value.Dependence;

/**
 * Follows row numbers into indices, and from there to the ops that use them to pick from
 * each row's own part of a tensor. That is how {@code gather_nd} with {@code batch_dims}
 * and {@code vectorized_map} are written.
 */
final class IndexRules {

	private IndexRules() {
	}

	static void addTo(RuleTable table) {
		table.add("Mul", step -> (step.peek(0).is(Dependence.ROW_NUMBER) && step.peek(1).is(Role.ONES))
				? asData(step).withDependence(Dependence.ROW_NUMBER) : null);
		table.add("Pack", IndexRules::pack);
		table.add("Transpose",
				step -> (step.peek(0).is(Role.INDEX_COLUMNS) && step.constants(1).equals(List.of(1L, 0L)))
						? indices(asData(step)) : null);
		table.add("ConcatV2", IndexRules::concat);
		table.add("Reshape Tile", step -> {
			Value result = step.peek(0).is(Role.INDICES) ? asData(step) : null;
			return (result != null && last(result).equals(last(step.peek(0)))) ? indices(result) : null;
		});
		table.add("GatherNd", IndexRules::gatherNd);
		table.add("Gather GatherV2", IndexRules::gather);
	}

	/** Gives row-wise data the role of indices. */
	static Value indices(Value data) {
		return data.withDependence(Dependence.SIZES).as(Role.INDICES);
	}

	/** Applies the op's ordinary rule, as if its first input held no row numbers. */
	private static Value asData(Step step) {
		List<Value> inputs = new ArrayList<>(step.inputs);
		inputs.set(0, Value.rows(step.dims(0), step.peek(0).outer()));
		step.takeAll();
		return RuleTable.INSTANCE.apply(new Step(step.node, inputs)).get(0);
	}

	private static Size last(Value value) {
		List<Size> dims = Objects.requireNonNull(value.dims());
		return dims.get(dims.size() - 1);
	}

	private static @Nullable Value pack(Step step) {
		int rank = step.peek(0).rank();
		if (!step.peek(0).is(Dependence.ROW_NUMBER)) {
			return null;
		}
		if (Step.index(step.attribute("axis").getI(), rank + 1) == rank) {
			return indices(asData(step));
		}
		return (rank == 1) ? indices(asData(step)).as(Role.INDEX_COLUMNS) : null;
	}

	private static @Nullable Value concat(Step step) {
		Value first = step.peek(0);
		boolean leads = (first.is(Role.INDICES) || first.is(Dependence.ROW_NUMBER)) && last(first).isConstant()
				&& last(first).factor() > 0;
		return (leads && step.axis(step.inputs.size() - 1, first.rank()) == first.rank() - 1) ? indices(asData(step))
				: null;
	}

	private static @Nullable Value gatherNd(Step step) {
		Value table = step.take(0);
		Value indices = step.take(1);
		boolean ownRows = indices.is(Role.INDICES)
				|| (indices.is(Dependence.ROW_NUMBER) && last(indices).equals(Size.ONE));
		if (!ownRows || !table.is(Dependence.ROWS) || !table.startsWith(Size.ROWS) || !last(indices).isConstant()) {
			return null;
		}
		List<Size> dims = step.dims(1);
		int depth = (int) dims.remove(dims.size() - 1).factor();
		dims.addAll(step.dims(0).subList(depth, table.rank()));
		return Value.rows(dims, indices.outer());
	}

	private static @Nullable Value gather(Step step) {
		if (!step.take(0).is(Dependence.ROWS) || !step.take(1).is(Dependence.ROW_NUMBER)
				|| step.attribute("batch_dims").getI() != 0) {
			return null;
		}
		List<Size> dims = step.dims(0);
		int axis = (step.inputs.size() > 2) ? step.axis(2, dims.size()) : 0;
		if (!dims.remove(axis).equals(Size.ROWS)) {
			throw NotProvenException.unknown("picks by the places of rows within the batch");
		}
		dims.addAll(axis, step.dims(1));
		return Value.rows(dims, step.peek(1).outer());
	}

}
