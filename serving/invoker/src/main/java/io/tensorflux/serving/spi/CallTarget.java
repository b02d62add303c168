package io.tensorflux.serving.spi;

import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.ManagedFunction;

/**
 * What a caller calls: a model, how its version is picked, and a signature. A lone
 * function counts as a model with one version. Keep a target for as long as its caller
 * lives.
 */
public final class CallTarget {

	final TfModel model;

	final VersionSelector selector;

	final String signature;

	/** A user's own function has no place for its queue, so its target keeps it. */
	volatile @Nullable ServedFunction usersFunction;

	private CallTarget(TfModel model, VersionSelector selector, String signature) {
		this.model = model;
		this.selector = selector;
		this.signature = signature;
	}

	public static CallTarget of(TfModel model, VersionSelector selector, String signature) {
		return new CallTarget(model, selector, signature);
	}

	/** A function that a {@link TfModel} gave goes on following its swaps. */
	public static CallTarget of(GraphFunction function) {
		return (function instanceof RoutedFunction routed) ? routed.target
				: of(new SingleFunctionModel("function", function, true), VersionSelector.DEFAULT,
						ModelVersion.DEFAULT_SIGNATURE);
	}

	/** Returns the invoker of the context that the target belongs to. */
	public Invoker invoker() {
		if (this.model instanceof VersionedModel versioned) {
			return versioned.invoker();
		}
		return lease().use(function -> (function instanceof ManagedFunction managed) ? Invoker.of(managed.context())
				: Invoker.WITHOUT_CONTEXT);
	}

	/** Holds the function that would answer now. */
	public Lease<GraphFunction> lease() {
		return this.selector.lease(this.model).map(version -> version.function(this.signature));
	}

	@Override
	public String toString() {
		return (this.model instanceof SingleFunctionModel single) ? single.only().toString()
				: "signature '%s' of model '%s'".formatted(this.signature, this.model.name());
	}

}
