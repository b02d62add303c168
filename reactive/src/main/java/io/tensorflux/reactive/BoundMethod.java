package io.tensorflux.reactive;

import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;

/** What a client's proxy does for one of its methods. */
interface BoundMethod {

	/** Throws unless the method fits the function of one version. */
	void check(GraphFunction version);

	@Nullable Object invoke(@Nullable Object[] arguments);

}
