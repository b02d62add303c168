package io.tensorflux.internal.trace;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

import org.tensorflow.Output;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;

import io.tensorflux.internal.graph.Effect;
import io.tensorflux.internal.graph.OpCatalog;

/** An op that calls nested bodies, and hands them the values that they captured. */
public abstract class CompoundOp extends RecordedOp {

	final Tracer tracer;

	/** The inputs that come before the captured ones. */
	final List<Output<?>> ownInputs = new ArrayList<>();

	/** Maps each value that a nested body captured to this op's input for it. */
	final Map<Output<?>, Output<?>> captured = new LinkedHashMap<>();

	private final Map<String, RecordedBody> functions;

	CompoundOp(Tracer tracer, Ops tf, String type, Map<String, RecordedBody> functions,
			Map<String, AttrValue> attributes) {
		super(tracer.active, tracer.uniqueName(tf.scope().makeOpName(type)), OpCatalog.definition(type), List.of(),
				attributes, tracer.device(tf.scope().getDeviceString()));
		this.tracer = tracer;
		this.functions = new TreeMap<>(functions);
		this.functions.values()
			.forEach(body -> body.captures.keySet().forEach(value -> this.captured.put(value, tracer.localize(value))));
	}

	/**
	 * Tells whether TensorFlow may turn it into plain ops of its caller, as it does for
	 * Python. That is quicker, and lets the rounds of a loop overlap.
	 */
	boolean canBeLowered() {
		return false;
	}

	/**
	 * Returns the attributes that follow from the inputs and outputs, which a gradient
	 * may have added to.
	 */
	abstract Map<String, AttrValue> typeAttributes();

	@Override
	public final Map<String, RecordedBody> functions() {
		return this.functions;
	}

	@Override
	public final List<Output<?>> inputs() {
		return Stream.concat(this.ownInputs.stream(), this.captured.values().stream()).toList();
	}

	/** Returns, for each input, the placeholder that a body has for it, if any. */
	public final List<Optional<Output<?>>> placeholders(RecordedBody body) {
		// A branch has no parameter for the predicate.
		Stream<Optional<Output<?>>> own = body.parameters.isEmpty()
				? this.ownInputs.stream().map(input -> Optional.empty()) : body.parameters.stream().map(Optional::of);
		return Stream.concat(own,
				this.captured.keySet().stream().map(value -> Optional.<Output<?>>ofNullable(body.captures.get(value))))
			.toList();
	}

	@Override
	public final Effect effect() {
		return this.functions.values().stream().map(body -> body.effect).max(Comparator.naturalOrder()).orElseThrow();
	}

	final void append(Ops tf) {
		OpRequest scoped = new OpRequest(opType(), name(), tf.scope());
		tf.scope().apply(scoped);
		this.functions.values().forEach(body -> scoped.controls.addAll(body.outerControls));
		this.tracer.append(this, scoped.controls);
	}

	static List<DataType> types(Collection<Output<?>> values) {
		return values.stream().map(Output::dataType).toList();
	}

	static String text(List<Output<?>> values) {
		return "(" + OpChecks.text(types(values)) + ")";
	}

}
