package io.tensorflux.protocol.internal;

import java.text.Normalizer;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.spi.Lease;

/**
 * The model and version that a request names. A name is only ever looked up, never made
 * into a file's path.
 *
 * @param name the model's name
 * @param version the version, or -1 if the request names none
 * @param label the label, or an empty string
 */
public record ModelPath(String name, long version, String label) {

	public ModelPath {
		if (name.isEmpty()) {
			throw new InvalidInputException("The request names no model.", "Set the model's name.");
		}
		name = Normalizer.normalize(name, Normalizer.Form.NFC);
	}

	public Lease<ModelVersion> lease(ModelCatalog catalog) {
		return new VersionSelector(this.version, this.label).lease(model(catalog));
	}

	public CallTarget target(ModelCatalog catalog, String signature) {
		return new CallTarget(model(catalog), new VersionSelector(this.version, this.label), signature);
	}

	private TfModel model(ModelCatalog catalog) {
		TfModel model = catalog.model(this.name);
		if (!this.label.isEmpty()) {
			ClientErrors.asBadRequest(() -> model.label(this.label));
		}
		return model;
	}

}
