package io.tensorflux.spi;

import java.util.List;

import io.tensorflux.FunctionSignature;
import io.tensorflux.TensorSpec;

/** What a function takes and gives, known without loading it. */
public record DeclaredSignature(InputSpecs inputs, List<TensorSpec> outputs) {

	public static DeclaredSignature of(FunctionSignature signature) {
		return new DeclaredSignature(InputSpecs.of(signature.inputs()), signature.outputs());
	}

}
