package io.tensorflux.internal.trace;

import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ConcreteFunction;
import org.tensorflow.ExecutionEnvironment;
import org.tensorflow.Operation;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.OpScope;
import org.tensorflow.op.Ops;
import org.tensorflow.op.Scope;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.OpDef;
import org.tensorflow.types.family.TType;

import io.tensorflux.Tensor;
import io.tensorflux.TraceException;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.session.TraceResource;
import io.tensorflux.internal.support.Shapes;

/**
 * What stands behind the {@link Ops} of a trace or an eager scope. It checks each op,
 * remembers it with the user's source line, and leaves it to a subclass to infer or
 * compute the outputs. It belongs to the thread that made it.
 */
public abstract class Recorder implements ExecutionEnvironment {

	private static final int OPS_BETWEEN_DEPTH_CHECKS = 16;

	public final NativeRuntime runtime;

	public final RecordedBody root = new RecordedBody(this, null);

	/** The functions of imported ops, which are called as they are. */
	final Map<String, GraphBody> functions = new HashMap<>();

	/** The body that new ops go into. */
	RecordedBody active = this.root;

	private final Thread thread = Thread.currentThread();

	private final Scope scope = new OpScope(this);

	private final Map<TraceResource, Output<?>> resources = new LinkedHashMap<>();

	private String defaultDevice;

	private int opCount;

	boolean closed;

	Recorder(NativeRuntime runtime, String defaultDevice) {
		this.runtime = runtime;
		this.defaultDevice = defaultDevice;
	}

	public static Recorder of(Ops tf) {
		if (tf.scope().env() instanceof Recorder recorder) {
			recorder.checkOpen();
			return recorder;
		}
		throw SourceLines.mistake("The Ops used at {line} is one of TF Java's own.",
				"Use the Ops that a @TfFunction or TfContext.eager passes in.");
	}

	public abstract Tensor read(Output<?> value);

	/** Runs or records one of two branches. The predicate is a bool scalar. */
	public abstract List<Output<?>> cond(Ops tf, Output<?> predicate, CodeBlock then, CodeBlock otherwise);

	/** Runs or records a loop. The condition returns one bool scalar. */
	public abstract List<Output<?>> loop(Ops tf, List<Output<?>> initial, CodeBlock condition, CodeBlock body,
			Map<String, AttrValue> attributes);

	/** Adds a limit on the rounds to a loop. A negative maximum means none. */
	public final List<Output<?>> limitedLoop(Ops tf, List<Output<?>> initial, CodeBlock condition, CodeBlock body,
			long maximum, Map<String, AttrValue> attributes) {
		if (maximum < 0 && !initial.isEmpty()) {
			return loop(tf, initial, condition, body, attributes);
		}
		// The counter also serves a loop without values, which TensorFlow cannot run.
		int count = initial.size();
		CodeBlock limited = (t, values) -> {
			Output<?> below = OpRequest
				.of(t, "Less", values.get(count), t.constant((maximum < 0) ? Long.MAX_VALUE : maximum))
				.first();
			return List
				.of(OpRequest.of(t, "LogicalAnd", below, condition.apply(t, values.subList(0, count)).get(0)).first());
		};
		CodeBlock counted = (t, values) -> {
			List<Output<?>> next = body.apply(t, values.subList(0, count));
			WhileOp.checkTypes(initial, next);
			return withLast(next, OpRequest.of(t, "AddV2", values.get(count), t.constant(1L)).first());
		};
		return loop(tf, withLast(initial, tf.constant(0L).asOutput()), limited, counted, attributes).subList(0, count);
	}

	private static List<Output<?>> withLast(List<Output<?>> values, Output<?> last) {
		return Stream.concat(values.stream(), Stream.of(last)).toList();
	}

	/** Returns the value, known from here on to have that shape. Nothing checks it. */
	public final Output<?> assume(Ops tf, Output<?> value, Shape shape) {
		return Shapes.covers(shape, RecordedOp.shapeOf(value)) ? value : withShape(tf, value, shape);
	}

	/**
	 * Returns the value, of which from here on only that shape is known. An eager scope
	 * knows each shape exactly, so only a trace changes one.
	 */
	public Output<?> withShape(Ops tf, Output<?> value, Shape shape) {
		return value;
	}

	/**
	 * Lets the ops that follow name these functions in their attributes. No other
	 * function has their names.
	 */
	public void addFunctions(Map<String, GraphBody> added) {
		this.functions.putAll(added);
	}

	/** Makes a value usable in the active body, or throws if it cannot be. */
	public abstract Output<?> localize(Output<?> value);

	/**
	 * Records ops that need a lock. An eager scope holds it while they run, and a
	 * compiled function holds it for its whole call.
	 */
	public abstract <T> T guarded(CallLock guard, boolean exclusively, Supplier<T> ops);

	/** Gives a new op its outputs, and orders it after its control inputs. */
	abstract void complete(RecordedOp node, List<RecordedOp> controls);

	abstract Output<?> bringIn(TraceResource resource);

	/**
	 * Returns each value as an operand of its own, which a gradient can tell from the
	 * original.
	 */
	public static List<Output<?>> copies(Ops tf, List<Output<?>> values) {
		return values.stream().<Output<?>>map(value -> OpRequest.of(tf, "Identity", value).first()).toList();
	}

	public final Ops ops() {
		return Ops.create(this);
	}

	public static <T extends TType> Output<T> constant(Ops tf, Tensor value) {
		return OpRequest.of(tf, "Const").attrs(Attrs.constant(value)).first();
	}

	/** Returns the handle of state that the context owns. */
	public final Output<?> resource(TraceResource resource) {
		if (resource.runtime() != this.runtime) {
			throw SourceLines.mistake("The variable, queue or model used at {line} belongs to another TfContext.",
					"Create it in the context that runs this code.");
		}
		return this.resources.computeIfAbsent(resource, this::bringIn);
	}

	public final Map<TraceResource, Output<?>> resources() {
		return Collections.unmodifiableMap(this.resources);
	}

	/**
	 * Puts the ops of some work on a device, unless they name their own. An empty name
	 * changes nothing.
	 */
	public final <T extends @Nullable Object> T onDevice(String device, Supplier<T> work) {
		String outer = this.defaultDevice;
		this.defaultDevice = device.isEmpty() ? outer : device;
		try {
			return work.get();
		}
		finally {
			this.defaultDevice = outer;
		}
	}

	@Override
	public final OpRequest opBuilder(String type, String name, Scope opScope) {
		return new OpRequest(type, name, opScope);
	}

	@Override
	public final void attachFunction(ConcreteFunction function) {
		throw concreteFunction();
	}

	@Override
	public final void checkInput(Operation input) {
		// Inputs are checked as the op is built, when it is known which body uses them.
	}

	@Override
	public final Scope baseScope() {
		return this.scope;
	}

	@Override
	public final boolean isInitializer(Operation op) {
		return false;
	}

	RecordedOp record(OpRequest request) {
		checkOpen();
		if (++this.opCount % OPS_BETWEEN_DEPTH_CHECKS == 0) {
			SourceLines.checkDepth();
		}
		// TensorFlow wants at least two values to concatenate.
		boolean lone = request.type.equals("ConcatV2") && request.arguments.size() == 2
				&& request.arguments.get(0).size() == 1;
		OpDef definition = OpChecks.definition(lone ? "Identity" : request.type);
		List<List<Output<?>>> arguments = localized(lone ? request.arguments.subList(0, 1) : request.arguments);
		Map<String, AttrValue> attributes = OpChecks.attributes(definition, arguments, request.attributes);
		Optional<RecordedOp> replaced = PortableConvolution.record(request, arguments, attributes);
		RecordedOp node = replaced.orElseGet(() -> new RecordedOp(this.active, uniqueName(request.name), definition,
				arguments, attributes, device(request.device)));
		node.requestedType = request.type;
		if (replaced.isEmpty()) {
			complete(node, request.controls);
		}
		return node;
	}

	/**
	 * Records an op without effects whose one output has that shape, and that runs only
	 * if something uses the output. A compiled function drops unused ops by itself.
	 */
	public Output<?> recordLazily(OpRequest request, Shape shape) {
		return assume(ops(), request.first(), shape);
	}

	final List<List<Output<?>>> localized(List<List<Output<?>>> arguments) {
		return arguments.stream().map(argument -> argument.stream().<Output<?>>map(this::localize).toList()).toList();
	}

	String uniqueName(String name) {
		return name;
	}

	final String device(String requested) {
		return requested.isEmpty() ? this.defaultDevice : requested;
	}

	final void checkOpen() {
		if (!this.thread.equals(Thread.currentThread())) {
			throw SourceLines.mistake("The Ops or operand used at {line} belongs to another thread.",
					"Use it only inside the function or eager scope that it was given to; share Tensors between threads.");
		}
		if (this.closed) {
			throw SourceLines.mistake("The Ops or operand used at {line} outlived its trace or eager scope.",
					"Do not keep it in a field. Use the Ops that is passed in, and keep Tensors.");
		}
	}

	static TraceException stranger(Output<?> value) {
		RecordedOp node = RecordedOp.of(value);
		String problem = node.env().closed ? "outlived its trace or eager scope"
				: "belongs to another trace or eager scope";
		return SourceLines.mistake("The operand made at %s and used at {line} %s.".formatted(node.line(), problem),
				"Pass it as an argument or return it. Between calls, keep a Tensor or a variable.");
	}

	static TraceException concreteFunction() {
		return SourceLines.mistake(
				"TF Java's ConcreteFunction, used at {line}, drops side effects and cannot capture operands.",
				"Use Control.cond or Control.whileLoop, or call the Java method directly.");
	}

}
