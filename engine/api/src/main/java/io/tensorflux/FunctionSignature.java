package io.tensorflux;

import java.util.List;
import java.util.stream.Collectors;

/**
 * The inputs and outputs of a {@link GraphFunction}. A SavedModel's are sorted by name;
 * for a traced function's order, see {@link TracedFunction}.
 *
 * @param inputs what a call takes
 * @param outputs what it returns; empty for a traced function whose inputs are not fully
 * declared, since each trace decides
 */
public record FunctionSignature(List<TensorSpec> inputs, List<TensorSpec> outputs) {

	/** Copies the lists. */
	public FunctionSignature {
		inputs = List.copyOf(inputs);
		outputs = List.copyOf(outputs);
	}

	@Override
	public String toString() {
		return list(this.inputs) + " -> " + list(this.outputs);
	}

	private static String list(List<TensorSpec> specs) {
		return specs.stream().map(TensorSpec::toString).collect(Collectors.joining(", ", "(", ")"));
	}
}
