package io.tensorflux.web.internal;

import java.text.Normalizer;
import java.util.function.Supplier;
import java.util.regex.Matcher;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.spi.Lease;
import io.tensorflux.support.ModelFolders;

/**
 * The model and version that a request names. A name is only ever looked up, never made
 * into a file's path.
 *
 * @param name the model's name
 * @param selector the version or label
 */
public record ModelPath(String name, VersionSelector selector) {

	/** The model's name, and then a version if there is one. */
	static final String PATTERN = "/(?<name>[^/:]+)(?:/versions/0*(?<version>\\d{1,19}))?";

	static ModelPath of(Matcher path, @Nullable String label) {
		String version = path.group("version");
		return new ModelPath(name(path),
				new VersionSelector(
						(version != null) ? ModelFolders.versionNumber(version)
							.orElseThrow(() -> new InvalidInputException("The version " + version + " is too large.",
									"A version is at most " + Long.MAX_VALUE + "."))
								: -1,
						(label != null) ? Exchange.decode(label) : ""));
	}

	static String name(Matcher path) {
		return Normalizer.normalize(Exchange.decode(path.group("name")), Normalizer.Form.NFC);
	}

	/** Returns the part of a route's pattern that stands for this path. */
	String pattern() {
		return "/{name}" + (this.selector.label().isEmpty()
				? ((this.selector.version() < 0) ? "" : "/versions/{version}") : "/labels/{label}");
	}

	public Lease<ModelVersion> lease(ModelCatalog catalog) {
		TfModel model = catalog.model(this.name);
		return this.selector.label().isEmpty() ? this.selector.lease(model)
				: asBadRequest(() -> this.selector.lease(model));
	}

	/** TF Serving answers an unknown label as a bad request, so that is checked here. */
	public CallTarget target(ModelCatalog catalog, String signature) {
		TfModel model = catalog.model(this.name);
		if (!this.selector.label().isEmpty()) {
			asBadRequest(() -> model.label(this.selector.label()));
		}
		return CallTarget.of(model, this.selector, signature);
	}

	/**
	 * Looks a label or a signature up. If it is unknown, the request is bad, as in TF
	 * Serving.
	 */
	public static <T> T asBadRequest(Supplier<T> lookup) {
		try {
			return lookup.get();
		}
		catch (UnknownNameException unknown) {
			throw new InvalidInputException(unknown.problem(), unknown.fix());
		}
	}

}
