package io.tensorflux.monitoring.internal;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.monitoring.spi.RecordedCalls;

/** The content of the baseline for drift that is shipped in a version's folder. */
record BaselineFile(int format, List<StoredFeature> features) {

	private static final int FORMAT = 1;

	/** Makes a baseline from the sketches of each signature. */
	static BaselineFile of(Map<String, FeatureSet<Sketch>> signatures) {
		List<StoredFeature> features = new ArrayList<>();
		signatures.forEach((signature, sketches) -> sketches.sinks.forEach((feature, sketch) -> {
			if (sketch.count() > 0) {
				Distribution baseline = sketch.toBaseline().withoutRareCategories();
				features.add(new StoredFeature(signature, feature.side(), feature.name(), baseline.edges(),
						baseline.shares(), baseline.categories(), baseline.missing()));
			}
		}));
		return new BaselineFile(FORMAT, features);
	}

	/** Returns each signature's baseline, or none if the version has no such file. */
	static Map<String, Map<Feature, Distribution>> read(Path version) {
		Path file = version.resolve(RecordedCalls.BASELINE_FILE);
		Map<String, Map<Feature, Distribution>> baselines = new HashMap<>();
		for (StoredFeature stored : Files.exists(file) ? parse(file).features() : List.<StoredFeature>of()) {
			List<Double> edges = stored.edges();
			if (stored.shares().size() != edges.size() + 1
					|| !edges.equals(edges.stream().filter(Double::isFinite).sorted().distinct().toList())) {
				throw broken("The feature '" + stored.name() + "' is incomplete, or its edges do not rise.");
			}
			baselines.computeIfAbsent(stored.signature(), signature -> new HashMap<>())
				.put(new Feature(stored.side(), stored.name()),
						new Distribution(edges, stored.shares(), stored.categories(), stored.missing()));
		}
		return baselines;
	}

	private static BaselineFile parse(Path file) {
		try {
			// The format is checked first, since another one may not fit these records.
			JsonNode tree = StoredJson.MAPPER.readTree(file);
			if (tree.has("format") && tree.get("format").asInt() != FORMAT) {
				throw broken("It has the format " + tree.get("format") + ", and this release reads " + FORMAT + ".");
			}
			if (!tree.has("format") || tree.path("features").isEmpty()) {
				throw broken("It lacks its format or its features.");
			}
			return StoredJson.MAPPER.treeToValue(tree, BaselineFile.class);
		}
		catch (JacksonException failure) {
			throw broken("It cannot be read: " + JsonBody.reason(failure) + ".");
		}
	}

	private static ModelLoadException broken(String problem) {
		return new ModelLoadException(StatusCode.FAILED_PRECONDITION,
				"In " + RecordedCalls.BASELINE_FILE + ": " + problem,
				"Make it again with the server's baseline command.", null);
	}

	/** A {@link Feature} of one signature with its {@link Distribution}. */
	record StoredFeature(String signature, String side, String name, List<Double> edges, List<Double> shares,
			Map<String, Double> categories, double missing) {
	}

}
