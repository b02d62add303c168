package io.tensorflux.spi;

import org.jspecify.annotations.Nullable;

/**
 * Names a function in messages and meters.
 *
 * @param model the model's name, or null for a traced function
 * @param version the model's version; a traced function is version 1
 * @param function the signature's or function's name
 */
public record FunctionId(@Nullable String model, long version, String function) {

	public static FunctionId traced(String function) {
		return new FunctionId(null, 1, function);
	}

	/** Names a function derived from another. */
	public static String derived(String name) {
		return name.endsWith("~derived") ? name : name + "~derived";
	}

	@Override
	public String toString() {
		return (this.model != null)
				? "signature '%s' of model '%s' version %s".formatted(this.function, this.model, this.version)
				: "function '" + this.function + "'";
	}
}
