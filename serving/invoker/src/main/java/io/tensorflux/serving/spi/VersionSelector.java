package io.tensorflux.serving.spi;

import java.util.List;

import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.spi.Lease;

/**
 * How a caller picks a version.
 *
 * @param version its number, or -1
 * @param label its label, or an empty string
 */
public record VersionSelector(long version, String label) {

	/** The highest version, or one of the split. */
	public static final VersionSelector DEFAULT = new VersionSelector(-1, "");

	/**
	 * Returns the signature for a request that has no way to name one: the default, or
	 * the only one.
	 */
	public static String usualSignature(ModelVersion version) {
		List<String> names = version.signatureNames();
		return (names.size() == 1) ? names.get(0) : ModelVersion.DEFAULT_SIGNATURE;
	}

	/** Holds the version that this selector leads to now. */
	public Lease<ModelVersion> lease(TfModel model) {
		if (model instanceof VersionedModel served) {
			return served.lease(this);
		}
		if (!this.label.isEmpty()) {
			return Lease.permanent(model.label(this.label));
		}
		return Lease.permanent((this.version >= 0) ? model.version(this.version) : model.versions().get(0));
	}

}
