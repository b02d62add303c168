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
import io.tensorflux.internal.trace.TraceCompiler;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.RowProof;

/**
 * A function made by editing a trace's graph. It is removed from the context when nobody
 * holds it any more.
 */
final class DerivedTrace extends CheckedFunction {

	private final FunctionRegistry registry;

	private final String device;

	private final FunctionSignature signature;

	private final TraceCompiler.Compiled compiled;

	private final Executable executable;

	private final RowProofs proofs = new RowProofs();

	private DerivedTrace(FunctionRegistry registry, String name, String device, FunctionSignature signature,
			TraceCompiler.Compiled compiled) {
		super(registry.runtime, FunctionId.traced(name), signature.inputs());
		this.registry = registry;
		this.device = device;
		this.signature = signature;
		this.compiled = compiled;
		this.executable = registry.runtime.use(() -> new Executable(registry.runtime, name, device, compiled));
		registry.runtime.cleanUpAfter(this, this.executable::close);
	}

	static FunctionGraph graph(FunctionRegistry registry, String name, String device, FunctionSignature signature,
			TraceCompiler.Compiled compiled) {
		return new InspectedGraph(compiled.program(), signature.outputs(),
				(program, outputs) -> new DerivedTrace(registry, FunctionId.derived(name), device,
						new FunctionSignature(signature.inputs(), outputs), compiled.with(program)));
	}

	@Override
	public FunctionSignature signature() {
		return this.signature;
	}

	@Override
	public FunctionGraph graph() {
		return graph(this.registry, name(), this.device, this.signature, this.compiled);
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
		this.compiled.resources().forEach(resource -> operands.add(Recorder.of(tf).resource(resource)));
		this.compiled.claims()
			.forEach(claim -> Recorder.of(tf).guarded(claim.guard(), claim.exclusive(), () -> operands));
		return new OutputList(this.signature.outputs().stream().map(TensorSpec::name).toList(),
				Importer.apply(tf, name(), this.compiled.program(), operands));
	}

	@Override
	public Optional<String> stateWriter(Tensors arguments) {
		return Effects.of(this.compiled.program()).stateWriter();
	}

	@Override
	public RowProof rowProof(Tensors arguments, boolean exact) {
		return this.proofs.find("", this.signature.inputs(), order(arguments), exact, inputs -> RowsPass
			.prove(this.compiled.program(), inputs, this.signature.outputs().stream().map(TensorSpec::name).toList()));
	}

	@Override
	protected Tensors run(List<Tensor> arguments, CallControl control) {
		if (!this.executable.enter()) {
			throw new ClosedException("The " + this + " uses a model that has been freed.",
					"Derive it again from the function's present graph.");
		}
		try {
			return Tensors.of(this.signature.outputs().stream().map(TensorSpec::name).toList(),
					this.executable.call(arguments, control));
		}
		finally {
			this.executable.exit();
			Reference.reachabilityFence(this);
		}
	}

}
