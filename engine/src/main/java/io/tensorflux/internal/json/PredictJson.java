package io.tensorflux.internal.json;

import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.core.json.JsonWriteFeature;

import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;

/**
 * Reads predict requests and writes their replies, in row or columnar form. It shares no
 * settings with the application's JSON.
 */
public final class PredictJson {

	private static final JsonFactory JSON = JsonFactory.builder()
		.enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
		.disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
		.enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
		.enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
		.build();

	private static final String SIGNATURE = "signature_name";

	private static final String USAGE = "Send {\"instances\": [row, ...]} or {\"inputs\": tensors}.";

	private static final int MAX_ECHO = 80;

	private PredictJson() {
	}

	/**
	 * The signature decides the types, but may be named after the tensors. So this tries
	 * the default one, and starts again if another turns up.
	 */
	public static Request read(byte[] body, Function<String, FunctionSignature> signatures) {
		try {
			TfException failure = null;
			try {
				Request request = parse(body, ModelVersion.DEFAULT_SIGNATURE, signatures);
				if (request != null) {
					return request;
				}
			}
			catch (TfException notForTheDefault) {
				failure = notForTheDefault;
			}
			String named = findSignature(body);
			if (failure != null && named.equals(ModelVersion.DEFAULT_SIGNATURE)) {
				throw failure;
			}
			return Optional.ofNullable(parse(body, named, signatures))
				.orElseThrow(
						() -> new InvalidInputException("The request has two values for signature_name.", "Give one."));
		}
		catch (JacksonException malformed) {
			TokenStreamLocation at = Objects.requireNonNullElse(malformed.getLocation(), TokenStreamLocation.NA);
			throw new InvalidInputException("The body is not valid JSON"
					+ ((at.getLineNr() > 0) ? " at line " + at.getLineNr() + ", column " + at.getColumnNr() : "") + ": "
					+ String.valueOf(malformed.getOriginalMessage())
						.replaceAll("\\s*\\(start marker at.*|, from `.*`", "")
					+ ".", USAGE);
		}
	}

	public static byte[] write(Tensors outputs, boolean byRows) {
		List<TensorWriter> writers = outputs.names()
			.stream()
			.map(name -> new TensorWriter(name, outputs.get(name)))
			.toList();
		int rows = byRows ? rowCount(outputs) : 0;
		return generate(json -> {
			if (byRows) {
				json.writeArrayPropertyStart("predictions");
				IntStream.range(0, rows)
					.forEach(row -> writeNamed(json, outputs.names(), i -> writers.get(i).writeRow(json, row)));
				json.writeEndArray();
			}
			else {
				writeNamed(json.writeName("outputs"), outputs.names(), i -> writers.get(i).writeWhole(json));
			}
		});
	}

	public static byte[] error(String message) {
		return generate(json -> json.writeStringProperty("error", message));
	}

	/** Cuts text from a request down to what an error should repeat. */
	public static String shorten(String text) {
		return (text.length() > MAX_ECHO)
				? text.substring(0, text.offsetByCodePoints(0, text.codePointCount(0, MAX_ECHO - 1))) + "..." : text;
	}

	/** Returns null if the request names another signature. */
	private static @Nullable Request parse(byte[] body, String signature,
			Function<String, FunctionSignature> signatures) {
		try (JsonParser json = open(body)) {
			Request request = null;
			for (String key = json.nextName(); key != null; key = json.nextName()) {
				json.nextToken();
				if (key.equals(SIGNATURE) && !signatureName(json).equals(signature)) {
					return null;
				}
				boolean byRows = key.equals("instances");
				if (!byRows && !key.equals("inputs")) {
					json.skipChildren();
				}
				else if (request != null) {
					throw new InvalidInputException("The request has more than one of instances and inputs.", USAGE);
				}
				else {
					InputsReader reader = new InputsReader(signature, signatures.apply(signature).inputs());
					request = new Request(signature, byRows ? reader.rows(json) : reader.columns(json), byRows);
				}
			}
			if (json.nextToken() != null) {
				throw new InvalidInputException("The body goes on after its JSON object.",
						"Send one object; put several rows into its instances.");
			}
			if (request == null) {
				throw new InvalidInputException("The request has neither instances nor inputs.", USAGE);
			}
			return request;
		}
	}

	private static String findSignature(byte[] body) {
		try (JsonParser json = open(body)) {
			for (String key = json.nextName(); key != null; key = json.nextName()) {
				json.nextToken();
				if (key.equals(SIGNATURE)) {
					return signatureName(json);
				}
				json.skipChildren();
			}
			return ModelVersion.DEFAULT_SIGNATURE;
		}
	}

	private static JsonParser open(byte[] body) {
		JsonParser json = JSON.createParser(ObjectReadContext.empty(), body);
		JsonToken first = json.nextToken();
		if (first != JsonToken.START_OBJECT) {
			json.close();
			throw new InvalidInputException((first == null) ? "The body is empty." : "The body is not a JSON object.",
					USAGE);
		}
		return json;
	}

	private static String signatureName(JsonParser json) {
		if (json.currentToken() != JsonToken.VALUE_STRING) {
			throw new InvalidInputException("signature_name is not a string.",
					"Give a name in quotes, or leave it out.");
		}
		return json.getString().isEmpty() ? ModelVersion.DEFAULT_SIGNATURE : json.getString();
	}

	private static int rowCount(Tensors outputs) {
		int rows = 0;
		for (int i = 0; i < outputs.size(); i++) {
			Tensor output = outputs.get(i);
			if (output.rank() == 0 || (i > 0 && output.dim(0) != rows)) {
				throw new InvalidInputException(
						"The output '%s' has the shape %s, so the outputs cannot be cut into rows."
							.formatted(outputs.names().get(i), output.shape()),
						"Send inputs instead of instances.");
			}
			rows = output.dim(0);
		}
		return rows;
	}

	/** A lone output loses its name. */
	private static void writeNamed(JsonGenerator json, List<String> names, IntConsumer value) {
		if (names.size() == 1) {
			value.accept(0);
			return;
		}
		json.writeStartObject();
		for (int i = 0; i < names.size(); i++) {
			json.writeName(names.get(i));
			value.accept(i);
		}
		json.writeEndObject();
	}

	private static byte[] generate(Consumer<JsonGenerator> properties) {
		ByteArrayOutputStream bytes = new ByteArrayOutputStream();
		try (JsonGenerator json = JSON.createGenerator(ObjectWriteContext.empty(), bytes)) {
			properties.accept(json.writeStartObject());
			json.writeEndObject();
		}
		return bytes.toByteArray();
	}

	/**
	 * A predict request.
	 *
	 * @param signature the signature to call
	 * @param inputs its arguments
	 * @param byRows whether it came as instances, and so is answered as predictions
	 */
	public record Request(String signature, Tensors inputs, boolean byRows) {
	}

}
