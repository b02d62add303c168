package io.tensorflux.internal.call;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

import org.tensorflow.proto.StepStats;

import io.tensorflux.FunctionSignature;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.DeclaredSignature;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.RowProof;

/**
 * A function whose body is Java code, such as a fake model. It has no graph, and needs no
 * native library.
 */
public final class JavaFunction extends CheckedFunction {

	private final DeclaredSignature declared;

	private final UnaryOperator<Tensors> body;

	public JavaFunction(ManagedContext context, FunctionId id, DeclaredSignature declared,
			UnaryOperator<Tensors> body) {
		super(context, null, id, declared.inputs().specs());
		this.declared = declared;
		this.body = body;
	}

	@Override
	public FunctionSignature signature() {
		return new FunctionSignature(inputSpecs().specs(), this.declared.outputs());
	}

	@Override
	public InputSpecs inputSpecs() {
		return this.declared.inputs();
	}

	@Override
	protected CheckedFunction forArguments(Tensors arguments) {
		InputSpecs all = inputSpecs();
		List<TensorSpec> given = all.specs()
			.stream()
			.filter(spec -> !all.optional().contains(spec.name()) || arguments.names().contains(spec.name()))
			.toList();
		return (given.size() == all.specs().size()) ? this
				: new JavaFunction(context(), id(),
						new DeclaredSignature(new InputSpecs(given, Set.of(), all.ragged()), this.declared.outputs()),
						this.body);
	}

	@Override
	public Optional<String> stateWriter(Tensors arguments) {
		return Optional.of("Java code");
	}

	@Override
	public StepStats profile(Tensors arguments, Duration timeout) {
		return StepStats.getDefaultInstance();
	}

	@Override
	public RowProof rowProof(Tensors arguments, boolean exact) {
		return RowProof.unknown("it has no graph to read");
	}

	@Override
	protected Tensors run(List<Tensor> arguments, CallControl control) {
		return this.body.apply(Tensors.of(inputNames(), arguments));
	}

}
