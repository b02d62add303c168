package io.tensorflux.web.internal;

import java.text.Normalizer;
import java.util.function.Supplier;
import java.util.regex.Matcher;

import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.call.Lease;
import io.tensorflux.internal.repository.Route;

/**
 * The model and version that a path names. A name is only ever looked up, never made into
 * a file's path.
 *
 * @param name the model's name
 * @param route the version or label
 */
record Target(String name, Route route) {

	/** The model's name, and then a version if there is one. */
	static final String PATTERN = "/(?<name>[^/:]+)(?:/versions/0*(?<version>\\d{1,18}))?";

	static Target of(Matcher path, @Nullable String label) {
		String version = path.group("version");
		return new Target(name(path), new Route((version != null) ? Long.parseLong(version) : -1,
				(label != null) ? Exchange.decode(label) : ""));
	}

	static String name(Matcher path) {
		return Normalizer.normalize(Exchange.decode(path.group("name")), Normalizer.Form.NFC);
	}

	/** TF Serving answers an unknown label as a bad request. */
	Lease<ModelVersion> lease(Catalog catalog) {
		TfModel model = catalog.model(this.name);
		return this.route.label().isEmpty() ? this.route.lease(model) : asBadRequest(() -> this.route.lease(model));
	}

	/** Likewise an unknown signature. */
	static GraphFunction function(ModelVersion version, String signature) {
		return asBadRequest(() -> version.function(signature));
	}

	private static <T> T asBadRequest(Supplier<T> lookup) {
		try {
			return lookup.get();
		}
		catch (UnknownNameException unknown) {
			throw new InvalidInputException(unknown.problem(), unknown.fix());
		}
	}

}
