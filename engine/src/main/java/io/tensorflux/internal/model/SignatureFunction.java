package io.tensorflux.internal.model;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;

import io.tensorflux.ClosedException;
import io.tensorflux.DType;
import io.tensorflux.FunctionGraph;
import io.tensorflux.FunctionSignature;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.internal.call.CheckedFunction;
import io.tensorflux.internal.call.Origin;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.capi.SessionCall;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.InspectedGraph;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.graph.SessionPrograms;
import io.tensorflux.internal.graph.Shapes;
import io.tensorflux.internal.graph.StateWriters;
import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.StepStats;
import org.tensorflow.proto.TensorInfo;

/** One signature of a loaded model, or a function derived from one. */
public final class SignatureFunction extends CheckedFunction {

	private final ModelSession model;

	private final FunctionSignature signature;

	private final List<String> outputNames;

	private final Supplier<Program> program;

	private final SessionCall call;

	private final Set<String> opTypes;

	private volatile @Nullable Tensors workingInputs;

	private SignatureFunction(ModelSession model, Origin origin, FunctionSignature signature, Program read,
			Supplier<Program> program, SessionCall call) {
		super(model.runtime(), model.listener(), origin, signature.inputs());
		this.model = model;
		this.signature = signature;
		this.outputNames = List.copyOf(signature.outputs().stream().map(TensorSpec::name).toList());
		this.program = program;
		this.call = call;
		this.opTypes = read.reachableNodes().map(NodeDef::getOp).collect(Collectors.toCollection(TreeSet::new));
	}

	static SignatureFunction of(ModelSession model, Origin origin, SignatureDef stored, GraphDef graph,
			Map<String, GraphBody> library) {
		NativeSession session = model.session();
		SortedMap<String, TensorInfo> inputs = new TreeMap<>(stored.getInputsMap());
		SortedMap<String, TensorInfo> outputs = new TreeMap<>(stored.getOutputsMap());
		FunctionSignature signature = new FunctionSignature(specs(session, inputs), specs(session, outputs));
		List<String> feeds = inputs.values().stream().map(TensorInfo::getName).toList();
		List<String> fetches = outputs.values().stream().map(TensorInfo::getName).toList();
		List<DataType> feedTypes = feeds.stream().map(session::typeOf).toList();
		Program loaded = new Program(GraphBody.between(graph, feeds, feedTypes, fetches), library);
		// The graph may hold the weights, so it is not kept on the heap but fetched again
		// when asked for.
		Supplier<Program> program = () -> {
			GraphDef current = session.graphDef();
			return new Program(GraphBody.between(current, feeds, feedTypes, fetches), FunctionDefs.library(current));
		};
		return new SignatureFunction(model, origin, signature, loaded, program,
				session.prepare(feeds, fetches, List.of(), loaded.suitsCallingThread(), loaded.keepsNoInput()));
	}

	@Override
	public FunctionSignature signature() {
		return this.signature;
	}

	@Override
	public FunctionGraph graph() {
		Program own = this.program.get();
		return new InspectedGraph(own, this.signature.outputs(),
				(derived, outputs) -> new SignatureFunction(this.model,
						new Origin(origin().model(), origin().version(), Origin.derived(name())),
						new FunctionSignature(this.signature.inputs(), outputs), derived, () -> derived,
						SessionPrograms.add(this.model.session(), derived, own.library().keySet())));
	}

	/** Tells whether a call with that many bytes of input was measured to be cheap. */
	public boolean isCheap(long bytes) {
		return this.call.isCheap(bytes);
	}

	/** Returns the type of an op of it that changes state or draws random numbers. */
	public Optional<String> stateWriter() {
		return StateWriters.first(this.opTypes.stream());
	}

	public Set<String> opTypes() {
		return this.opTypes;
	}

	/**
	 * Returns inputs that it answered during admission: made-up ones if it took those.
	 */
	public Optional<Tensors> workingInputs() {
		return Optional.ofNullable(this.workingInputs);
	}

	public void worksOn(Tensors inputs) {
		this.workingInputs = inputs;
	}

	/** Makes a call that is not the user's, with shapes left to the graph. */
	public Tensors callWithin(Tensors arguments, Duration timeout) {
		List<Tensor> checked = check(order(arguments), false);
		return runtime().use(() -> named(() -> this.call.callWithin(checked, timeout)));
	}

	/** Likewise, and returns how long each op took. */
	public StepStats profile(Tensors arguments, Duration timeout) {
		List<Tensor> checked = check(order(arguments), false);
		return runtime().use(() -> this.call.profile(checked, timeout));
	}

	@Override
	protected Tensors run(List<Tensor> arguments) {
		return named(() -> this.call.call(arguments));
	}

	@Override
	protected Tensors runJoined(List<List<Tensor>> parts) {
		return named(() -> this.call.callJoined(parts));
	}

	private Tensors named(Supplier<List<Tensor>> results) {
		try {
			return Tensors.of(this.outputNames, results.get());
		}
		catch (ClosedException | UnsupportedSignatureException typed) {
			throw typed;
		}
		catch (TfException failure) {
			String fix = (failure.code() == StatusCode.INVALID_ARGUMENT)
					? "Check the values and shapes of " + this.signature.inputs() + "." : failure.fix();
			throw new TfException(failure.code(), "The " + origin() + " failed: " + failure.problem(), fix);
		}
	}

	private static List<TensorSpec> specs(NativeSession session, Map<String, TensorInfo> tensors) {
		return tensors.entrySet().stream().map(entry -> spec(session, entry.getKey(), entry.getValue())).toList();
	}

	private static TensorSpec spec(NativeSession session, String name, TensorInfo info) {
		String fix = "Export a signature that takes and returns dense tensors; the model's other signatures still work.";
		if (!info.hasName()) {
			throw new UnsupportedSignatureException("Its '" + name + "' is a ragged, sparse or other composite tensor.",
					fix);
		}
		DataType actual = session.typeOf(info.getName());
		DType type = DType.find(actual)
			.orElseThrow(() -> new UnsupportedSignatureException(
					"Its '" + name + "' has the type " + Shapes.text(actual) + ".", fix));
		// Very old models store no shape, which does not mean a scalar.
		return new TensorSpec(name, type,
				info.hasTensorShape() ? Shapes.fromProto(info.getTensorShape()) : Shape.unknown());
	}

}
