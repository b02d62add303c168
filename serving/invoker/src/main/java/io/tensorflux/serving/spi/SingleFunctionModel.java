package io.tensorflux.serving.spi;

import java.util.List;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.support.ErrorText;

/**
 * A function as a model that is its own only version, number 1.
 *
 * @param name the model's name
 * @param only the function
 * @param anyName whether it answers to any version, label and signature
 */
public record SingleFunctionModel(String name, GraphFunction only, boolean anyName) implements TfModel, ModelVersion {

	@Override
	public long version() {
		return 1;
	}

	@Override
	public List<ModelVersion> versions() {
		return List.of(this);
	}

	@Override
	public ModelVersion version(long version) {
		require("version", version, List.of(version()));
		return this;
	}

	@Override
	public ModelVersion label(String label) {
		require("label", label, List.of());
		return this;
	}

	@Override
	public List<String> signatureNames() {
		return List.of(DEFAULT_SIGNATURE);
	}

	@Override
	public GraphFunction function(String signature) {
		require("signature", signature, signatureNames());
		return this.only;
	}

	@Override
	public GraphFunction function() {
		return this.only;
	}

	@Override
	public void close() {
		// The context owns the function.
	}

	private void require(String kind, Object wanted, List<?> valid) {
		if (!this.anyName && !valid.contains(wanted)) {
			throw new UnknownNameException(
					"The model '%s' has no %s '%s'.".formatted(this.name, kind, ErrorText.shorten(wanted.toString())),
					valid);
		}
	}

}
