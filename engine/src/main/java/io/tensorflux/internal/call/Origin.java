package io.tensorflux.internal.call;

import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;

/**
 * Names a function in messages and meters.
 *
 * @param model the model's name, or null for a traced function
 * @param version the model's version; a traced function is version 1
 * @param function the signature's or function's name
 */
public record Origin(@Nullable String model, long version, String function) {

	public static Origin traced(String function) {
		return new Origin(null, 1, function);
	}

	/** Names any function, a user's own too. */
	public static Origin of(GraphFunction function) {
		return (function instanceof CheckedFunction ours) ? ours.origin() : traced(function.name());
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
