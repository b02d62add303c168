package io.tensorflux.internal.model;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.StepStats;

import io.tensorflux.FunctionGraph;
import io.tensorflux.FunctionSignature;
import io.tensorflux.OperandList;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.internal.bounds.SizeLimit;
import io.tensorflux.internal.bounds.SmallOrCheckedCall;
import io.tensorflux.internal.call.CheckedFunction;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.graph.CarriedState;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.internal.graph.InspectedGraph;
import io.tensorflux.internal.graph.LookupPass;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.graph.SkippingControl;
import io.tensorflux.internal.graph.UnreadWrites;
import io.tensorflux.internal.optimize.GraphOptimizer;
import io.tensorflux.internal.optimize.OptimizedCall;
import io.tensorflux.internal.rows.BatchChecks;
import io.tensorflux.internal.rows.RowProofs;
import io.tensorflux.internal.rows.RowsPass;
import io.tensorflux.internal.session.SessionGraph;
import io.tensorflux.internal.support.ModelFaults;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.Optimization;
import io.tensorflux.spi.RowProof;
import io.tensorflux.spi.SavedSignature;
import io.tensorflux.spi.Vocabulary;

/** One signature of a loaded model, or a function derived from one. */
public final class SignatureFunction extends CheckedFunction implements SavedSignature {

	/**
	 * Limits the sets of inputs that callers may choose, since TensorFlow keeps an
	 * optimised graph for each.
	 */
	private static final int MAX_VARIANTS = 256;

	final LoadedModel model;

	private final FunctionSignature signature;

	private final List<String> outputNames;

	/** The output that each result of the graph is, or is a part of. */
	private final List<String> fetchedOutputs;

	private final Supplier<Program> program;

	/** The graph as it was saved. */
	final GraphCall original;

	final boolean mayBeRewritten;

	private volatile OptimizedCall call;

	private final Set<String> opTypes;

	private final Optional<String> stateWriter;

	final SignatureBindings bindings;

	/** Whether each input and output is one tensor of the graph. */
	final boolean isDense;

	private final InputSpecs inputSpecs;

	private final RowProof declaredProof;

	private final RowProofs proofs = new RowProofs();

	/** The functions for calls that leave inputs out, by the names of those. */
	private final Map<Set<String>, SignatureFunction> variants = new ConcurrentHashMap<>();

	/** The calls that check a proof's conditions on merged rows, by those conditions. */
	private final Map<Set<String>, GraphCall> checkedCalls = new ConcurrentHashMap<>();

	/** The graph for proofs of other shapes. It is kept only once one has been needed. */
	private volatile @Nullable Program withoutWeights;

	private volatile @Nullable ImportableSignature imported;

	private volatile @Nullable Map<String, Vocabulary> vocabularies;

	private volatile @Nullable List<Object> carriedState;

	private @Nullable SignatureFunction withVariablesAsArguments;

	/** The function whose variables this one takes as arguments, if there is one. */
	private @Nullable SignatureFunction stateful;

	private Map<String, Tensor> variableArguments = Map.of();

	private SignatureFunction(LoadedModel model, FunctionId id, SignatureBindings bindings, Program read,
			Supplier<Program> program, GraphCall call) {
		super(model.session.runtime().owner(), model.session.runtime(), id, bindings.signature().inputs());
		this.model = model;
		this.bindings = bindings;
		this.signature = bindings.signature();
		this.inputSpecs = bindings.inputSpecs();
		this.isDense = Stream.concat(bindings.inputs().stream(), bindings.outputs().stream())
			.allMatch(binding -> binding.form() == TensorBinding.Form.DENSE);
		this.outputNames = List.copyOf(this.signature.outputs().stream().map(TensorSpec::name).toList());
		this.fetchedOutputs = bindings.outputs()
			.stream()
			.flatMap(output -> output.tensors().stream().map(part -> output.spec().name()))
			.toList();
		this.program = program;
		this.original = call;
		Optional<String> obstacle = bindings.targets().isEmpty() ? GraphOptimizer.obstacle(context(), read)
				: Optional.of("it is called for its effects");
		this.mayBeRewritten = obstacle.isEmpty();
		this.call = OptimizedCall.none(id, call,
				obstacle.orElse("only the signatures of a model that is loaded for calls are rewritten"));
		this.opTypes = read.reachableNodes().map(NodeDef::getOp).collect(Collectors.toCollection(TreeSet::new));
		this.stateWriter = Effects.of(read).stateWriter();
		this.declaredProof = prove(read, this.signature.inputs());
	}

	static SignatureFunction of(LoadedModel model, FunctionId id, SignatureBindings bindings, GraphDef graph,
			Map<String, GraphBody> library) {
		NativeSession session = model.session;
		Program loaded = read(model, bindings, graph, library);
		// The graph may hold the weights, so it is not kept on the heap but fetched again
		// when asked for.
		Supplier<Program> program = () -> {
			GraphDef current = model.graphDef();
			return read(model, bindings, current, FunctionDefs.library(current));
		};
		GraphCall call = session.prepare(bindings.feeds(), bindings.fetches(), bindings.targets(), loaded.traits());
		if (model.safeSize > 0 && SessionGraph.boundsOf(session.runtime()).needsChecks(loaded)) {
			call = new SmallOrCheckedCall(call, model.safeSize, () -> SessionGraph.addChecked(session, program.get()));
		}
		return new SignatureFunction(model, id, bindings, loaded, program, call);
	}

	/** Returns a signature's part of the model's graph. */
	static Program read(LoadedModel model, SignatureBindings bindings, GraphDef graph, Map<String, GraphBody> library) {
		List<String> feeds = bindings.feeds();
		List<String> fetches = bindings.fetches();
		GraphBody all = GraphBody.between(graph.getNodeList(), feeds,
				feeds.stream().map(model.session::typeOf).toList(),
				Stream.concat(fetches.stream(), bindings.targets().stream()).toList());
		GraphBody main = new GraphBody(all.inputs(), all.nodes(), all.outputs().subList(0, fetches.size()),
				bindings.targets(), all.attributes());
		return UnreadWrites.remove(new Program(main, library), model.unreadWrites);
	}

	void use(OptimizedCall best) {
		this.call = best.sharedWith(id(), this.original);
	}

	void keepAsSaved(String reason) {
		this.call = OptimizedCall.none(id(), this.original, reason);
	}

	/** Returns the graph's feeds, or nothing if an input is left out. */
	Optional<List<Tensor>> feeds(Tensors arguments) {
		return arguments.names().containsAll(inputNames()) ? Optional.of(this.bindings.toGraph(order(arguments)))
				: Optional.empty();
	}

	@Override
	public Optimization optimization() {
		return this.call.report();
	}

	@Override
	public InputSpecs inputSpecs() {
		return this.inputSpecs;
	}

	@Override
	public Map<String, Vocabulary> vocabularies() {
		Map<String, Vocabulary> kept = this.vocabularies;
		if (kept == null) {
			kept = LookupPass.appliesTo(this.opTypes) ? this.model.vocabularies.of(this) : Map.of();
			this.vocabularies = kept;
		}
		return kept;
	}

	@Override
	public SavedSignature returningOnly(Set<String> outputs) {
		return variant(this.bindings.returningOnly(outputs));
	}

	@Override
	public List<Object> carriedState() {
		List<Object> kept = this.carriedState;
		if (kept == null) {
			kept = this.stateWriter.isPresent() ? this.model.state.carriedBy(program()) : List.of();
			this.carriedState = kept;
		}
		return kept;
	}

	@Override
	public synchronized SignatureFunction withVariablesAsArguments() {
		if (this.withVariablesAsArguments == null) {
			this.withVariablesAsArguments = this.stateWriter.isPresent() ? this.model.use(this::separate) : this;
		}
		return this.withVariablesAsArguments;
	}

	private SignatureFunction separate() {
		Program own = program();
		List<ChangingState.Variable> variables = this.model.state.variablesOf(this, own);
		if (variables.isEmpty()) {
			return this;
		}
		List<NodeDef> nodes = variables.stream().map(ChangingState.Variable::node).toList();
		Program edited = CarriedState.asArguments(own, nodes);
		SignatureFunction separate = new SignatureFunction(this.model,
				new FunctionId(id().model(), id().version(), FunctionId.derived(name())),
				this.bindings.withState(variables.stream().map(ChangingState.Variable::spec).toList()), edited,
				() -> CarriedState.asArguments(program(), nodes), SessionGraph.addChecked(session(), edited));
		separate.stateful = this;
		separate.variableArguments = variables.stream()
			.collect(Collectors.toUnmodifiableMap(variable -> variable.spec().name(), ChangingState.Variable::saved));
		return separate;
	}

	@Override
	public Map<String, Tensor> variableArguments() {
		return this.variableArguments;
	}

	@Override
	public RowProof rowProof() {
		Set<String> optional = this.inputSpecs.optional();
		return (optional.isEmpty() || this.declaredProof.outcome() == RowProof.Outcome.PROVEN) ? this.declaredProof
				: without(optional).declaredProof;
	}

	@Override
	public RowProof rowProof(Tensors arguments, boolean exact) {
		SignatureFunction variant = forArguments(arguments);
		return variant.rowProof(() -> variant.order(arguments), exact);
	}

	private RowProof rowProof(Supplier<List<Tensor>> arguments, boolean exact) {
		if ((!exact && this.declaredProof.outcome() != RowProof.Outcome.UNKNOWN) || this.stateWriter.isPresent()) {
			return this.declaredProof;
		}
		return this.proofs.find("", this.signature.inputs(), arguments.get(), exact, inputs -> {
			if (inputs.equals(this.signature.inputs())) {
				return this.declaredProof;
			}
			if (this.withoutWeights == null) {
				this.withoutWeights = program().withoutLargeConstants();
			}
			return prove(this.withoutWeights, inputs);
		});
	}

	@Override
	protected SignatureFunction forArguments(Tensors arguments) {
		return forInputs(arguments.names());
	}

	@Override
	public OperandList apply(Ops tf, Operand<?>... arguments) {
		List<TensorSpec> inputs = this.bindings.inputTensors();
		if (arguments.length != inputs.size() || inputs.size() > 1) {
			throw SourceLines
				.mistake(
						"The %s takes %s, but was given %s operands by position at {line}.".formatted(this, inputs,
								arguments.length),
						"A SavedModel's inputs have no order, so pass them in a Map, by name.");
		}
		return apply(tf, inputs.isEmpty() ? Map.of() : Collections.singletonMap(inputs.get(0).name(), arguments[0]));
	}

	@Override
	public OperandList apply(Ops tf, Map<String, ? extends Operand<?>> arguments) {
		return this.model.use(() -> {
			SignatureFunction variant = forInputs(arguments.keySet());
			if (variant.imported == null) {
				variant.imported = ImportableSignature.withConstants(variant);
			}
			return this.model.importer.apply(tf, variant.imported, arguments);
		});
	}

	/** Returns the session, which must be held while the signature is recorded. */
	public NativeSession session() {
		return this.model.session;
	}

	/** Reads the graph from the session again. */
	public Program program() {
		return this.program.get();
	}

	private SignatureFunction forInputs(Collection<String> given) {
		Set<String> optional = this.inputSpecs.optional();
		return (optional.isEmpty() || given.containsAll(optional)) ? this
				: without(optional.stream().filter(name -> !given.contains(name)).collect(Collectors.toSet()));
	}

	private SignatureFunction without(Set<String> inputs) {
		if (this.stateful != null) {
			return this.stateful.without(inputs).withVariablesAsArguments();
		}
		if (this.variants.size() >= MAX_VARIANTS && !this.variants.containsKey(inputs)) {
			throw new TfException(StatusCode.RESOURCE_EXHAUSTED,
					"The %s has been called with %s different sets of inputs, which is the limit.".formatted(id(),
							MAX_VARIANTS),
					"Give all of its inputs.");
		}
		return this.variants.computeIfAbsent(inputs, names -> variant(this.bindings.without(names)));
	}

	private SignatureFunction variant(SignatureBindings narrowed) {
		GraphDef graph = this.model.graphDef();
		return of(this.model, id(), narrowed, graph, FunctionDefs.library(graph));
	}

	private RowProof prove(Program read, List<TensorSpec> inputs) {
		return this.isDense ? RowsPass.proveWithConditions(read, inputs, this.outputNames)
				: RowProof.mixed("it takes or gives ragged or sparse tensors");
	}

	@Override
	public FunctionSignature signature() {
		return this.signature;
	}

	@Override
	public FunctionGraph graph() {
		Program own = this.program.get();
		return new InspectedGraph(own, this.bindings.outputTensors(),
				(derived, outputs) -> new SignatureFunction(this.model,
						new FunctionId(id().model(), id().version(), FunctionId.derived(name())),
						this.bindings.derived(outputs), derived, () -> derived,
						(this.model.safeSize > 0) ? SessionGraph.addChecked(this.model.session, derived)
								: SessionGraph.add(this.model.session, derived, own.library().keySet())));
	}

	@Override
	public Path folder() {
		return this.model.folder();
	}

	@Override
	public Optional<String> stateWriter() {
		return this.stateWriter;
	}

	@Override
	public Optional<String> stateWriter(Tensors arguments) {
		return stateWriter();
	}

	@Override
	public Set<String> opTypes() {
		return this.opTypes;
	}

	@Override
	public StepStats profile(Tensors arguments, Duration timeout) {
		SignatureFunction variant = forArguments(arguments);
		List<Tensor> checked = variant.check(variant.order(arguments), false);
		return session().runtime().use(() -> variant.call.profile(variant.bindings.toGraph(checked), timeout));
	}

	@Override
	protected Tensors run(List<Tensor> arguments, CallControl control) {
		return runJoined(List.of(arguments), control);
	}

	@Override
	protected Tensors runJoined(List<List<Tensor>> parts, CallControl callers) {
		CallControl control = SkippingControl.of(callers, this.fetchedOutputs);
		Set<String> conditions = (parts.size() > 1) ? rowProof(() -> parts.get(0), false).conditions() : Set.of();
		if (!conditions.isEmpty()) {
			GraphCall checked = this.checkedCalls.computeIfAbsent(conditions,
					places -> SessionGraph.add(this.model.session, BatchChecks.add(program(), places), Set.of()));
			return named(() -> checked.call(parts, control));
		}
		if (this.isDense) {
			return named(() -> this.call.call(parts, control));
		}
		List<List<Tensor>> fed = List.of(this.bindings.toGraph(parts.get(0)));
		return named(() -> this.bindings.fromGraph(this.call.call(fed, control), control));
	}

	private Tensors named(Supplier<List<Tensor>> results) {
		try {
			return Tensors.of(this.outputNames, results.get());
		}
		catch (TfException failure) {
			if (failure.getClass() != TfException.class) {
				// A subclass does not come from the graph, and callers rely on its type.
				throw failure;
			}
			SizeLimit.throwIfRefused(failure, "The " + id());
			if (ModelFaults.isUndecodable(failure, this.opTypes)) {
				throw ModelFaults.undecodable("The " + id() + " failed: " + failure.problem());
			}
			StatusCode code = ModelFaults.code(failure);
			String fix = (code == StatusCode.INVALID_ARGUMENT)
					? "Check the values and shapes of " + this.signature.inputs() + "."
					: ModelFaults.isModelsOwn(failure) ? ModelFaults.fix(failure) : failure.fix();
			throw new TfException(code, "The " + id() + " failed: " + failure.problem(), fix);
		}
	}

}
