package io.tensorflux.internal.function;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.op.Ops;

import io.tensorflux.ClosedException;
import io.tensorflux.FunctionGraph;
import io.tensorflux.FunctionSignature;
import io.tensorflux.OperandList;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TraceException;
import io.tensorflux.internal.call.CheckedFunction;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.InspectedGraph;
import io.tensorflux.internal.importing.Importer;
import io.tensorflux.internal.rows.RowProofs;
import io.tensorflux.internal.rows.RowsPass;
import io.tensorflux.internal.trace.OutputList;
import io.tensorflux.internal.trace.Recorder;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.RowProof;

/**
 * A function made by editing a trace's graph. It is removed from the context when nobody
 * holds it any more.
 */
final class DerivedTrace extends CheckedFunction {

	private final FunctionSignature signature;

	private final List<String> outputNames;

	private final TraceRunner executable;

	private final RowProofs proofs = new RowProofs();

	private DerivedTrace(TraceRunner executable, FunctionSignature signature) {
		super(executable.runtime.owner(), executable.runtime, FunctionId.traced(executable.name), signature.inputs());
		this.signature = signature;
		this.executable = executable;
		this.outputNames = signature.outputs().stream().map(TensorSpec::name).toList();
		executable.runtime.cleanUpAfter(this, executable::close);
	}

	static FunctionGraph graph(TraceRunner original, FunctionSignature signature) {
		return new InspectedGraph(original.compiled.program(), signature.outputs(),
				(program, outputs) -> new DerivedTrace(
						original.runtime.use(() -> original.with(FunctionId.derived(original.name), program)),
						new FunctionSignature(signature.inputs(), outputs)));
	}

	@Override
	public FunctionSignature signature() {
		return this.signature;
	}

	@Override
	public FunctionGraph graph() {
		return graph(this.executable, this.signature);
	}

	@Override
	public OperandList apply(Ops tf, Operand<?>... arguments) {
		List<TensorSpec> inputs = this.signature.inputs();
		if (arguments.length != inputs.size()) {
			throw new TraceException("The %s takes %s, but was given %s operands at %s.".formatted(this, inputs,
					arguments.length, SourceLines.current()), "Pass one for each input.");
		}
		List<Output<?>> operands = new ArrayList<>();
		OutputList.outputs(Arrays.asList(arguments))
			.forEach(argument -> operands.add(Importer.checked(tf, this, inputs.get(operands.size()), argument)));
		this.executable.compiled.resources().forEach(resource -> operands.add(Recorder.of(tf).resource(resource)));
		this.executable.compiled.claims()
			.forEach(claim -> Recorder.of(tf).guarded(claim.guard(), claim.exclusive(), () -> operands));
		return new OutputList(this.outputNames,
				Importer.apply(tf, name(), this.executable.compiled.program(), operands));
	}

	@Override
	public Optional<String> stateWriter(Tensors arguments) {
		return Effects.of(this.executable.compiled.program()).stateWriter();
	}

	@Override
	public RowProof rowProof(Tensors arguments, boolean exact) {
		return this.proofs.find("", this.signature.inputs(), order(arguments), exact,
				inputs -> RowsPass.prove(this.executable.compiled.program(), inputs, this.outputNames));
	}

	@Override
	protected Tensors run(List<Tensor> arguments, CallControl control) {
		if (!this.executable.enter()) {
			throw new ClosedException("The " + this + " uses a model that has been freed.",
					"Derive it again from the function's present graph.");
		}
		try {
			return Tensors.of(this.outputNames, this.executable.call(arguments, control));
		}
		finally {
			this.executable.exit();
			Reference.reachabilityFence(this);
		}
	}

}
