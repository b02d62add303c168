package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.rows.TensorFacts.Dependence;

/**
 * Follows row numbers into indices, and from there to the ops that use them to pick from
 * each row's own part of a tensor. That is how {@code gather_nd} with {@code batch_dims}
 * and {@code vectorized_map} are written.
 */
final class IndexRules {

	private IndexRules() {
	}

	static void addTo(RuleTable table) {
		table.add("Mul", op -> (op.peek(0).is(Dependence.ROW_NUMBER) && op.peek(1).is(Role.ONES))
				? asData(op).withDependence(Dependence.ROW_NUMBER) : null);
		table.add("Pack", IndexRules::pack);
		table.add("Transpose", op -> (op.peek(0).is(Role.INDEX_COLUMNS) && op.constants(1).equals(List.of(1L, 0L)))
				? indices(asData(op)) : null);
		table.add("ConcatV2", IndexRules::concat);
		table.add("Reshape Tile", op -> {
			TensorFacts result = op.peek(0).is(Role.INDICES) ? asData(op) : null;
			return (result != null && last(result).equals(last(op.peek(0)))) ? indices(result) : null;
		});
		table.add("GatherNd", IndexRules::gatherNd);
		table.add("Gather GatherV2", IndexRules::gather);
	}

	/** Gives row-wise data the role of indices. */
	static TensorFacts indices(TensorFacts data) {
		return data.withDependence(Dependence.SIZES).as(Role.INDICES);
	}

	/** Applies the op's ordinary rule, as if its first input held no row numbers. */
	private static TensorFacts asData(OpFacts op) {
		List<TensorFacts> inputs = new ArrayList<>(op.inputs);
		inputs.set(0, TensorFacts.rows(op.dims(0), op.peek(0).outer()));
		op.takeAll();
		return RuleTable.INSTANCE.apply(new OpFacts(op.node, inputs)).get(0);
	}

	private static SizeFormula last(TensorFacts value) {
		List<SizeFormula> dims = Objects.requireNonNull(value.dims());
		return dims.get(dims.size() - 1);
	}

	private static @Nullable TensorFacts pack(OpFacts op) {
		int rank = op.peek(0).rank();
		if (!op.peek(0).is(Dependence.ROW_NUMBER)) {
			return null;
		}
		if (OpFacts.index(op.attribute("axis").getI(), rank + 1) == rank) {
			return indices(asData(op));
		}
		return (rank == 1) ? indices(asData(op)).as(Role.INDEX_COLUMNS) : null;
	}

	private static @Nullable TensorFacts concat(OpFacts op) {
		TensorFacts first = op.peek(0);
		boolean leads = (first.is(Role.INDICES) || first.is(Dependence.ROW_NUMBER)) && last(first).isConstant()
				&& last(first).factor() > 0;
		return (leads && op.axis(op.inputs.size() - 1, first.rank()) == first.rank() - 1) ? indices(asData(op)) : null;
	}

	private static @Nullable TensorFacts gatherNd(OpFacts op) {
		TensorFacts table = op.take(0);
		TensorFacts indices = op.take(1);
		boolean ownRows = indices.is(Role.INDICES)
				|| (indices.is(Dependence.ROW_NUMBER) && last(indices).equals(SizeFormula.ONE));
		if (!ownRows || !table.is(Dependence.ROWS) || !table.startsWith(SizeFormula.ROWS)
				|| !last(indices).isConstant()) {
			return null;
		}
		List<SizeFormula> dims = op.dims(1);
		int depth = (int) dims.remove(dims.size() - 1).factor();
		dims.addAll(op.dims(0).subList(depth, table.rank()));
		return TensorFacts.rows(dims, indices.outer());
	}

	private static @Nullable TensorFacts gather(OpFacts op) {
		if (!op.take(0).is(Dependence.ROWS) || !op.take(1).is(Dependence.ROW_NUMBER)
				|| op.attribute("batch_dims").getI() != 0) {
			return null;
		}
		List<SizeFormula> dims = op.dims(0);
		int axis = (op.inputs.size() > 2) ? op.axis(2, dims.size()) : 0;
		if (!dims.remove(axis).equals(SizeFormula.ROWS)) {
			throw NotProvenException.unknown("picks by the places of rows within the batch");
		}
		dims.addAll(axis, op.dims(1));
		return TensorFacts.rows(dims, op.peek(1).outer());
	}

}
