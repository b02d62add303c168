package io.tensorflux.monitoring.internal.drift;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.monitoring.internal.sketch.Distribution;
import io.tensorflux.monitoring.internal.sketch.Feature;
import io.tensorflux.monitoring.internal.sketch.FeatureSet;
import io.tensorflux.monitoring.internal.sketch.Sketch;
import io.tensorflux.monitoring.internal.traffic.Exchange;

/** Makes and reads the baseline that is shipped in a version's folder. */
public final class BaselineFile {

	public static final String NAME = "assets.extra/drift-baseline.json";

	private static final int FORMAT = 1;

	private static final String FIX = "Make it again with the server's baseline command.";

	private final Map<String, List<FeatureSet<Sketch>>> signatures = new TreeMap<>();

	/** Adds a call to the baseline that is being made. */
	public void add(GraphFunction function, Exchange call) {
		List<FeatureSet<Sketch>> sides = this.signatures.computeIfAbsent(function.name(),
				name -> List.of(FeatureSet.ofInputs(function.signature().inputs(), feature -> new Sketch()),
						FeatureSet.ofOutputs(function.signature().outputs(), feature -> new Sketch())));
		sides.get(0).add(call.inputs());
		sides.get(1).add(call.outputs());
	}

	/** Writes it whole or not at all, since a server may be watching the folder. */
	public void write(Path file) throws IOException {
		List<Object> features = new ArrayList<>();
		this.signatures.forEach((signature, sides) -> sides.forEach(side -> side.sinks().forEach((feature, sketch) -> {
			if (sketch.count() > 0) {
				Distribution baseline = sketch.toBaseline().withoutRareCategories();
				features.add(JsonBody.object("signature", signature, "side", feature.side(), "name", feature.name(),
						"edges", baseline.edges(), "shares", baseline.shares(), "categories", baseline.categories(),
						"missing", baseline.missing()));
			}
		})));
		Path draft = file.toAbsolutePath().resolveSibling(file.getFileName() + ".tmp");
		Files.createDirectories(Objects.requireNonNull(draft.getParent()));
		Files.write(draft, JsonBody
			.toBytes(json -> JsonBody.writeTree(json, JsonBody.object("format", FORMAT, "features", features))));
		Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
	}

	/** Returns each signature's baseline, or none if the version has no such file. */
	static Map<String, Map<Feature, Distribution>> read(Path version) {
		Path file = version.resolve(NAME);
		try {
			return Files.exists(file) ? JsonBody.of(Files.readAllBytes(file)).readObject(FIX, BaselineFile::parse)
					: Map.of();
		}
		catch (IOException | TfException failure) {
			throw new ModelLoadException(StatusCode.FAILED_PRECONDITION,
					"In " + NAME + ": " + ((failure instanceof TfException known) ? known.problem() : failure), FIX,
					null);
		}
	}

	private static Map<String, Map<Feature, Distribution>> parse(JsonParser json) {
		Map<String, Map<Feature, Distribution>> baselines = new HashMap<>();
		List<Integer> formats = new ArrayList<>();
		JsonBody.properties(json, key -> {
			if (key.equals("format")) {
				formats.add(json.getValueAsInt());
				require(formats.equals(List.of(FORMAT)),
						"It has the format " + formats.get(0) + ", and this release reads " + FORMAT + ".");
			}
			while (key.equals("features") && json.nextToken() == JsonToken.START_OBJECT) {
				parseFeature(json, baselines);
			}
		});
		require(!formats.isEmpty() && !baselines.isEmpty(), "It lacks its format or its features.");
		return baselines;
	}

	private static void parseFeature(JsonParser json, Map<String, Map<Feature, Distribution>> baselines) {
		Map<String, String> texts = new HashMap<>();
		List<Double> edges = new ArrayList<>();
		List<Double> shares = new ArrayList<>();
		Map<String, Double> categories = new TreeMap<>();
		List<Double> missing = new ArrayList<>();
		JsonBody.properties(json, key -> {
			switch (key) {
				case "edges", "shares" -> {
					while (json.nextToken() != JsonToken.END_ARRAY) {
						(key.equals("edges") ? edges : shares).add(json.getDoubleValue());
					}
				}
				case "categories" ->
					JsonBody.properties(json, category -> categories.put(category, json.getDoubleValue()));
				case "missing" -> missing.add(json.getDoubleValue());
				default -> texts.put(key, json.getString());
			}
		});
		require(texts.keySet().containsAll(List.of("signature", "side", "name")) && missing.size() == 1
				&& shares.size() == edges.size() + 1
				&& edges.equals(edges.stream().filter(Double::isFinite).sorted().distinct().toList()),
				"The feature '" + texts.get("name") + "' is incomplete, or its edges do not rise.");
		baselines.computeIfAbsent(texts.getOrDefault("signature", ""), signature -> new HashMap<>())
			.put(new Feature(texts.getOrDefault("side", ""), texts.getOrDefault("name", "")),
					new Distribution(edges, shares, categories, missing.get(0)));
	}

	private static void require(boolean condition, String problem) {
		if (!condition) {
			throw new InvalidInputException(problem, FIX);
		}
	}

}
