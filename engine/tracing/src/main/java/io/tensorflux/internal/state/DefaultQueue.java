package io.tensorflux.internal.state;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.types.TInt32;

import io.tensorflux.ClosedException;
import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.OperandList;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.TfQueue;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.capi.Deadline;
import io.tensorflux.internal.capi.EagerCall;
import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphKind;
import io.tensorflux.internal.session.TraceResource;
import io.tensorflux.internal.trace.CallLock;
import io.tensorflux.internal.trace.CodeBlock;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.OutputList;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.Recorder;
import io.tensorflux.internal.trace.Tracer;
import io.tensorflux.spi.ContextOwned;
import io.tensorflux.spi.ManagedContext;

/**
 * A TensorFlow FIFO queue.
 * <p>
 * TensorFlow's dequeue of many takes elements as they come, and drops them if it is then
 * cancelled. So we first wait, without taking any, until enough are there, while a lock
 * keeps other consumers away. The dequeue itself then never waits.
 */
public final class DefaultQueue implements TfQueue, TraceResource, ContextOwned {

	private static final long POLL_MICROS = 1_000;

	private final CallLock consumers = new CallLock(true);

	private final NativeRuntime runtime;

	private final String name;

	private final int capacity;

	private final List<TensorSpec> element;

	private final List<DataType> types;

	private final NodeDef definition;

	private final EagerHandle handle;

	public DefaultQueue(NativeRuntime runtime, String name, int capacity, List<TensorSpec> element) {
		if (capacity < 1 || element.isEmpty() || element.stream().anyMatch(spec -> spec.type() == null)
				|| element.stream().map(TensorSpec::name).distinct().count() < element.size()) {
			throw new ConfigurationException(
					"The queue '%s' has the capacity %s and the element %s.".formatted(name, capacity, element),
					"Give it room for at least one element, of one or more tensors with a type and a name of their own.");
		}
		this.runtime = runtime;
		this.name = name;
		this.capacity = capacity;
		this.element = List.copyOf(element);
		this.types = element.stream().map(spec -> Objects.requireNonNull(spec.type()).dataType()).toList();
		this.definition = GraphBody.node(name, "FIFOQueueV2",
				Attrs.map("component_types", this.types, "capacity", capacity, "shared_name",
						FunctionDefs.freshName(name), "shapes",
						hasFixedShapes() ? element.stream().map(TensorSpec::shape).toList() : List.of()),
				List.of());
		this.handle = runtime.use(() -> runtime
			.keep(EagerCall.once(runtime, "FIFOQueueV2", "", this.definition.getAttrMap(), List.of(), 1).get(0)));
	}

	@Override
	public ManagedContext context() {
		return this.runtime.owner();
	}

	@Override
	public String name() {
		return this.name;
	}

	@Override
	public List<TensorSpec> element() {
		return this.element;
	}

	@Override
	public int size() {
		return fromJava(null, deadline -> query("QueueSizeV2").toInt());
	}

	@Override
	public void enqueue(Tensors values) {
		enqueue(values, null);
	}

	@Override
	public void enqueue(Tensors values, @Nullable Duration timeout) {
		if (values.size() != this.element.size() || !this.element.stream()
			.allMatch(spec -> values.names().contains(spec.name()) && spec.accepts(values.get(spec.name())))) {
			throw new InvalidInputException("The %s holds %s, but was given %s.".formatted(this, this.element,
					values.names()
						.stream()
						.map(key -> new TensorSpec(key, values.get(key).type(), values.get(key).shape()))
						.toList()),
					"Pass tensors of those names, types and shapes.");
		}
		fromJava(timeout, deadline -> {
			try {
				return run("QueueEnqueueV2", Attrs.map("Tcomponents", this.types),
						this.element.stream().map(spec -> values.get(spec.name())).toList(), 0, GraphKind.WAITS,
						deadline);
			}
			catch (TfException failure) {
				throw query("QueueIsClosedV2").toBoolean()
						? new ClosedException("The " + this + " is closed, so the element was not added.",
								"Stop producing before closing it.")
						: failure;
			}
		});
	}

	@Override
	public Optional<Tensors> dequeue() {
		return dequeue((Duration) null);
	}

	@Override
	public Optional<Tensors> dequeue(@Nullable Duration timeout) {
		return fromJava(timeout, deadline -> this.consumers.hold(false, deadline,
				() -> take("QueueDequeueV2", List.of(), GraphKind.WAITS, deadline)));
	}

	@Override
	public Optional<Tensors> dequeueMany(int count) {
		return dequeueMany(count, null);
	}

	@Override
	public Optional<Tensors> dequeueMany(int count, @Nullable Duration timeout) {
		checkCount(count);
		return fromJava(timeout, deadline -> this.consumers.hold(true, deadline, () -> {
			while (query("QueueSizeV2").toInt() < count && !query("QueueIsClosedV2").toBoolean()) {
				deadline.check();
				LockSupport.parkNanos(TimeUnit.MICROSECONDS.toNanos(POLL_MICROS));
			}
			return take("QueueDequeueUpToV2", List.of(Tensor.scalar(count)), GraphKind.STRAIGHT, deadline);
		}));
	}

	@Override
	public void close() {
		this.runtime.ifOpen(() -> run("QueueCloseV2", Attrs.map("cancel_pending_enqueues", true), List.of(), 0,
				GraphKind.STRAIGHT, this.runtime.deadline()));
	}

	@Override
	public Op enqueue(Ops tf, Operand<?>... values) {
		List<Output<?>> given = OutputList.outputs(Arrays.asList(values));
		if (!given.stream().map(Output::dataType).toList().equals(this.types)) {
			throw SourceLines.mistake(
					"The queue '%s' holds %s, but is given other types at {line}.".formatted(this.name, this.element),
					"Pass one operand of each type, in that order.");
		}
		RecordedOp node = start(tf, "QueueEnqueueV2")
			.list(IntStream.range(0, given.size())
				.mapToObj(i -> OpRequest.of(tf, "EnsureShape", given.get(i))
					.attr("shape", this.element.get(i).shape())
					.first())
				.toList())
			.build();
		return () -> node;
	}

	@Override
	public OperandList dequeue(Ops tf) {
		return shaped(tf, Recorder.of(tf)
			.guarded(this.consumers, false, start(tf, "QueueDequeueV2").attr("component_types", this.types)::build),
				UnaryOperator.identity());
	}

	@Override
	public OperandList dequeueMany(Ops tf, int count) {
		checkCount(count);
		CodeBlock tooFew = (t, none) -> List.of(t.math
			.logicalAnd(t.math.less(size(t), t.constant(count)), t.math.logicalNot(start(t, "QueueIsClosedV2").first()))
			.asOutput());
		return shaped(tf, Recorder.of(tf).guarded(this.consumers, true, () -> {
			Recorder.of(tf)
				.limitedLoop(tf, List.of(), tooFew, DefaultQueue::sleep, -1,
						Attrs.map("parallel_iterations", 1, Effects.IDLE_LOOP, true));
			return start(tf, "QueueDequeueUpToV2").inputs(tf.constant(count))
				.attr("component_types", this.types)
				.build();
		}), shape -> shape.prepend(-1));
	}

	@Override
	public Operand<TInt32> size(Ops tf) {
		return start(tf, "QueueSizeV2").first();
	}

	@Override
	public Op close(Ops tf) {
		RecordedOp node = start(tf, "QueueCloseV2").attr("cancel_pending_enqueues", true).build();
		return () -> node;
	}

	@Override
	public NodeDef definition() {
		return this.definition;
	}

	@Override
	public EagerHandle handle() {
		return this.handle;
	}

	@Override
	public NativeRuntime runtime() {
		return this.runtime;
	}

	@Override
	public String toString() {
		return "queue '" + this.name + "'";
	}

	/** A graph has no op that sleeps, but it has a dataset that does. */
	private static List<Output<?>> sleep(Ops tf, List<Output<?>> none) {
		Map<String, AttrValue> element = Attrs.element(List.of(TensorSpec.of("tick", DType.INT64)));
		Output<?> once = OpRequest.of(tf, "RangeDataset", tf.constant(0L), tf.constant(1L), tf.constant(1L))
			.attrs(element)
			.first();
		OpRequest
			.of(tf, "DatasetToSingleElement",
					OpRequest.of(tf, "SleepDataset", once, tf.constant(POLL_MICROS)).attrs(element).first())
			.attrs(element)
			.build();
		return none;
	}

	private OpRequest start(Ops tf, String op) {
		return OpRequest.of(tf, op, Recorder.of(tf).resource(this));
	}

	private OperandList shaped(Ops tf, RecordedOp taken, UnaryOperator<Shape> shape) {
		return new OutputList(taken.outputs()
			.stream()
			.<Output<?>>map(
					value -> taken.env().assume(tf, value, shape.apply(this.element.get(value.index()).shape())))
			.toList());
	}

	private Optional<Tensors> take(String op, List<Tensor> arguments, GraphKind kind, Deadline deadline) {
		try {
			return Optional.of(Tensors.of(this.element.stream().map(TensorSpec::name).toList(),
					run(op, Attrs.map("component_types", this.types), arguments, this.types.size(), kind, deadline)));
		}
		catch (TfException failure) {
			if (failure.code() == StatusCode.OUT_OF_RANGE) {
				return Optional.empty();
			}
			throw failure;
		}
	}

	private Tensor query(String op) {
		return run(op, Map.of(), List.of(), 1, GraphKind.STRAIGHT, this.runtime.deadline()).get(0);
	}

	private List<Tensor> run(String op, Map<String, AttrValue> attributes, List<Tensor> arguments, int outputCount,
			GraphKind kind, Deadline deadline) {
		return new EagerCall(this.runtime, op, "", attributes, outputCount, kind)
			.call(Stream.concat(Stream.of(this.handle), arguments.stream()).toList(), List.of(), deadline);
	}

	private <R> R fromJava(@Nullable Duration timeout, Function<Deadline, R> work) {
		Tracer.refuseWhileTracing("The " + this + " is used from Java", "Use the methods that take an Ops.");
		return this.runtime.use(() -> work
			.apply((timeout != null) ? this.runtime.deadline().withTimeout(timeout) : this.runtime.deadline()));
	}

	private boolean hasFixedShapes() {
		return this.element.stream().noneMatch(spec -> spec.shape().hasUnknownDimension());
	}

	private void checkCount(int count) {
		if (count < 1 || count > this.capacity || !hasFixedShapes()) {
			throw new InvalidInputException(
					"Cannot take %s elements at once from the %s, which holds up to %s of %s.".formatted(count, this,
							this.capacity, this.element),
					"Take from 1 to its capacity, and declare every dimension of its elements.");
		}
	}

}
