package io.tensorflux.internal.repository;

import java.util.List;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.internal.call.Lease;
import io.tensorflux.internal.call.RoutedFunction;

/**
 * How a caller picks a version.
 *
 * @param version its number, or -1
 * @param label its label, or an empty string
 */
public record Route(long version, String label) {

	/** The highest version, or one of the split. */
	public static final Route DEFAULT = new Route(-1, "");

	/**
	 * Returns the signature for a request that has no way to name one: the default, or
	 * the only one.
	 */
	public static String usualSignature(ModelVersion version) {
		List<String> names = version.signatureNames();
		return (names.size() == 1) ? names.get(0) : ModelVersion.DEFAULT_SIGNATURE;
	}

	/** Holds the version that this route leads to now. */
	public Lease<ModelVersion> lease(TfModel model) {
		if (model instanceof ServedModel served) {
			return served.lease(this);
		}
		if (!this.label.isEmpty()) {
			return Lease.forGood(model.label(this.label));
		}
		return Lease.forGood((this.version >= 0) ? model.version(this.version) : model.versions().get(0));
	}

	/** Returns a function that takes this route on each call. */
	public GraphFunction function(TfModel model, String signature) {
		return new RoutedFunction(model.name(), signature, () -> lease(model));
	}

}
