package io.tensorflux.internal.rows;

import java.util.HashSet;
import java.util.List;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.rows.Value.Dependence;

/**
 * The lists of tensors that recurrent layers and {@code tf.map_fn} use, and the counter
 * of a loop over the rows.
 */
final class LoopIdiomRules {

	private LoopIdiomRules() {
	}

	static void addTo(RuleTable table) {
		table.add("TensorListFromTensor", step -> {
			step.takeAll();
			return step.peek(0).is(Role.ONES) ? step.peek(0).as(Role.NONE) : step.peek(0);
		});
		table.add("TensorListReserve", step -> {
			List<Size> length = step.sizes(1);
			boolean fixed = step.take(0).is(Dependence.FIXED) && length.get(0).isFixed();
			return Value.of(fixed ? Dependence.FIXED : Dependence.SIZES, length).as(Role.EMPTY_LIST);
		});
		table.add("TensorListGetItem", LoopIdiomRules::getItem);
		table.add("TensorListSetItem", LoopIdiomRules::setItem);
		table.add("TensorListStack", LoopIdiomRules::stack);
		table.add("Add AddV2", step -> (step.take(0).is(Role.COUNTER) && step.peek(1).holds(Size.ONE))
				? step.peek(0).as(Role.NEXT_COUNTER) : null);
		table.add("Less", step -> (step.take(0).is(Role.COUNTER) && step.take(1).holds(Size.ROWS))
				? step.peek(0).as(Role.ROWS_REMAIN) : null);
		table.add("LogicalAnd",
				step -> (step.take(0).is(Role.ROWS_REMAIN) && step.take(1).is(Role.ROWS_REMAIN)) ? step.peek(0) : null);
	}

	private static @Nullable Value getItem(Step step) {
		Value list = step.take(0);
		step.take(2);
		if (!list.is(Role.NONE)) {
			return null;
		}
		List<Size> dims = step.dims(0);
		Size length = dims.remove(0);
		if (step.peek(1).is(Role.COUNTER) && list.is(Dependence.ROWS) && length.equals(Size.ROWS)) {
			step.take(1);
			return Value.of(Dependence.ONE_ROW, dims);
		}
		length.requireFixed();
		return step.moved(dims);
	}

	private static @Nullable Value setItem(Step step) {
		Value list = step.take(0);
		Value item = step.take(2);
		if (step.peek(1).is(Role.COUNTER)) {
			step.take(1);
			boolean maps = list.is(Role.EMPTY_LIST) && list.startsWith(Size.ROWS)
					&& (item.is(Dependence.ONE_ROW) || item.is(Dependence.FIXED));
			return maps ? list.as(Role.MAPPED_LIST, 0, item) : null;
		}
		List<Size> dims = step.dims(2);
		dims.add(0, step.dims(0).get(0).requireFixed());
		return Joins.join(list, step.computed(dims, 2), new HashSet<>());
	}

	/**
	 * The elements of a mapped list may differ in shape, but then stacking fails, and
	 * each row runs alone.
	 */
	private static @Nullable Value stack(Step step) {
		Value list = step.take(0);
		step.take(1);
		Value item = list.source();
		if (!list.is(Role.MAPPED_LIST) || item == null) {
			return list.is(Role.NONE) ? list : null;
		}
		List<Size> recorded = step.recordedDims(0);
		List<Size> element = (recorded != null) ? recorded.subList(1, recorded.size()) : item.dims();
		return (element == null) ? null
				: Value.rows(Stream.concat(Stream.of(Size.ROWS), element.stream()).toList(), Size.ONE);
	}

}
