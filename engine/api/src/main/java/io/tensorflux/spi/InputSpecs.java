package io.tensorflux.spi;

import java.util.List;
import java.util.Optional;
import java.util.Set;

import io.tensorflux.TensorSpec;

/**
 * A function's inputs, with what a front end must know beyond their specs.
 *
 * @param optional the names of those that have a default, and may be left out
 * @param ragged the names of those whose rows may differ in length
 */
public record InputSpecs(List<TensorSpec> specs, Set<String> optional, Set<String> ragged) {

	/** Takes inputs that are all required and rectangular. */
	public static InputSpecs of(List<TensorSpec> specs) {
		return new InputSpecs(specs, Set.of(), Set.of());
	}

	public List<TensorSpec> required() {
		return this.specs.stream().filter(spec -> !this.optional.contains(spec.name())).toList();
	}

	/** Returns the input that takes a value without a name, if only one could. */
	public Optional<TensorSpec> only() {
		List<TensorSpec> candidates = (this.specs.size() == 1) ? this.specs : required();
		return (candidates.size() == 1) ? Optional.of(candidates.get(0)) : Optional.empty();
	}

}
