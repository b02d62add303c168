package io.tensorflux.internal.onnxfile;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.StepStats;

import io.tensorflux.Backend;
import io.tensorflux.DType;
import io.tensorflux.FunctionGraph;
import io.tensorflux.FunctionSignature;
import io.tensorflux.OperandList;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.TraceException;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.call.CheckedFunction;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.graph.SkippingControl;
import io.tensorflux.internal.rows.RowProofs;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.Optimization;
import io.tensorflux.spi.OutputSize;
import io.tensorflux.spi.Precision;
import io.tensorflux.spi.RowProof;
import io.tensorflux.spi.SavedSignature;

/** The signature of an ONNX model, or a function that gives only some of its outputs. */
final class OnnxFunction extends CheckedFunction implements SavedSignature {

	private final OnnxVersion model;

	private final FunctionSignature signature;

	/** The names of all that the graph gives. */
	private final List<String> graphOutputs;

	private final List<String> outputs;

	private final RowProofs proofs = new RowProofs();

	OnnxFunction(OnnxVersion model, FunctionId id, FunctionSignature signature) {
		this(model, id, signature, names(signature.outputs()));
	}

	private OnnxFunction(OnnxVersion model, FunctionId id, FunctionSignature signature, List<String> graphOutputs) {
		super(model.session.runtime().owner(), model.session.runtime(), id, signature.inputs());
		this.model = model;
		this.signature = signature;
		this.graphOutputs = graphOutputs;
		this.outputs = names(signature.outputs());
	}

	@Override
	public FunctionSignature signature() {
		return this.signature;
	}

	@Override
	public Optimization optimization() {
		Optimization.Choice choice = new Optimization.Choice(Backend.ONNX, 1);
		return new Optimization(false, Map.of(), Precision.FLOAT32, choice, choice, 0, this.model.notes);
	}

	@Override
	public SavedSignature returningOnly(Set<String> wanted) {
		wanted.stream().filter(name -> !this.outputs.contains(name)).findFirst().ifPresent(name -> {
			throw new UnknownNameException("The signature has no output '" + ErrorText.shorten(name) + "'.",
					this.outputs);
		});
		return new OnnxFunction(this.model, id(),
				new FunctionSignature(this.signature.inputs(),
						this.signature.outputs().stream().filter(output -> wanted.contains(output.name())).toList()),
				this.graphOutputs);
	}

	@Override
	public RowProof rowProof() {
		return narrowed(this.model.rows.declaredProof());
	}

	@Override
	public RowProof rowProof(Tensors arguments, boolean exact) {
		RowProof declared = rowProof();
		return (!exact && declared.outcome() != RowProof.Outcome.UNKNOWN) ? declared : this.proofs.find("",
				this.signature.inputs(), order(arguments), exact, inputs -> narrowed(this.model.rows.prove(inputs)));
	}

	@Override
	public Path folder() {
		return this.model.folder();
	}

	@Override
	public Optional<String> stateWriter() {
		return this.model.rows.randomOp();
	}

	@Override
	public Optional<String> stateWriter(Tensors arguments) {
		return stateWriter();
	}

	@Override
	public Set<String> opTypes() {
		return this.model.opTypes;
	}

	@Override
	public FunctionGraph graph() {
		throw new UnsupportedOperationException("The " + id()
				+ " is an ONNX model, and listing, drawing or editing ops needs a TensorFlow graph. Open the file in an ONNX viewer.");
	}

	@Override
	public OperandList apply(Ops tf, Operand<?>... arguments) {
		throw cannotBeApplied();
	}

	@Override
	public OperandList apply(Ops tf, Map<String, ? extends Operand<?>> arguments) {
		throw cannotBeApplied();
	}

	@Override
	public StepStats profile(Tensors arguments, Duration timeout) {
		List<Tensor> checked = checkValues(order(arguments));
		return this.model.session.runtime().use(() -> explained(() -> this.model.graph.profile(checked, timeout)));
	}

	@Override
	protected Tensors run(List<Tensor> arguments, CallControl control) {
		return runJoined(List.of(arguments), control);
	}

	@Override
	protected Tensors runJoined(List<List<Tensor>> parts, CallControl control) {
		parts.forEach(this::checkValues);
		CallControl closing = this.model.mayLoop ? new UntilClosed(control, this.model.session) : control;
		return Tensors.of(this.outputs,
				wanted(explained(() -> this.model.graph.call(parts, SkippingControl.of(closing, this.graphOutputs)))));
	}

	/** Unlike TensorFlow, ONNX Runtime always insists on the declared shapes. */
	private List<Tensor> checkValues(List<Tensor> arguments) {
		check(arguments, true);
		for (int i = 0; i < arguments.size(); i++) {
			if (arguments.get(i).type() == DType.STRING) {
				OnnxTexts.check(inputNames().get(i), arguments.get(i), opTypes());
			}
		}
		return arguments;
	}

	private <T> T explained(Supplier<T> call) {
		try {
			return this.model.session.use(call);
		}
		catch (TfException failure) {
			if (failure.getClass() != TfException.class) {
				// A subclass does not come from the graph, and callers rely on its type.
				throw failure;
			}
			throw new TfException(failure.code(),
					"The " + id() + " failed: " + OnnxErrors.ofCall(failure.problem(), this.model.guardMessages),
					(failure.code() == StatusCode.INVALID_ARGUMENT)
							? "Check the values and shapes of " + this.signature.inputs() + "." : failure.fix());
		}
	}

	private RowProof narrowed(RowProof proof) {
		return proof.outputs().isEmpty() ? proof
				: new RowProof(proof.outcome(), proof.reason(), wanted(proof.outputs()), Set.of());
	}

	private <T> List<T> wanted(List<T> all) {
		return (all.size() == this.outputs.size()) ? all
				: this.outputs.stream().map(name -> all.get(this.graphOutputs.indexOf(name))).toList();
	}

	private TraceException cannotBeApplied() {
		return SourceLines.mistake("The " + id()
				+ ", applied at {line}, is an ONNX model, and applying a model to operands needs a TensorFlow graph.",
				"Call it with Tensors.");
	}

	private static List<String> names(List<TensorSpec> specs) {
		return List.copyOf(specs.stream().map(TensorSpec::name).toList());
	}

	/** Also stops a loop that is still running when its model has been closed. */
	private record UntilClosed(CallControl callers, NativeSession session) implements CallControl {

		@Override
		public Duration timeLimit() {
			return this.callers.timeLimit();
		}

		@Override
		public boolean isCancelled() {
			return this.session.isCancelled() || this.callers.isCancelled();
		}

		@Override
		public void beforeCopy(OutputSize output) {
			this.callers.beforeCopy(output);
		}

		@Override
		public @Nullable Set<String> wantedOutputs() {
			return this.callers.wantedOutputs();
		}

	}

}
