package io.tensorflux.internal.function;

import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.op.Ops;

import io.tensorflux.Arguments;
import io.tensorflux.ConfigurationException;
import io.tensorflux.TensorSpec;

/**
 * A traced function as the user declared it.
 *
 * @param name the function's name
 * @param inputs its operands
 * @param parameters its plain parameters
 * @param device the device that it asks for, or an empty string
 * @param xla whether XLA must compile it
 * @param body the Java code
 */
public record FunctionDefinition(String name, List<TensorSpec> inputs, List<PlainParameter> parameters, String device,
		boolean xla, BiFunction<Ops, Arguments, ? extends @Nullable Object> body) {

	public FunctionDefinition {
		inputs = List.copyOf(inputs);
		parameters = List.copyOf(parameters);
		if (name.isBlank() || name.chars().anyMatch(Character::isISOControl)) {
			throw new ConfigurationException("A function's name is blank or has control characters.",
					"Give it a printable name.");
		}
		List<String> names = Stream
			.concat(inputs.stream().map(TensorSpec::name), parameters.stream().map(PlainParameter::name))
			.toList();
		if (new HashSet<>(names).size() < names.size()) {
			throw new ConfigurationException(
					"The function '%s' has two parameters of one name: %s.".formatted(name, names), "Rename one.");
		}
		for (TensorSpec input : inputs) {
			if (!input.shape().isUnknown() && Arrays.stream(input.shape().asArray()).anyMatch(dim -> dim < -1)) {
				throw new ConfigurationException("The function '%s' declares %s.".formatted(name, input),
						"Give each dimension a length, or -1 for any.");
			}
		}
	}

	boolean hasDeclaredInputs() {
		return this.inputs.stream().allMatch(input -> input.type() != null && !input.shape().isUnknown());
	}
}
