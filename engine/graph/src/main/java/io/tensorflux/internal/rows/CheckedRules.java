package io.tensorflux.internal.rows;

import java.util.List;
import java.util.Map;
import java.util.Set;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

import io.tensorflux.internal.rows.Value.Dependence;

/**
 * Ops that keep rows apart for most values but not for all. Each is proven on a
 * condition, which {@link BatchChecks} then asserts in every merged call.
 */
final class CheckedRules {

	/**
	 * A float that does not fit one of these types saturates in a kernel's vector loop
	 * but wraps around in its scalar tail. For int32 and int64 the two agree. The numbers
	 * are the nearest that do not fit.
	 */
	static final Map<DataType, List<Double>> NARROW_INTEGERS = Map.of(DataType.DT_INT8, List.of(-129.0, 128.0),
			DataType.DT_UINT8, List.of(-1.0, 256.0), DataType.DT_INT16, List.of(-32769.0, 32768.0), DataType.DT_UINT16,
			List.of(-1.0, 65536.0), DataType.DT_UINT32, List.of(-1.0, 0x1p32), DataType.DT_UINT64,
			List.of(-1.0, 0x1p64));

	private static final Set<DataType> FLOATS = Set.of(DataType.DT_HALF, DataType.DT_BFLOAT16, DataType.DT_FLOAT,
			DataType.DT_DOUBLE, DataType.DT_COMPLEX64, DataType.DT_COMPLEX128);

	private CheckedRules() {
	}

	static void addTo(RuleTable table) {
		table.add("Cast", CheckedRules::narrowingCast);
		table.addMany("StringNGrams", CheckedRules::ngrams);
		table
			.add("Sub",
					step -> (step.take(0).is(Role.LARGEST) && step.peek(1).is(Dependence.FIXED)
							&& step.peek(1).rank() == 0 && FLOATS.contains(step.outputTypes.get(0)))
									? step.peek(0).copy() : null);
		table.add("Maximum", CheckedRules::floor);
	}

	private static @Nullable Value narrowingCast(Step step) {
		if (!step.peek(0).is(Dependence.ROWS) || !FLOATS.contains(step.attribute("SrcT").getType())
				|| !NARROW_INTEGERS.containsKey(step.outputTypes.get(0))) {
			return null;
		}
		step.withoutCheck = NotProvenException.unknown("casts a number that is out of range by its place in the batch");
		return step.computed(step.dims(0), 0);
	}

	/** The kernel pads a row without words only if some other row has words. */
	private static @Nullable List<Value> ngrams(Step step) {
		if (!RaggedRules.hasItemsAndSplits(step, 0, 1)) {
			return null;
		}
		if (step.attribute("pad_width").getI() != 0) {
			step.withoutCheck = NotProvenException.unknown("pads an empty row only beside one that is not empty");
		}
		return RaggedRules.ragged(Size.newId());
	}

	/**
	 * A scale of decibels is cut off at some distance below the loudest value of the
	 * batch. If that cuts nothing off, neither does the lower floor of a row alone.
	 */
	private static @Nullable Value floor(Step step) {
		if (!step.peek(0).is(Dependence.ROWS) || !step.take(1).is(Role.LARGEST)) {
			return null;
		}
		step.withoutCheck = NotProvenException.acrossRows();
		return step.computed(step.dims(0), 0);
	}

}
