package io.tensorflux.internal.call;

import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

import io.tensorflux.FunctionSignature;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.RowProof;

/** A function whose body is Java code, such as a fake model. It has no graph. */
public final class JavaFunction extends CheckedFunction {

	private final FunctionSignature signature;

	private final UnaryOperator<Tensors> body;

	public JavaFunction(NativeRuntime runtime, FunctionId id, FunctionSignature signature,
			UnaryOperator<Tensors> body) {
		super(runtime, id, signature.inputs());
		this.signature = signature;
		this.body = body;
	}

	@Override
	public FunctionSignature signature() {
		return this.signature;
	}

	@Override
	public Optional<String> stateWriter(Tensors arguments) {
		return Optional.of("Java code");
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
