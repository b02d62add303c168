package io.tensorflux.internal.rows;

import java.util.List;
import java.util.Map;
import java.util.Set;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;

import io.tensorflux.internal.rows.TensorFacts.Dependence;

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
		table.add("Sub", op -> (op.take(0).is(Role.LARGEST) && op.peek(1).is(Dependence.FIXED) && op.peek(1).rank() == 0
				&& FLOATS.contains(op.outputTypes.get(0))) ? op.peek(0).copy() : null);
		table.add("Maximum", CheckedRules::floor);
	}

	private static @Nullable TensorFacts narrowingCast(OpFacts op) {
		if (!op.peek(0).is(Dependence.ROWS) || !FLOATS.contains(op.attribute("SrcT").getType())
				|| !NARROW_INTEGERS.containsKey(op.outputTypes.get(0))) {
			return null;
		}
		op.withoutCheck = NotProvenException.unknown("casts a number that is out of range by its place in the batch");
		return op.computed(op.dims(0), 0);
	}

	/** The kernel pads a row without words only if some other row has words. */
	private static @Nullable List<TensorFacts> ngrams(OpFacts op) {
		if (!RaggedRules.hasItemsAndSplits(op, 0, 1)) {
			return null;
		}
		if (op.attribute("pad_width").getI() != 0) {
			op.withoutCheck = NotProvenException.unknown("pads an empty row only beside one that is not empty");
		}
		return RaggedRules.ragged(SizeFormula.newId());
	}

	/**
	 * A spectrogram in decibels is cut off at some distance below the loudest value of
	 * the batch. If that cuts nothing off, neither does the lower floor of a row alone.
	 */
	private static @Nullable TensorFacts floor(OpFacts op) {
		if (!op.peek(0).is(Dependence.ROWS) || !op.take(1).is(Role.LARGEST)) {
			return null;
		}
		op.withoutCheck = NotProvenException.acrossRows();
		return op.computed(op.dims(0), 0);
	}

}
