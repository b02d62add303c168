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

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.StepStats;
import org.tensorflow.proto.TensorInfo;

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
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.capi.SessionCall;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.InspectedGraph;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.graph.SessionPrograms;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.SavedSignature;
import io.tensorflux.spi.Shapes;
import io.tensorflux.spi.graph.StateWriters;

/** One signature of a loaded model, or a function derived from one. */
public final class SignatureFunction extends CheckedFunction implements SavedSignature {

	private final ModelSession model;

	private final FunctionSignature signature;

	private final List<String> outputNames;

	private final Supplier<Program> program;

	private final SessionCall call;

	private final Set<String> opTypes;

	private SignatureFunction(ModelSession model, FunctionId id, FunctionSignature signature, Program read,
			Supplier<Program> program, SessionCall call) {
		super(model.runtime(), id, signature.inputs());
		this.model = model;
		this.signature = signature;
		this.outputNames = List.copyOf(signature.outputs().stream().map(TensorSpec::name).toList());
		this.program = program;
		this.call = call;
		this.opTypes = read.reachableNodes().map(NodeDef::getOp).collect(Collectors.toCollection(TreeSet::new));
	}

	static SignatureFunction of(ModelSession model, FunctionId id, SignatureDef stored, GraphDef graph,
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
		return new SignatureFunction(model, id, signature, loaded, program,
				session.prepare(feeds, fetches, List.of(), loaded.traits()));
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
						new FunctionId(id().model(), id().version(), FunctionId.derived(name())),
						new FunctionSignature(this.signature.inputs(), outputs), derived, () -> derived,
						SessionPrograms.add(this.model.session(), derived, own.library().keySet())));
	}

	/** Tells whether a call with that many bytes of input was measured to be quick. */
	public boolean isQuick(long bytes) {
		return this.call.isQuick(bytes);
	}

	@Override
	public Optional<String> stateWriter() {
		return StateWriters.first(this.opTypes.stream());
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
		List<Tensor> checked = check(order(arguments), false);
		return runtime().use(() -> this.call.profile(checked, timeout));
	}

	@Override
	protected Tensors run(List<Tensor> arguments, CallControl control) {
		return runJoined(List.of(arguments), control);
	}

	@Override
	protected Tensors runJoined(List<List<Tensor>> parts, CallControl control) {
		return named(() -> this.call.call(parts, control));
	}

	private Tensors named(Supplier<List<Tensor>> results) {
		try {
			return Tensors.of(this.outputNames, results.get());
		}
		catch (TfException failure) {
			if (failure.getClass() != TfException.class) {
				// A subclass is no failure of the graph, and callers go by its type.
				throw failure;
			}
			String fix = (failure.code() == StatusCode.INVALID_ARGUMENT)
					? "Check the values and shapes of " + this.signature.inputs() + "." : failure.fix();
			throw new TfException(failure.code(), "The " + id() + " failed: " + failure.problem(), fix);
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
