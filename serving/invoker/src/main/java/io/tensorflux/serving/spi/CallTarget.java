package io.tensorflux.serving.spi;

import java.util.function.UnaryOperator;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.spi.Lease;

/**
 * What a caller calls. Keep the target of a user's own function for as long as its caller
 * lives, since it holds that function's queue.
 *
 * @param model the model; a lone function counts as a model with one version
 * @param selector how its version is picked
 * @param signature the signature to call, unless the request names its own
 * @param derivation gives the function to call, from that signature of each version
 */
public record CallTarget(TfModel model, VersionSelector selector, String signature,
		UnaryOperator<GraphFunction> derivation) {

	/** Makes the target of a signature itself. */
	public CallTarget(TfModel model, VersionSelector selector, String signature) {
		this(model, selector, signature, UnaryOperator.identity());
	}

	/** A function that a {@link TfModel} gave goes on following its swaps. */
	public static CallTarget of(GraphFunction function) {
		return Invoker.targetOf(function);
	}

	/** Returns the invoker of the context that the target belongs to. */
	public Invoker invoker() {
		return (this.model instanceof VersionedModel versioned) ? versioned.invoker() : lease().use(Invoker::of);
	}

	/** Holds the function that would answer now. */
	public Lease<GraphFunction> lease() {
		return this.selector.lease(this.model).map(this::functionOf);
	}

	/** Returns the function that answers in one version. */
	public GraphFunction functionOf(ModelVersion version) {
		return this.derivation.apply(version.function(this.signature));
	}

	@Override
	public String toString() {
		return ModelCatalog.asFunction(this.model)
			.map(GraphFunction::toString)
			.orElseGet(() -> "signature '%s' of model '%s'".formatted(this.signature, this.model.name()));
	}

}
