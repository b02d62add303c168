package io.tensorflux.internal.function;

import java.lang.ref.Reference;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.StepStats;

import io.tensorflux.FunctionGraph;
import io.tensorflux.FunctionSignature;
import io.tensorflux.OperandList;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.internal.call.CheckedFunction;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.graph.CarriedState;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.InspectedGraph;
import io.tensorflux.internal.graph.SkippingControl;
import io.tensorflux.internal.importing.Importer;
import io.tensorflux.internal.model.ImportableSignature;
import io.tensorflux.internal.rows.RowProofs;
import io.tensorflux.internal.rows.RowsPass;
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

	private final FunctionSignature signature;

	private final List<String> outputNames;

	private final TraceRunner runner;

	private final RowProofs proofs = new RowProofs();

	private DerivedTrace(TraceRunner runner, FunctionSignature signature) {
		super(runner.runtime.owner(), runner.runtime, FunctionId.traced(runner.name), signature.inputs());
		this.signature = signature;
		this.runner = runner;
		this.outputNames = signature.outputs().stream().map(TensorSpec::name).toList();
		runner.runtime.cleaner.register(this, runner::close);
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
		return graph(this.runner, this.signature);
	}

	@Override
	public OperandList apply(Ops tf, Operand<?>... arguments) {
		List<TensorSpec> inputs = this.signature.inputs();
		if (arguments.length != inputs.size()) {
			throw SourceLines.mistake(
					"The %s takes %s, but was given %s operands at {line}.".formatted(this, inputs, arguments.length),
					"Pass one for each input.");
		}
		TraceCompiler.Compiled compiled = this.runner.compiled;
		compiled.claims().forEach(claim -> Recorder.of(tf).guarded(claim.lock(), claim.exclusive(), () -> claim));
		return Importer.applyInOrder(tf,
				new ImportableSignature(id(), inputs, this.outputNames, compiled.program(), compiled.resources()),
				Arrays.asList(arguments));
	}

	@Override
	public Optional<String> stateWriter(Tensors arguments) {
		return Effects.of(this.runner.compiled.program()).stateWriter();
	}

	@Override
	public boolean changesContext(Tensors arguments) {
		return CarriedState.changesResource(this.runner.compiled.program());
	}

	@Override
	public RowProof rowProof(Tensors arguments, boolean exact) {
		return this.proofs.find("", this.signature.inputs(), order(arguments), exact,
				inputs -> RowsPass.prove(this.runner.compiled.program(), inputs, this.outputNames));
	}

	@Override
	public StepStats profile(Tensors arguments, Duration timeout) {
		List<Tensor> values = check(order(arguments), true);
		return this.runner.runtime.use(() -> whileOpen(() -> this.runner.profile(values, timeout)));
	}

	@Override
	protected Tensors run(List<Tensor> arguments, CallControl control) {
		return Tensors.of(this.outputNames,
				whileOpen(() -> this.runner.call(arguments, SkippingControl.of(control, this.outputNames))));
	}

	private <T> T whileOpen(Supplier<T> work) {
		try {
			return this.runner.use(work);
		}
		finally {
			Reference.reachabilityFence(this);
		}
	}

}
