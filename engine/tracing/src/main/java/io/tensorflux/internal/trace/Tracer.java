package io.tensorflux.internal.trace;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.OpDef;

import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.TraceException;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.ScratchGraph;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphEditor;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.graph.Port;
import io.tensorflux.internal.session.TraceResource;
import io.tensorflux.internal.support.HeldVersions;
import io.tensorflux.internal.support.Shapes;

/**
 * Records ops without running them.
 * <p>
 * Every {@link Ops} of a trace records into the innermost open {@link RecordedBody}, so a
 * branch that uses the outer {@code tf} still has its effects only when taken. A value
 * from an enclosing body is captured through a placeholder. The record is plain Java
 * until {@link TraceCompiler} reads it, which lets a gradient add outputs to a branch or
 * loop afterwards. TensorFlow sees a shadow of each op in a scratch graph, only to check
 * it and infer shapes.
 */
public final class Tracer extends Recorder {

	private static final ThreadLocal<Boolean> TRACING = ThreadLocal.withInitial(() -> false);

	final Map<CallLock, Boolean> guards = new TreeMap<>(Comparator.comparingLong(guard -> guard.order));

	private final ScratchGraph scratch = new ScratchGraph();

	/** It holds no ops, and only hands out names that are free. */
	private final GraphEditor names = new GraphEditor(List.of());

	private int shadowCount;

	private long fingerprint;

	@Nullable String shapeReadAt;

	private Tracer(NativeRuntime runtime, String device) {
		super(runtime, device);
	}

	/** Traces a function of arguments whose types are known. */
	public static Tracer trace(NativeRuntime runtime, String device, List<TensorSpec> inputs, CodeBlock function) {
		Tracer tracer = new Tracer(runtime, device);
		boolean nested = TRACING.get();
		TRACING.set(true);
		try {
			inputs.forEach(input -> tracer.root.parameters.add(tracer.parameter(tracer.root, input.name(),
					Objects.requireNonNull(input.type()).dataType(), input.shape())));
			return HeldVersions.during(() -> {
				tracer.fill(tracer.root, tracer.ops(), function);
				return tracer;
			});
		}
		catch (StackOverflowError overflow) {
			throw SourceLines.recursion(overflow);
		}
		finally {
			TRACING.set(nested);
			tracer.closed = true;
			tracer.scratch.close();
		}
	}

	/**
	 * Refuses something that would happen once, now, and not on each call as the code
	 * reads.
	 */
	public static void refuseWhileTracing(String what, String fix) {
		if (TRACING.get()) {
			throw SourceLines.mistake(what + " at {line}. While tracing, that happens once, and not on each call.",
					fix);
		}
	}

	@Override
	public <T> T guarded(CallLock guard, boolean exclusively, Supplier<T> ops) {
		this.guards.merge(guard, exclusively, Boolean::logicalOr);
		return ops.get();
	}

	/**
	 * Returns a digest of the ops and constants that the code asked for and of how they
	 * are joined, without the shapes that were inferred.
	 */
	public long fingerprint() {
		return this.fingerprint;
	}

	/** Returns where the code first looked at an operand's shape, if it did. */
	public Optional<String> shapeReadAt() {
		return Optional.ofNullable(this.shapeReadAt);
	}

	@Override
	public Types environmentType() {
		return Types.GRAPH;
	}

	@Override
	public Tensor read(Output<?> value) {
		checkOpen();
		throw SourceLines.mistake(
				"The value of an operand was read at {line}, but while a function is traced there are no values yet.",
				"Return the operand, branch on it with Control.cond, or debug with tensorflux.functions.run-eagerly=true.");
	}

	@Override
	public List<Output<?>> cond(Ops tf, Output<?> predicate, CodeBlock then, CodeBlock otherwise) {
		return IfOp.record(this, tf, predicate, then, otherwise).outputs();
	}

	@Override
	public List<Output<?>> loop(Ops tf, List<Output<?>> initial, CodeBlock condition, CodeBlock body,
			Map<String, AttrValue> attributes) {
		return WhileOp.record(this, tf, initial, condition, body, attributes).outputs();
	}

	@Override
	public Output<?> withShape(Ops tf, Output<?> value, Shape shape) {
		if (Shapes.same(shape, RecordedOp.shapeOf(value))) {
			return value;
		}
		RecordedOp identity = OpRequest.of(tf, "Identity", value).build();
		identity.slots.set(0, slot(value.dataType(), shape));
		return identity.output(0);
	}

	@Override
	public Output<?> localize(Output<?> value) {
		RecordedBody home = RecordedOp.of(value).body;
		if (home.recorder != this) {
			throw stranger(value);
		}
		for (RecordedBody body = this.active; body != null; body = body.parent) {
			if (body == home) {
				return capture(value);
			}
			if (body.forward == home) {
				return capture(fromForward(body, value));
			}
		}
		throw escaped(RecordedOp.of(value));
	}

	/**
	 * Records the gradient of another body into the one being recorded. That body's
	 * values are then fetched by the function when they are first used.
	 */
	public void differentiating(RecordedBody forward, UnaryOperator<Output<?>> fetch) {
		this.active.forward = forward;
		this.active.fromForward = fetch;
	}

	@Override
	void complete(RecordedOp node, List<RecordedOp> controls) {
		List<List<Port>> inputs = node.arguments.stream()
			.map(argument -> argument.stream()
				.map(input -> Objects.requireNonNull(RecordedOp.slot(input).shadow()))
				.toList())
			.toList();
		try {
			node.slots.addAll(shadow(node.definition, inputs, node.attributes()));
		}
		catch (TfException rejected) {
			String operands = String.join(", ", RecordedOp.describe(node.inputs()));
			throw OpChecks.mistake(node.opType(),
					"cannot take (" + operands + "): "
							+ rejected.problem().replaceFirst("(?: for '|; NodeDef: )\\{\\{node .*", "."),
					"Check the types and shapes of its operands.");
		}
		this.fingerprint = this.fingerprint * 1_000_003 + node.opType().hashCode() * 31L + node.attributes().hashCode();
		this.fingerprint = this.fingerprint * 1_000_003 + inputs.hashCode();
		append(node, controls);
	}

	@Override
	Output<?> bringIn(TraceResource resource) {
		NodeDef definition = resource.definition();
		RecordedOp node = new BodyInput(this.root, uniqueName(definition.getName()),
				shadow(OpCatalog.definition(definition.getOp()), List.of(), definition.getAttrMap()).get(0), null);
		if (definition.containsAttr(GraphBody.TABLE)) {
			node.attributes().put(GraphBody.TABLE, definition.getAttrOrThrow(GraphBody.TABLE));
		}
		node.setNote(resource);
		return node.output(0);
	}

	@Override
	String uniqueName(String wanted) {
		return this.names.freeName(GraphBody.validName(wanted));
	}

	/** Adds an op to its body, after its control inputs and the effects before it. */
	void append(RecordedOp node, Collection<RecordedOp> controls) {
		for (RecordedOp control : controls) {
			if (control.body == node.body) {
				node.controls.add(control);
			}
			else if (control.env() == this && node.body.parent != null) {
				node.body.outerControls.add(control);
			}
			else {
				throw escaped(control);
			}
		}
		node.body.sequence(node);
		node.body.nodes.add(node);
	}

	/**
	 * Traces a block into a new body inside the active one, with a parameter of each type
	 * and shape.
	 */
	RecordedBody nest(Ops tf, String name, List<DataType> types, List<Shape> shapes, CodeBlock block) {
		RecordedBody body = new RecordedBody(this, this.active);
		Ops inner = tf.withSubScope(name).withControlDependencies(List.of());
		for (int i = 0; i < types.size(); i++) {
			body.parameters.add(parameter(body, inner.scope().makeOpName("value"), types.get(i), shapes.get(i)));
		}
		fill(body, inner, block);
		return body;
	}

	Output<?> parameter(RecordedBody body, String name, DataType type, Shape shape) {
		return new BodyInput(body, uniqueName(name), slot(type, shape), null).output(0);
	}

	/** Makes an output that TensorFlow knows nothing about but its type and shape. */
	OutputSlot slot(DataType type, Shape shape) {
		return shadow(OpCatalog.definition("Placeholder"), List.of(), Attrs.map("dtype", type, "shape", shape)).get(0);
	}

	/** Records into a body other than the innermost, which may be finished already. */
	<T> T within(RecordedBody body, Supplier<T> work) {
		RecordedBody previous = this.active;
		this.active = body;
		try {
			return work.get();
		}
		finally {
			this.active = previous;
		}
	}

	/**
	 * Appends a result. Each gets an op of its own, so that a parameter can be returned,
	 * and one value twice.
	 */
	void addResult(RecordedBody body, Ops tf, Output<?> value) {
		body.results.add(within(body, () -> OpRequest.of(tf.withName("result"), "Identity", value).first()));
	}

	private void fill(RecordedBody body, Ops tf, CodeBlock block) {
		within(body, () -> block.apply(tf, List.copyOf(body.parameters)))
			.forEach(result -> addResult(body, tf, result));
		for (Output<?> result : body.results()) {
			this.fingerprint = this.fingerprint * 1_000_003 + Objects.hashCode(RecordedOp.slot(result).shadow());
		}
	}

	private List<OutputSlot> shadow(OpDef definition, List<List<Port>> inputs, Map<String, AttrValue> attributes) {
		String name = "op" + this.shadowCount++;
		List<Shape> shapes = this.scratch.add(name, definition, inputs, attributes);
		List<DataType> types = OpCatalog.outputTypes(definition, attributes);
		return IntStream.range(0, shapes.size())
			.mapToObj(i -> new OutputSlot(types.get(i), shapes.get(i), new Port(name, i), null))
			.toList();
	}

	private Output<?> capture(Output<?> value) {
		RecordedBody body = this.active;
		if (RecordedOp.of(value).body == body) {
			return value;
		}
		return body.captures.computeIfAbsent(value,
				outer -> new BodyInput(body, uniqueName(outer.op().name() + "/captured"), RecordedOp.slot(outer), outer)
					.output(0));
	}

	private Output<?> fromForward(RecordedBody body, Output<?> value) {
		Output<?> known = body.forwardValues.get(value);
		if (known == null) {
			RecordedOp node = RecordedOp.of(value);
			known = within(body, () -> {
				if (node instanceof BodyInput placeholder && placeholder.outer != null) {
					return localize(placeholder.outer);
				}
				return node.opType().equals("Const") ? OpRequest.of(ops(), "Const").attrs(node.attributes()).first()
						: localize(assume(ops(), body.fromForward.apply(value), RecordedOp.shapeOf(value)));
			});
			body.forwardValues.put(value, known);
		}
		return known;
	}

	private static TraceException escaped(RecordedOp node) {
		return SourceLines.mistake("The operand made at %s and used at {line} outlived its branch, loop body or trace."
			.formatted(node.line()), "Return it from the branch, or make it one of the loop's values.");
	}

}
