package io.tensorflux.internal.trace;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Operation;
import org.tensorflow.Output;
import org.tensorflow.TensorfluxOperation;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Op;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.OpDef;

import io.tensorflux.DType;
import io.tensorflux.TensorSpec;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.graph.Effect;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.support.Shapes;

/**
 * One recorded op, and what TF Java's operands point to. It holds no native memory of its
 * own, so a stale operand gives an error and never a crash.
 */
public class RecordedOp extends TensorfluxOperation {

	final RecordedBody body;

	final List<OutputSlot> slots = new ArrayList<>();

	final List<RecordedOp> controls = new ArrayList<>();

	final String device;

	private final String name;

	final OpDef definition;

	/** The inputs, one list for each argument of the definition. */
	final List<List<Output<?>>> arguments;

	private final Map<String, AttrValue> attributes;

	private final String line = SourceLines.current();

	/**
	 * The type that TF Java asked for. It differs where the recorder chose another op.
	 */
	String requestedType;

	private @Nullable Object note;

	RecordedOp(RecordedBody body, String name, OpDef definition, List<List<Output<?>>> arguments,
			Map<String, AttrValue> attributes, String device) {
		this.body = body;
		this.name = name;
		this.definition = definition;
		this.arguments = arguments;
		this.attributes = attributes;
		this.device = device;
		this.requestedType = definition.getName();
	}

	public static RecordedOp of(Op operand) {
		return of(operand.op());
	}

	static RecordedOp of(Operation operation) {
		if (operation instanceof RecordedOp node) {
			return node;
		}
		throw SourceLines.mistake("The operand used at {line} comes from one of TF Java's own graphs or sessions.",
				"Build it with the Ops that was passed in.");
	}

	/**
	 * Returns an operand's shape. Unlike {@link Output#shape()}, this does not mark the
	 * trace as depending on shapes.
	 */
	public static Shape shapeOf(Output<?> value) {
		return slot(value).shape();
	}

	public static TensorSpec spec(String name, Output<?> value) {
		return new TensorSpec(name, DType.find(value.dataType()).orElse(null), shapeOf(value));
	}

	/** Prints an operand as {@code float32[-1, 3]}. */
	public static String describe(Output<?> value) {
		return Shapes.text(value.dataType(), shapeOf(value));
	}

	public static List<String> describe(List<Output<?>> values) {
		return values.stream().map(RecordedOp::describe).toList();
	}

	static OutputSlot slot(Output<?> value) {
		return of(value).slots.get(value.index());
	}

	/** Returns the op that really runs. */
	public final String opType() {
		return this.definition.getName();
	}

	/** Returns the values that its outputs are computed from. */
	public List<Output<?>> inputs() {
		return this.arguments.stream().flatMap(List::stream).toList();
	}

	public final List<Output<?>> outputs() {
		return List.of(outputList(0, numOutputs()));
	}

	public final Map<String, AttrValue> attributes() {
		return this.attributes;
	}

	public final AttrValue attribute(String key) {
		return Objects.requireNonNull(this.attributes.get(key), key);
	}

	/** Returns the user's source line that made it. */
	public final String line() {
		return this.line;
	}

	/** Tells whether its place in the program matters. */
	public Effect effect() {
		return Effect.of(this.definition);
	}

	/**
	 * Tells whether running it again on the same inputs gives the same outputs and
	 * changes nothing.
	 */
	public final boolean isRepeatable() {
		return effect() == Effect.NONE || opType().startsWith("CheckNumerics");
	}

	/**
	 * Tells whether it has an effect beyond checking or printing. The ops of nested
	 * bodies answer for themselves.
	 */
	public final boolean changesStateOrIsRandom() {
		return effect() == Effect.WRITES && !isRepeatable() && functions().isEmpty()
				&& (numOutputs() > 0 || inputs().stream().anyMatch(input -> input.dataType() == DataType.DT_RESOURCE));
	}

	/** Returns the functions that it calls, by the attribute that names each. */
	public Map<String, RecordedBody> functions() {
		return Map.of();
	}

	/** Lets another package remember something with the op, such as a custom gradient. */
	public final void setNote(Object note) {
		this.note = note;
	}

	public final <T> Optional<T> note(Class<T> type) {
		return Optional.ofNullable(this.note).filter(type::isInstance).map(type::cast);
	}

	@Override
	public final String name() {
		return this.name;
	}

	@Override
	public final String type() {
		return this.requestedType;
	}

	@Override
	public final Recorder env() {
		return this.body.recorder;
	}

	@Override
	public final int numOutputs() {
		return this.slots.size();
	}

	@Override
	public final int outputListLength(String argument) {
		return length(this.definition.getOutputArgList(), argument);
	}

	@Override
	public final int inputListLength(String argument) {
		return length(this.definition.getInputArgList(), argument);
	}

	@Override
	protected final Shape shape(int index) {
		if (env() instanceof Tracer tracer && tracer.shapeReadAt == null) {
			tracer.shapeReadAt = SourceLines.current();
		}
		return this.slots.get(index).shape();
	}

	@Override
	protected final DataType dtype(int index) {
		return this.slots.get(index).type();
	}

	@Override
	protected final org.tensorflow.Tensor tensor(int index) {
		return TfJavaTensors.view(env().read(output(index)));
	}

	private int length(List<OpDef.ArgDef> candidates, String argument) {
		return OpCatalog.types(
				candidates.stream().filter(candidate -> candidate.getName().equals(argument)).findFirst().orElseThrow(),
				this.attributes)
			.size();
	}

}
