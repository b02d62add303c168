package io.tensorflux.serving.spi.repository;

import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.json.JsonBody;
import io.tensorflux.serving.spi.json.PredictJson;
import io.tensorflux.spi.ModelFolders;
import io.tensorflux.spi.SavedSignature;

/**
 * Reads recorded requests and answers: JSON objects with a {@code request} and a
 * {@code response} as in TF Serving's predict, alone or in an array.
 */
final class Samples {

	private static final String FORMAT = "Write {\"request\": {\"inputs\": ...}, \"response\": {\"outputs\": ...}}.";

	private Samples() {
	}

	static List<Path> files(Path version) {
		Path extra = version.resolve("assets.extra");
		try (Stream<Path> files = Files.isDirectory(extra) ? Files.walk(extra, FileVisitOption.FOLLOW_LINKS)
				: Stream.empty()) {
			return files
				.filter(file -> file.toString().toLowerCase(Locale.ROOT).endsWith(".json")
						&& !ModelFolders.isStray(extra.relativize(file)))
				.sorted()
				.toList();
		}
		catch (IOException failure) {
			throw ModelFolders.unreadable(extra, failure);
		}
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
		JsonBody.properties(json, key -> parts.put(key, JsonBody.of(JsonBody.copy(json))));
		JsonBody request = parts.get("request");
		JsonBody response = parts.get("response");
		if (request == null && response == null) {
			return Optional.empty();
		}
		if (request == null || response == null) {
			throw new InvalidInputException("A sample lacks its " + ((request == null) ? "request." : "response."),
					FORMAT);
		}
		PredictJson.Request read = PredictJson.read(request, name -> signatures.apply(name).inputSpecs());
		return Optional.of(new Sample(read.signature(), read.inputs(),
				PredictJson.readReply(response, signatures.apply(read.signature()).signature().outputs())));
	}

	record Sample(String signature, Tensors inputs, Tensors outputs) {
	}

}
