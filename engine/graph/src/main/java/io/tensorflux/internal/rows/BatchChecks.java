package io.tensorflux.internal.rows;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphEditor;
import io.tensorflux.internal.graph.Program;

/**
 * Makes the program for merged calls where a proof has conditions. It fails when one of
 * the conditions of {@link CheckedRules} does not hold, and the rows then run alone.
 */
public final class BatchChecks {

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
			.requireNonNull(CheckedRules.NARROW_INTEGERS.get(this.checked.getAttrOrThrow("DstT").getType()));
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

}
