package io.tensorflux.internal.function;

import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.StepStats;

import io.tensorflux.FunctionGraph;
import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.OperandList;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfDataset;
import io.tensorflux.TfException;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.call.CheckedFunction;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.graph.CarriedState;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.SkippingControl;
import io.tensorflux.internal.rows.RowsPass;
import io.tensorflux.internal.session.ModelPart;
import io.tensorflux.internal.support.HeldVersions;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.trace.EagerScope;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.OutputList;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.Recorder;
import io.tensorflux.internal.trace.TraceCompiler;
import io.tensorflux.internal.trace.Tracer;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.RowProof;
import io.tensorflux.spi.Vocabulary;

/** A traced function, or a view of one with its plain parameters bound. */
public final class DefaultTracedFunction extends CheckedFunction implements TracedFunction {

	final TraceCache cache;

	private final FunctionRegistry registry;

	private final FunctionDefinition definition;

	private final List<Object> bound;

	private final boolean declared;

	private @Nullable TracedFunction backward;

	/** The signature of a declared function's latest trace. It outlives the trace. */
	private volatile @Nullable FunctionSignature knownSignature;

	/** The vocabularies of the latest trace. */
	private volatile Map<String, Vocabulary> vocabularies = Map.of();

	DefaultTracedFunction(TraceCache cache, List<Object> bound) {
		super(cache.registry.runtime.owner(), cache.registry.runtime, FunctionId.traced(cache.definition.name()),
				cache.definition.inputs());
		this.cache = cache;
		this.registry = cache.registry;
		this.definition = cache.definition;
		this.bound = bound;
		this.declared = cache.definition.hasDeclaredInputs();
	}

	public static DefaultTracedFunction of(TracedFunction function) {
		if (function instanceof DefaultTracedFunction ours) {
			return ours;
		}
		throw new InvalidInputException("The function '" + function.name() + "' was not made by a TfContext.",
				"Declare it with @TfFunction or TfContext.define.");
	}

	/** Returns the program of a fully declared function. */
	public TraceCompiler.Compiled compiled() {
		return latestTrace().compiled;
	}

	public synchronized TracedFunction backward() {
		if (this.backward == null) {
			requireBound();
			this.backward = this.registry
				.unlisted(this.definition.backward(latestTrace(), (tf, operands) -> applyNamed(tf, operands).values()));
		}
		return this.backward;
	}

	/** Calls it with operands, and returns its results by name. */
	public OutputList applyNamed(Ops tf, List<Output<?>> operands) {
		ResultStructure results = new ResultStructure(tf, invoke(tf, operands, checked -> runBody(tf, checked)));
		return new OutputList(results.names(), results.values);
	}

	@Override
	public TfDataset dataset(Tensor... arguments) {
		List<Tensor> values = checked(arguments);
		NativeRuntime runtime = this.registry.runtime;
		CompiledTrace first = withTrace(specs(values), trace -> trace);
		List<TensorSpec> element = first.draft.results().datasetElement;
		if (element == null) {
			throw new InvalidInputException("The " + this + " returns no dataset.",
					"Return a DatasetOperand from it, or use call(...).");
		}
		return new DefaultDataset(runtime, element,
				() -> withTrace(specs(values), trace -> trace.runner.run(values, runtime.deadline()).get(0)),
				first.runner::locate);
	}

	@Override
	public boolean isDeclared() {
		return this.declared && isBound();
	}

	@Override
	public FunctionSignature signature() {
		if (!isDeclared()) {
			return new FunctionSignature(this.definition.inputs(), List.of());
		}
		try {
			return withTrace(this.definition.inputs(), CompiledTrace::signature);
		}
		catch (TfException failure) {
			if (!this.definition.parameters().isEmpty() || !this.cache.swapCheck.fallBackToOlderVersion()) {
				throw failure;
			}
			return withTrace(this.definition.inputs(), CompiledTrace::signature);
		}
	}

	@Override
	public Set<String> opTypes() {
		return this.cache.traces().stream().flatMap(trace -> trace.opTypes().stream()).collect(Collectors.toSet());
	}

	@Override
	public StepStats profile(Tensors arguments, Duration timeout) {
		List<Tensor> values = check(order(arguments), true);
		return withTrace(specs(values), trace -> trace.runner.profile(values, timeout));
	}

	@Override
	public FunctionSignature knownSignature() {
		FunctionSignature known = this.knownSignature;
		return (known != null) ? known : signature();
	}

	@Override
	public Map<String, Vocabulary> vocabularies() {
		return this.vocabularies;
	}

	@Override
	public void requireOfVocabularies(Object key, Consumer<Map<String, Vocabulary>> check) {
		check.accept(withTrace(this.definition.inputs(), trace -> trace.vocabularies));
		this.cache.swapCheck.requirements.put(List.of(key, this.bound), trace -> {
			if (trace.boundValues().equals(this.bound)) {
				check.accept(trace.vocabularies);
			}
		});
	}

	@Override
	public Optional<String> stateWriter(Tensors arguments) {
		return withTrace(specs(check(order(arguments), true)),
				trace -> Effects.of(trace.compiled.program()).stateWriter());
	}

	@Override
	public boolean changesContext(Tensors arguments) {
		return withTrace(specs(check(order(arguments), true)),
				trace -> CarriedState.changesResource(trace.compiled.program()));
	}

	@Override
	public RowProof rowProof(Tensors arguments, boolean exact) {
		requireBound();
		return HeldVersions.during(() -> this.cache.rowProofs.find(List.of(this.bound, this.cache.swapCheck.versions()),
				this.definition.inputs(), check(order(arguments), true), exact, this::prove));
	}

	/**
	 * With declared shapes, one trace runs every batch. Otherwise each number of rows may
	 * get a trace of its own. A trace with that number left open stands for them all,
	 * unless the code looks at shapes.
	 */
	private RowProof prove(List<TensorSpec> inputs) {
		if (this.definition.inputs().stream().noneMatch(input -> input.shape().isUnknown())) {
			return withTrace(inputs, trace -> RowsPass.prove(trace.compiled.program(), inputs, trace.outputNames));
		}
		return this.registry.runtime.use(() -> {
			CompiledTrace.Draft open = this.cache.tryDraft(this.bound, inputs);
			if (open == null) {
				return RowProof.unknown("it cannot be traced for any number of rows");
			}
			return open.record()
				.shapeReadAt()
				.map(line -> RowProof.unknown("its code reads a shape at " + line
						+ ", so it may do something else for each number of rows (declare its inputs, or use TfOperands.dim)"))
				.orElseGet(() -> RowsPass.prove(TraceCompiler.compile(open.record(), false).program(), inputs,
						open.results().names()));
		});
	}

	@Override
	public DefaultTracedFunction bind(@Nullable Object... values) {
		List<PlainParameter> parameters = isBound() ? List.of() : this.definition.parameters();
		if (values.length != parameters.size()) {
			throw new InvalidInputException("The %s has %s plain parameters to bind, but got %s values.".formatted(this,
					parameters.size(), values.length), "Bind " + parameters + ".");
		}
		return isBound() ? this : new DefaultTracedFunction(this.cache,
				IntStream.range(0, values.length).mapToObj(i -> parameters.get(i).convert(values[i], name())).toList());
	}

	@Override
	public OperandList apply(Ops tf, Operand<?>... arguments) {
		return applyNamed(tf, OutputList.outputs(Arrays.asList(arguments)));
	}

	@Override
	public List<Trace> traces() {
		return List.copyOf(this.cache.traces());
	}

	/** Frees the traces. The next call traces again. */
	public void clearTraces() {
		this.cache.clear();
	}

	@Override
	public FunctionGraph graph() {
		CompiledTrace trace = latestTrace();
		return DerivedTrace.graph(trace.runner, trace.signature());
	}

	private CompiledTrace latestTrace() {
		if (isDeclared()) {
			return withTrace(this.definition.inputs(), trace -> trace);
		}
		return this.cache.traces()
			.stream()
			.filter(trace -> this.bound.isEmpty() || trace.boundValues().equals(this.bound))
			.reduce((older, newer) -> newer)
			.orElseThrow(() -> new TfException(StatusCode.FAILED_PRECONDITION,
					"The " + this + " has no graph yet: it is not fully declared, and has not been called.",
					"Call it once, or declare its inputs."));
	}

	@Override
	public FunctionGraph graph(Tensor... arguments) {
		return withTrace(specs(checked(arguments)), trace -> DerivedTrace.graph(trace.runner, trace.signature()));
	}

	@Override
	protected Tensors run(List<Tensor> arguments, CallControl control) {
		if (!this.registry.options.runEagerly()) {
			return HeldVersions.during(() -> runCompiled(arguments, control));
		}
		try {
			return this.registry.eager(this.cache.ownDevice, control, tf -> runBody(tf,
					arguments.stream().<Output<?>>map(argument -> Recorder.constant(tf, argument)).toList()));
		}
		catch (TfException failure) {
			throw FailureLines.locate("The " + this, failure, Map.of());
		}
	}

	private Tensors runCompiled(List<Tensor> arguments, CallControl control) {
		CompiledTrace trace = acquire(this.declared ? this.definition.inputs() : specs(arguments));
		try {
			if (trace.draft.results().datasetElement != null) {
				throw new InvalidInputException("The " + this + " returns a dataset.", "Iterate over dataset(...).");
			}
			if (!trace.compiled.resources().stream().allMatch(ModelPart.class::isInstance)) {
				Tracer.refuseWhileTracing("A function with variables or queues is called with Tensors",
						"Call it with operands: on its bean, or with apply(tf, ...).");
			}
			Tensors results = Tensors.of(trace.outputNames,
					trace.runner.call(arguments, SkippingControl.of(control, trace.outputNames)));
			SwapCheck.answered(trace, arguments);
			return results;
		}
		finally {
			trace.runner.gate.exit();
		}
	}

	/** Calls it with operands, and returns the structure that its body does. */
	public @Nullable Object invoke(Ops tf, List<Output<?>> operands,
			Function<List<Output<?>>, @Nullable Object> inline) {
		Recorder recorder = Recorder.of(tf);
		List<TensorSpec> specs = check(operands);
		boolean compiled = !this.registry.options.runEagerly() && recorder.runtime == this.registry.runtime
				&& specs.stream().allMatch(spec -> spec.type() != null);
		if (!(recorder instanceof EagerScope scope) || !compiled) {
			return recorder.onDevice(this.cache.ownDevice, () -> inline(tf, operands, inline));
		}
		return withTrace(specs, trace -> trace.draft.results().assembler.assemble(tf, scope.call(name(), operands,
				trace.plan, handles -> trace.runner.saving(trace.plan).run(handles, scope.deadline))));
	}

	/**
	 * Runs the Java body in place. As in a compiled call, the declared shapes are
	 * checked, and a result is never the argument itself.
	 */
	private @Nullable Object inline(Ops tf, List<Output<?>> operands,
			Function<List<Output<?>>, @Nullable Object> body) {
		Object result = body.apply(IntStream.range(0, operands.size()).<Output<?>>mapToObj(i -> {
			Shape shape = this.definition.inputs().get(i).shape();
			return Shapes.covers(shape, RecordedOp.shapeOf(operands.get(i))) ? operands.get(i)
					: OpRequest.of(tf, "EnsureShape", operands.get(i)).attr("shape", shape).first();
		}).toList());
		ResultStructure results = new ResultStructure(tf, result);
		return Collections.disjoint(results.values, operands) ? result
				: results.assembler.assemble(tf, Recorder.copies(tf, results.values));
	}

	<T extends @Nullable Object> T withTrace(List<TensorSpec> arguments, Function<CompiledTrace, T> work) {
		return this.registry.runtime.use(() -> HeldVersions.during(() -> {
			CompiledTrace trace = acquire(arguments);
			try {
				return work.apply(trace);
			}
			finally {
				trace.runner.gate.exit();
			}
		}));
	}

	private CompiledTrace acquire(List<TensorSpec> arguments) {
		requireBound();
		this.cache.relist();
		CompiledTrace trace = this.cache.acquire(this.bound, arguments);
		if (this.declared) {
			this.knownSignature = trace.signature();
			this.vocabularies = trace.vocabularies;
		}
		return trace;
	}

	private @Nullable Object runBody(Ops tf, List<Output<?>> operands) {
		requireBound();
		return this.definition.run(tf, this.bound, operands);
	}

	private boolean isBound() {
		return this.bound.size() == this.definition.parameters().size();
	}

	private void requireBound() {
		if (!isBound()) {
			throw new InvalidInputException("The %s has the plain parameters %s, which have no values.".formatted(this,
					this.definition.parameters()), "Call bind(...) first.");
		}
	}

	private List<TensorSpec> specs(List<Tensor> arguments) {
		TensorSpec[] specs = new TensorSpec[arguments.size()];
		Arrays.setAll(specs, i -> new TensorSpec("", arguments.get(i).type(), arguments.get(i).shape()));
		return Arrays.asList(specs);
	}

	private List<TensorSpec> check(List<Output<?>> operands) {
		List<TensorSpec> inputs = this.definition.inputs();
		List<TensorSpec> given = operands.stream().map(operand -> RecordedOp.spec("", operand)).toList();
		if (given.size() != inputs.size() || IntStream.range(0, given.size())
			.anyMatch(i -> (inputs.get(i).type() != null && inputs.get(i).type() != given.get(i).type())
					|| !inputs.get(i).shape().isCompatibleWith(given.get(i).shape()))) {
			throw SourceLines.mistake("The %s takes %s, but was given %s at {line}.".formatted(this, inputs,
					RecordedOp.describe(operands)), "Cast or reshape the arguments.");
		}
		return given;
	}

}
