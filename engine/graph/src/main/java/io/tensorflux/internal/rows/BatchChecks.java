package io.tensorflux.internal.rows;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphEditor;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.rows.TensorFacts.Dependence;

/**
 * Ops that keep rows apart for most values but not for all. Each is proven on a
 * condition, which the program for merged calls asserts. If that fails, the rows run
 * alone.
 */
public final class BatchChecks {

	/**
	 * A float that does not fit one of these types saturates in a kernel's vector loop
	 * but wraps around in its scalar tail. For int32 and int64 the two agree. The numbers
	 * are the nearest that do not fit.
	 */
	private static final Map<DataType, List<Double>> NARROW_INTEGERS = Map.of(DataType.DT_INT8, List.of(-129.0, 128.0),
			DataType.DT_UINT8, List.of(-1.0, 256.0), DataType.DT_INT16, List.of(-32769.0, 32768.0), DataType.DT_UINT16,
			List.of(-1.0, 65536.0), DataType.DT_UINT32, List.of(-1.0, 0x1p32), DataType.DT_UINT64,
			List.of(-1.0, 0x1p64));

	private static final Set<DataType> FLOATS = Set.of(DataType.DT_HALF, DataType.DT_BFLOAT16, DataType.DT_FLOAT,
			DataType.DT_DOUBLE, DataType.DT_COMPLEX64, DataType.DT_COMPLEX128);

	private final GraphEditor editor;

	private final NodeDef checked;

	private BatchChecks(GraphEditor editor, NodeDef checked) {
		this.editor = editor;
		this.checked = checked;
	}

	/** Asserts a proof's conditions. The functions of the result have new names. */
	public static Program add(Program program, Set<String> conditions) {
		return program
			.edit(place -> conditions.contains(place.toString()),
					(editor, node) -> new BatchChecks(editor, node).addAssertion())
			.withFreshNames();
	}

	private void addAssertion() {
		String all = add("All", Map.of(), add("Reshape", Attrs.map("T", DataType.DT_BOOL), condition(), indices(-1)),
				indices(0));
		String assertion = add("Assert", Attrs.map("T", List.of(DataType.DT_STRING)), all, add("Const",
				Attrs.constant(Tensor.scalar("These rows could affect each other, so they must run alone."))));
		this.editor.edit(this.checked, node -> node.addInput("^" + GraphBody.producer(assertion)));
	}

	private String condition() {
		return switch (this.checked.getOp()) {
			case "Cast" -> isInRange();
			case "StringNGrams" -> hasNoEmptyRow();
			case "Maximum" -> add("GreaterEqual", Attrs.map("T", this.checked.getAttrOrThrow("T")),
					this.checked.getInput(0), this.checked.getInput(1));
			default -> throw new IllegalArgumentException("The op " + this.checked.getOp() + " has no condition.");
		};
	}

	private String isInRange() {
		List<Double> limits = Objects
			.requireNonNull(NARROW_INTEGERS.get(this.checked.getAttrOrThrow("DstT").getType()));
		Map<String, AttrValue> type = Attrs.map("T", DataType.DT_DOUBLE);
		String value = add("Cast", Attrs.map("SrcT", this.checked.getAttrOrThrow("SrcT"), "DstT", DataType.DT_DOUBLE),
				this.checked.getInput(0));
		return add("LogicalAnd", Map.of(),
				add("Greater", type, value, add("Const", Attrs.constant(Tensor.scalar(limits.get(0).doubleValue())))),
				add("Less", type, value, add("Const", Attrs.constant(Tensor.scalar(limits.get(1).doubleValue())))));
	}

	private String hasNoEmptyRow() {
		AttrValue type = Attrs.get(this.checked, "Tsplits");
		String splits = this.checked.getInput(1);
		String starts = add("StridedSlice", Attrs.map("T", type, "Index", DataType.DT_INT32), splits, indices(0),
				indices(-1), indices(1));
		String limits = add("Slice", Attrs.map("T", type, "Index", DataType.DT_INT32), splits, indices(1), indices(-1));
		return add("Less", Attrs.map("T", type), starts, limits);
	}

	private String indices(int... values) {
		return add("Const", Attrs.constant(Tensor.of(values)));
	}

	private String add(String op, Map<String, AttrValue> attributes, String... inputs) {
		return this.editor.add(this.checked.getName() + "/tensorflux_check", op, attributes, inputs);
	}

	static void addTo(RuleTable table) {
		table.add("Cast", BatchChecks::narrowingCast);
		table.addMany("StringNGrams", BatchChecks::ngrams);
		table.add("Sub", op -> (op.take(0).is(Role.LARGEST) && op.peek(1).isFixedScalar()
				&& FLOATS.contains(op.outputTypes.get(0))) ? op.peek(0).copy() : null);
		table.add("Maximum", BatchChecks::floor);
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
