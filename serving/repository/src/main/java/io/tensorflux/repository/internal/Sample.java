package io.tensorflux.repository.internal;

import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.spi.SavedSignature;

/**
 * One recorded call. In a file it is a JSON object with a {@code request} and a
 * {@code response} as in TF Serving's predict: alone, in an array, or as a line of a
 * request log. Its outputs lack those that the log left out.
 */
public record Sample(String signature, Tensors inputs, Tensors outputs) {

	/** The version of the format of a request log's lines. */
	public static final int LOG_FORMAT = 1;

	private static final String FORMAT = "Write {\"request\": {\"inputs\": ...}, \"response\": {\"outputs\": ...}}.";

	/** Other JSON Lines may lie beside a model, so a request log is known by its name. */
	private static final Pattern SAMPLE_FILE = Pattern
		.compile("(?i).*\\.json|(?!warmup).*(requests|samples|warmup).*\\.jsonl");

	private static final Pattern WARM_UP_LOG = Pattern.compile("(?i)warmup.*\\.jsonl");

	/** Returns the files of a version that hold samples, or else those for warming up. */
	static List<Path> files(Path version, boolean forWarmUp) {
		Path extra = version.resolve("assets.extra");
		try (Stream<Path> files = Files.isDirectory(extra) ? Files.walk(extra, FileVisitOption.FOLLOW_LINKS)
				: Stream.empty()) {
			return files
				.filter(file -> (forWarmUp ? WARM_UP_LOG : SAMPLE_FILE).matcher(String.valueOf(file.getFileName()))
					.matches() || (forWarmUp && file.equals(version.resolve(WarmupRequests.FILE))))
				.filter(file -> !ModelFolders.isStray(extra.relativize(file)))
				.sorted()
				.toList();
		}
		catch (IOException failure) {
			throw ModelFolders.unreadable(extra, failure);
		}
	}

	/**
	 * Returns the samples of a file. It is read whole, since even in a {@code .jsonl}
	 * file a sample may span lines. Other JSON, such as a list of labels, holds none.
	 */
	static List<Sample> read(Path file, Function<String, SavedSignature> signatures) {
		try {
			JsonBody body = JsonBody.of(Files.readAllBytes(file));
			try {
				return read(body, signatures);
			}
			catch (InvalidInputException unfit) {
				if (ErrorText.logsValues()) {
					throw unfit;
				}
				// Anyone may read a refusal, so the mistake is looked for without the
				// values.
				read(BlankedSamples.of(body, FORMAT), signatures);
				throw new InvalidInputException("A value does not fit its type. " + ErrorText.WITHHELD, "");
			}
		}
		catch (IOException failure) {
			throw ModelFolders.unreadable(file, failure);
		}
	}

	private static List<Sample> read(JsonBody body, Function<String, SavedSignature> signatures) {
		return body.read(FORMAT, json -> {
			if (json.currentToken() == null) {
				throw new InvalidInputException("The file is empty.", FORMAT);
			}
			List<Sample> samples = new ArrayList<>();
			for (; json.currentToken() != null; json.nextToken()) {
				if (json.currentToken() == JsonToken.START_OBJECT) {
					parse(body.part(json), signatures).ifPresent(samples::add);
				}
			}
			return samples;
		});
	}

	/** Reads one JSON object. It is no sample if it has neither request nor response. */
	public static Optional<Sample> parse(JsonBody object, Function<String, SavedSignature> signatures) {
		Map<String, JsonBody> parts = new HashMap<>();
		object.readObject(FORMAT, json -> {
			JsonBody.properties(json, key -> parts.put(key, object.part(json)));
			return parts;
		});
		JsonBody request = parts.get("request");
		JsonBody response = parts.get("response");
		if (request == null && response == null) {
			return Optional.empty();
		}
		if (request == null || response == null) {
			throw new InvalidInputException("A sample lacks its " + ((request == null) ? "request." : "response."),
					FORMAT);
		}
		JsonBody format = parts.get("logFormat");
		if (format != null && format.read(FORMAT, JsonParser::getValueAsInt) != LOG_FORMAT) {
			throw new InvalidInputException("The request log has a format that this release does not know.",
					"Upgrade Tensorflux.");
		}
		PredictJson.Request read = request.readPredict(name -> signatures.apply(name).inputSpecs());
		List<TensorSpec> outputs = new ArrayList<>(signatures.apply(read.signature()).signature().outputs());
		Optional.ofNullable(parts.get("excluded")).ifPresent(names -> names.read(FORMAT, array -> {
			while (array.nextToken() == JsonToken.VALUE_STRING) {
				outputs.removeIf(output -> output.name().equals(array.getString()));
			}
			return outputs;
		}));
		return Optional.of(new Sample(read.signature(), read.inputs(),
				outputs.isEmpty() ? Tensors.of(Map.of()) : response.readReply(outputs)));
	}

}
