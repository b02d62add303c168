package io.tensorflux.internal.trace;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.OpDef;

import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.bounds.BoundedOp;
import io.tensorflux.internal.bounds.BoundsPass;
import io.tensorflux.internal.bounds.SizeLimit;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.capi.Deadline;
import io.tensorflux.internal.capi.EagerCall;
import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.capi.NativeInputs;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphKind;
import io.tensorflux.internal.graph.OpCatalog;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.session.ModelPart;
import io.tensorflux.internal.session.SessionGraph;
import io.tensorflux.internal.session.TraceResource;
import io.tensorflux.internal.support.HeldVersions;
import io.tensorflux.internal.support.ModelFaults;
import io.tensorflux.internal.support.TensorProtos;
import io.tensorflux.spi.CallControl;

/** Runs each op as it is recorded, and frees every value when the scope ends. */
public final class EagerScope extends Recorder {

	private final List<EagerHandle> handles = new ArrayList<>();

	public final Deadline deadline;

	private final Deque<List<Output<?>>> rounds = new ArrayDeque<>();

	private boolean skippedCode;

	private Map<Output<?>, Output<?>> aliases = Map.of();

	private EagerScope(NativeRuntime runtime, String device, CallControl control) {
		super(runtime, device);
		this.deadline = runtime.deadline(control);
	}

	/** The timeout covers the whole scope. */
	public static <T> T run(NativeRuntime runtime, String device, CallControl control, Function<EagerScope, T> work) {
		return runtime.use(() -> HeldVersions.during(() -> {
			EagerScope scope = new EagerScope(runtime, device, control);
			try {
				return work.apply(scope);
			}
			catch (StackOverflowError overflow) {
				throw SourceLines.recursion(overflow);
			}
			finally {
				scope.closed = true;
				scope.handles.forEach(EagerHandle::close);
				scope.functions.keySet().forEach(runtime::removeFunction);
			}
		}));
	}

	/**
	 * Records a call of compiled code as one op. The code returns its results, then the
	 * values that the plan saves.
	 */
	public List<Output<?>> call(String name, List<Output<?>> arguments, RecordedCall.Plan plan,
			Function<List<EagerHandle>, List<EagerHandle>> code) {
		checkOpen();
		this.deadline.check();
		List<Output<?>> inputs = Stream
			.<Output<?>>concat(arguments.stream().map(this::localize),
					plan.trace.resources().keySet().stream().map(this::resource))
			.toList();
		RecordedOp node = new RecordedOp(this.root, name, OpChecks.definition("StatefulPartitionedCall"),
				List.of(inputs), Map.of(), "");
		int resultCount = plan.trace.root.results.size();
		adopt(node, Stream.concat(CompoundOp.types(plan.trace.root.results).stream(), plan.types().stream()).toList(),
				code.apply(arguments.stream().map(this::handle).toList()));
		node.setNote(new RecordedCall(plan, node.outputs().subList(resultCount, node.numOutputs())));
		return node.outputs().subList(0, resultCount);
	}

	/** Records an op without running it, with outputs that were saved earlier. */
	RecordedOp recall(String type, List<List<Output<?>>> arguments, Map<String, AttrValue> attributes,
			List<Output<?>> outputs) {
		RecordedOp node = new RecordedOp(this.root, type, OpChecks.definition(type), arguments, attributes, "");
		outputs.forEach(output -> node.slots.add(RecordedOp.slot(output)));
		return node;
	}

	/** Lets code that holds operands of a trace run on their replayed values. */
	<T> T withAliases(Map<Output<?>, Output<?>> replayed, Supplier<T> code) {
		Map<Output<?>, Output<?>> outer = this.aliases;
		this.aliases = replayed;
		try {
			return code.get();
		}
		finally {
			this.aliases = outer;
		}
	}

	@Override
	public <T> T guarded(CallLock guard, boolean exclusively, Supplier<T> ops) {
		return guard.hold(exclusively, this.deadline, ops);
	}

	/** Returns the value behind an operand. It is freed with the scope. */
	private EagerHandle handle(Output<?> value) {
		checkOpen();
		Output<?> own = localize(value);
		RecordedOp node = RecordedOp.of(own);
		if (node.slots.get(own.index()).handle() == null) {
			node.slots.clear();
			run(node);
		}
		return Objects.requireNonNull(RecordedOp.slot(own).handle());
	}

	/**
	 * Returns the values of the loops whose bodies are running now. A gradient taken
	 * inside stops at them, as it does at a traced body's parameters.
	 */
	public Set<Output<?>> loopValues() {
		return this.rounds.stream().flatMap(List::stream).collect(Collectors.toSet());
	}

	/**
	 * Tells whether a branch or loop body may have been passed over, so that the record
	 * lacks ops that a trace would have.
	 */
	public boolean hasSkippedCode() {
		return this.skippedCode;
	}

	@Override
	public Types environmentType() {
		return Types.EAGER;
	}

	@Override
	public Tensor read(Output<?> value) {
		return handle(value).read();
	}

	@Override
	public List<Output<?>> cond(Ops tf, Output<?> predicate, CodeBlock then, CodeBlock otherwise) {
		this.skippedCode = true;
		return copies(tf, (read(predicate).toBoolean() ? then : otherwise).apply(tf, List.of()));
	}

	@Override
	public List<Output<?>> loop(Ops tf, List<Output<?>> initial, CodeBlock condition, CodeBlock body,
			Map<String, AttrValue> attributes) {
		this.skippedCode = true;
		List<Output<?>> values = initial;
		while (true) {
			this.deadline.check();
			values = copies(tf, values);
			this.rounds.push(values);
			try {
				if (!read(condition.apply(tf, values).get(0)).toBoolean()) {
					return values;
				}
				values = body.apply(tf, values);
				WhileOp.checkTypes(initial, values);
			}
			finally {
				this.rounds.pop();
			}
		}
	}

	@Override
	public void addFunctions(Map<String, GraphBody> added) {
		super.addFunctions(added);
		BoundsPass bounds = SessionGraph.boundsOf(this.runtime);
		bounds.apply(added).forEach((name, body) -> this.runtime.addFunction(FunctionDefs.write(name, body, false)));
	}

	@Override
	public Output<?> recordLazily(OpRequest request, Shape shape) {
		OpDef definition = OpChecks.definition(request.type);
		List<List<Output<?>>> arguments = localized(request.arguments);
		RecordedOp node = new RecordedOp(this.root, request.name, definition, arguments,
				OpChecks.attributes(definition, arguments, request.attributes), device(request.device));
		node.slots.add(new OutputSlot(OpCatalog.outputTypes(definition, node.attributes()).get(0), shape, null, null));
		return node.output(0);
	}

	@Override
	public Output<?> localize(Output<?> value) {
		Output<?> own = this.aliases.getOrDefault(value, value);
		if (RecordedOp.of(own).env() != this) {
			throw stranger(value);
		}
		return own;
	}

	@Override
	void complete(RecordedOp node, List<RecordedOp> controls) {
		// Eager ops with equal attributes share a kernel, and so would two unnamed
		// tables. As in a trace, the state belongs to the place in the code.
		node.attributes()
			.computeIfPresent("shared_name", (key, name) -> name.getS().isEmpty()
					? Attrs.of(GraphBody.validName(node.line() + "/" + node.name())) : name);
		run(node);
	}

	private void run(RecordedOp node) {
		this.deadline.check();
		List<DataType> types = OpCatalog.outputTypes(node.definition, node.attributes());
		try {
			adopt(node, types, switch (node.opType()) {
				// As an op, each distinct constant would stay in TensorFlow's kernel
				// cache.
				case "Const" ->
					List.of(EagerHandle.of(this.runtime, TensorProtos.fromProto(node.attribute("value").getTensor())));
				case "NoOp" -> List.of();
				default ->
					new EagerCall(this.runtime, node.opType(), node.device, node.attributes(), types.size(), kind(node))
						.run(checkedInputs(node), List.of(), this.deadline);
			});
		}
		catch (TfException failure) {
			SizeLimit.throwIfRefused(failure, "The code at " + node.line());
			String problem = node.opType() + " at " + node.line() + " failed: " + failure.problem();
			throw ModelFaults.isUndecodable(failure, node.opType()) ? ModelFaults.undecodable(problem)
					: new TfException(failure.code(), problem, failure.fix());
		}
	}

	private List<EagerHandle> checkedInputs(RecordedOp node) {
		List<EagerHandle> inputs = node.inputs().stream().map(this::handle).toList();
		if (BoundedOp.isCheckedEagerly(node.opType())) {
			NativeInputs.check(this.runtime,
					BoundedOp.of(GraphBody.node(node.name(), node.opType(), node.attributes(), List.of()),
							this.runtime.options().maxTensorSize()),
					inputs);
		}
		return inputs;
	}

	/** Returns how long an op can keep its caller waiting, with its functions. */
	private GraphKind kind(RecordedOp node) {
		return this.functions.isEmpty() ? Effects.kind(node.opType()) : Effects
			.of(Program.of(GraphBody.node(node.name(), node.opType(), node.attributes(), List.of()), this.functions))
			.kind();
	}

	@Override
	Output<?> bringIn(TraceResource resource) {
		OutputSlot slot;
		if (resource instanceof ModelPart part) {
			// With a handle of its own, the scope does not depend on the model staying
			// loaded.
			EagerHandle own = part.model().use(() -> part.handle().share());
			this.handles.add(own);
			slot = new OutputSlot(OpCatalog.outputTypes(part.definition()).get(0), own.shape(), null, own);
		}
		else {
			Tracer.refuseWhileTracing("An eager scope uses the " + resource, "Use the Ops of the function instead.");
			slot = new OutputSlot(DataType.DT_RESOURCE, Shape.scalar(), null, resource.handle());
		}
		RecordedOp node = new BodyInput(this.root, resource.definition().getName(), slot, null);
		node.setNote(resource);
		return node.output(0);
	}

	private void adopt(RecordedOp node, List<DataType> types, List<EagerHandle> results) {
		this.handles.addAll(results);
		for (int i = 0; i < results.size(); i++) {
			node.slots.add(new OutputSlot(types.get(i), results.get(i).shape(), null, results.get(i)));
		}
	}

}
