package io.tensorflux.internal.rows;

import java.util.HashSet;
import java.util.List;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.rows.TensorFacts.Dependence;

/**
 * The lists of tensors that recurrent layers and {@code tf.map_fn} use, and the counter
 * of a loop over the rows.
 */
final class LoopIdiomRules {

	private LoopIdiomRules() {
	}

	static void addTo(RuleTable table) {
		table.add("TensorListFromTensor",
				op -> op.takeAll().get(0).is(Role.ONES) ? op.peek(0).as(Role.NONE) : op.peek(0));
		table.add("TensorListReserve", op -> {
			List<SizeFormula> length = op.sizes(1);
			boolean fixed = op.take(0).is(Dependence.FIXED) && length.get(0).isFixed();
			return TensorFacts.of(fixed ? Dependence.FIXED : Dependence.SIZES, length).as(Role.EMPTY_LIST);
		});
		table.add("TensorListGetItem", LoopIdiomRules::getItem);
		table.add("TensorListSetItem", LoopIdiomRules::setItem);
		table.add("TensorListStack", LoopIdiomRules::stack);
		table.add("Add AddV2", op -> (op.take(0).is(Role.COUNTER) && op.peek(1).holds(SizeFormula.ONE))
				? op.peek(0).as(Role.NEXT_COUNTER) : null);
		table.add("Less", op -> (op.take(0).is(Role.COUNTER) && op.take(1).holds(SizeFormula.ROWS))
				? op.peek(0).as(Role.ROWS_REMAIN) : null);
		table.add("LogicalAnd",
				op -> (op.take(0).is(Role.ROWS_REMAIN) && op.take(1).is(Role.ROWS_REMAIN)) ? op.peek(0) : null);
	}

	private static @Nullable TensorFacts getItem(OpFacts op) {
		TensorFacts list = op.take(0);
		op.take(2);
		if (!list.is(Role.NONE)) {
			return null;
		}
		List<SizeFormula> dims = op.dims(0);
		SizeFormula length = dims.remove(0);
		if (op.peek(1).is(Role.COUNTER) && list.is(Dependence.ROWS) && length.equals(SizeFormula.ROWS)) {
			op.take(1);
			return TensorFacts.of(Dependence.ONE_ROW, dims);
		}
		length.requireFixed();
		return op.moved(dims);
	}

	private static @Nullable TensorFacts setItem(OpFacts op) {
		TensorFacts list = op.take(0);
		TensorFacts item = op.take(2);
		if (op.peek(1).is(Role.COUNTER)) {
			op.take(1);
			boolean maps = list.is(Role.EMPTY_LIST) && list.startsWith(SizeFormula.ROWS)
					&& (item.is(Dependence.ONE_ROW) || item.is(Dependence.FIXED));
			return maps ? list.as(Role.MAPPED_LIST, 0, item) : null;
		}
		List<SizeFormula> dims = op.dims(2);
		dims.add(0, op.dims(0).get(0).requireFixed());
		return ControlFlowRules.join(list, op.computed(dims, 2), new HashSet<>());
	}

	/**
	 * The elements of a mapped list may differ in shape, but then stacking fails, and
	 * each row runs alone.
	 */
	private static @Nullable TensorFacts stack(OpFacts op) {
		TensorFacts list = op.take(0);
		op.take(1);
		TensorFacts item = list.source();
		if (!list.is(Role.MAPPED_LIST) || item == null) {
			return list.is(Role.NONE) ? list : null;
		}
		List<SizeFormula> recorded = op.recordedDims(0);
		List<SizeFormula> element = (recorded != null) ? recorded.subList(1, recorded.size()) : item.dims();
		return (element == null) ? null : TensorFacts
			.rows(Stream.concat(Stream.of(SizeFormula.ROWS), element.stream()).toList(), SizeFormula.ONE);
	}

}
