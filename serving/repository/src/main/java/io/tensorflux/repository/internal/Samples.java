package io.tensorflux.repository.internal;

import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.internal.JsonBytes;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.repository.spi.Sample;
import io.tensorflux.spi.SavedSignature;
import io.tensorflux.support.ModelFolders;

/**
 * Reads recorded requests and answers: JSON objects with a {@code request} and a
 * {@code response} as in TF Serving's predict, alone, in an array, or one after another
 * as in a request log.
 */
public final class Samples {

	private static final String FORMAT = "Write {\"request\": {\"inputs\": ...}, \"response\": {\"outputs\": ...}}.";

	private Samples() {
	}

	static List<Path> files(Path version) {
		Path extra = version.resolve("assets.extra");
		try (Stream<Path> files = Files.isDirectory(extra) ? Files.walk(extra, FileVisitOption.FOLLOW_LINKS)
				: Stream.empty()) {
			return files
				.filter(file -> (file.toString().toLowerCase(Locale.ROOT).endsWith(".json") || isLog(file))
						&& !ModelFolders.isStray(extra.relativize(file)))
				.sorted()
				.toList();
		}
		catch (IOException failure) {
			throw ModelFolders.unreadable(extra, failure);
		}
	}

	/**
	 * Tells whether only the requests in that file are run, and their answers ignored.
	 */
	static boolean isWarmUp(Path file) {
		return isLog(file) && String.valueOf(file.getFileName()).toLowerCase(Locale.ROOT).startsWith("warmup");
	}

	/** Other JSON Lines may lie beside a model, so a log is known by its name. */
	private static boolean isLog(Path file) {
		return String.valueOf(file.getFileName())
			.toLowerCase(Locale.ROOT)
			.matches(".*(requests|samples|warmup).*\\.jsonl");
	}

	/** Reads one JSON object, which may be no sample. */
	public static Optional<Sample> parse(JsonBody line, Function<String, SavedSignature> signatures) {
		return line.readObject(FORMAT, json -> sample(json, signatures));
	}

	/** JSON that is something else, such as a list of labels, holds no samples. */
	static List<Sample> read(Path file, Function<String, SavedSignature> signatures) {
		try {
			return JsonBody.of(Files.readAllBytes(file)).read(FORMAT, json -> {
				if (json.currentToken() == null) {
					throw new InvalidInputException("The file is empty.", FORMAT);
				}
				List<Sample> samples = new ArrayList<>();
				for (; json.currentToken() != null; json.nextToken()) {
					if (json.currentToken() == JsonToken.START_OBJECT) {
						sample(json, signatures).ifPresent(samples::add);
					}
				}
				return samples;
			});
		}
		catch (IOException failure) {
			throw ModelFolders.unreadable(file, failure);
		}
	}

	private static Optional<Sample> sample(JsonParser json, Function<String, SavedSignature> signatures) {
		Map<String, JsonBody> parts = new HashMap<>();
		JsonBody.properties(json, key -> parts.put(key, JsonBody.of(JsonBytes.copy(json))));
		JsonBody request = parts.get("request");
		JsonBody response = parts.get("response");
		if (request == null && response == null) {
			return Optional.empty();
		}
		if (request == null || response == null) {
			throw new InvalidInputException("A sample lacks its " + ((request == null) ? "request." : "response."),
					FORMAT);
		}
		requireKnownFormat(parts.get("logFormat"));
		PredictJson.Request read = request.readPredict(name -> signatures.apply(name).inputSpecs());
		Set<String> excluded = new HashSet<>();
		Optional.ofNullable(parts.get("excluded")).ifPresent(names -> names.read(FORMAT, array -> {
			while (array.nextToken() == JsonToken.VALUE_STRING) {
				excluded.add(array.getString());
			}
			return excluded;
		}));
		List<TensorSpec> outputs = signatures.apply(read.signature())
			.signature()
			.outputs()
			.stream()
			.filter(output -> !excluded.contains(output.name()))
			.toList();
		return Optional.of(new Sample(read.signature(), read.inputs(),
				outputs.isEmpty() ? Tensors.of(Map.of()) : response.readReply(outputs)));
	}

	private static void requireKnownFormat(@Nullable JsonBody format) {
		if (format != null && format.read(FORMAT, JsonParser::getValueAsInt) != Sample.LOG_FORMAT) {
			throw new InvalidInputException("The request log has a format that this release does not know.",
					"Upgrade Tensorflux.");
		}
	}

}
