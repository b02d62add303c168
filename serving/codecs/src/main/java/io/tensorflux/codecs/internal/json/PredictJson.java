package io.tensorflux.codecs.internal.json;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.UnknownNameException;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.spi.InputSpecs;

/**
 * Reads predict requests and writes their replies, in row or columnar form, or one row at
 * a time.
 */
public final class PredictJson {

	static final String SIGNATURE = "signature_name";

	/**
	 * A key that starts within these bytes is the body's first, and so is known before
	 * the tensors.
	 */
	private static final int FIRST_KEY_BYTES = 12;

	private static final String USAGE = "Send {\"instances\": [row, ...]} or {\"inputs\": tensors}.";

	private static final String ROW_USAGE = "Send one row of JSON in UTF-8, as it would stand in instances.";

	private PredictJson() {
	}

	/**
	 * The signature decides the types, but may be named after the tensors. So this tries
	 * the default one, and starts again if another turns up.
	 */
	public static Request read(JsonBody body, Function<String, InputSpecs> signatures) {
		TfException failure = null;
		try {
			Request request = body.attempt(tried -> FloatArrays.request(tried, signatures));
			request = (request != null) ? request
					: body.attempt(tried -> parse(tried, ModelVersion.DEFAULT_SIGNATURE, signatures));
			if (request != null) {
				return request;
			}
		}
		catch (InvalidInputException | UnknownNameException | UnsupportedSignatureException notForTheDefault) {
			failure = notForTheDefault;
		}
		catch (TfException refused) {
			// A refusal must be quick, so the body is parsed only if it may name another.
			if (refused.code() != StatusCode.UNAVAILABLE
					|| new String(body.bytes, 0, body.length, StandardCharsets.ISO_8859_1).indexOf(SIGNATURE,
							FIRST_KEY_BYTES) < 0) {
				throw refused;
			}
			failure = refused;
		}
		List<String> names = new ArrayList<>(List.of(ModelVersion.DEFAULT_SIGNATURE));
		body.readObject(USAGE, json -> {
			JsonBody.properties(json,
					key -> names.set(0, key.equals(SIGNATURE) ? signatureName(body, json) : names.get(0)));
			return names;
		});
		if (failure != null && names.get(0).equals(ModelVersion.DEFAULT_SIGNATURE)) {
			throw failure;
		}
		return Optional.ofNullable(parse(body, names.get(0), signatures))
			.orElseThrow(
					() -> new InvalidInputException("The request has two values for signature_name.", "Give one."));
	}

	/** Reads what {@link #write} wrote. */
	public static Tensors readReply(JsonBody body, List<TensorSpec> outputs) {
		String usage = "Write {\"predictions\": [row, ...]} or {\"outputs\": tensors}.";
		List<Tensors> found = new ArrayList<>();
		return body.readObject(usage, json -> {
			JsonBody.properties(json, key -> {
				if (key.equals("predictions") || key.equals("outputs")) {
					InputsReader reader = new InputsReader(body, "output",
							new InputSpecs(outputs, Set.of(),
									outputs.stream()
										.filter(output -> output.shape().numDimensions() > 1
												&& output.shape().tail().hasUnknownDimension())
										.map(TensorSpec::name)
										.collect(Collectors.toSet())));
					found.add(key.equals("outputs") ? reader.columns(json) : reader.rows(json));
				}
			});
			return found.stream()
				.findFirst()
				.orElseThrow(() -> new InvalidInputException("The response has no tensors.", usage));
		});
	}

	/** Reads a lone row as a batch of one. An input that is a scalar stays one. */
	public static Tensors readRow(JsonBody body, InputSpecs inputs) {
		Tensors plain = body.attempt(tried -> FloatArrays.row(tried, inputs.specs()));
		Tensors batch = (plain != null) ? plain : body.readLine(ROW_USAGE, json -> {
			if (json.currentToken() == null) {
				throw new InvalidInputException("The row is empty.", ROW_USAGE);
			}
			Tensors row = new InputsReader(body, "input", inputs).row(json);
			if (json.nextToken() != null) {
				throw new InvalidInputException("There is more after the row.", ROW_USAGE);
			}
			return row;
		});
		for (TensorSpec input : inputs.specs()) {
			if (input.shape().numDimensions() == 0 && batch.names().contains(input.name())) {
				batch = batch.with(input.name(), batch.get(input.name()).row(0));
			}
		}
		return batch;
	}

	public static void write(JsonGenerator json, Tensors outputs, boolean byRows) {
		List<TensorWriter> writers = writers(outputs);
		int rows = byRows ? rowCount(outputs) : 0;
		json.writeStartObject();
		if (byRows) {
			json.writeArrayPropertyStart("predictions");
			for (int next = 0; next < rows; next++) {
				int row = next;
				writeNamed(json, outputs.names(), i -> writers.get(i).writeRow(json, row));
			}
			json.writeEndArray();
		}
		else {
			writeNamed(json.writeName("outputs"), outputs.names(), i -> writers.get(i).writeWhole(json));
		}
		json.writeEndObject();
	}

	/**
	 * Writes the answer to a lone row. An output without a batch axis is written whole.
	 */
	public static void writeRow(JsonGenerator json, Tensors outputs) {
		List<TensorWriter> writers = writers(
				outputs.map(output -> (output.rank() > 0 && output.dim(0) == 1) ? output.row(0) : output));
		writeNamed(json, outputs.names(), i -> writers.get(i).writeWhole(json));
	}

	/** Writes whole tensors by name, as a request has them under {@code inputs}. */
	public static void writeInputs(JsonGenerator json, Tensors inputs) {
		json.writeStartObject();
		inputs.toMap().forEach((name, input) -> new TensorWriter(name, input, false).writeWhole(json.writeName(name)));
		json.writeEndObject();
	}

	static String signatureName(JsonBody body, JsonParser json) {
		String name = body.text(json, SIGNATURE);
		return name.isEmpty() ? ModelVersion.DEFAULT_SIGNATURE : name;
	}

	/** Returns null if the request names another signature. */
	private static @Nullable Request parse(JsonBody body, String signature, Function<String, InputSpecs> signatures) {
		return body.<@Nullable Request>readObject(USAGE, json -> {
			Request request = null;
			for (String key = json.nextName(); key != null; key = json.nextName()) {
				json.nextToken();
				if (key.equals(SIGNATURE) && !signatureName(body, json).equals(signature)) {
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
					InputSpecs inputs = signatures.apply(signature);
					if (inputs.specs().isEmpty() && !body.limits.lenient) {
						throw new InvalidInputException(
								"The signature '" + signature + "' has no inputs, which TF Serving refuses.",
								"Turn tensorflux.web.lenient on.");
					}
					InputsReader reader = new InputsReader(body, "input", inputs);
					request = new Request(signature, byRows ? reader.rows(json) : reader.columns(json), byRows);
				}
			}
			if (request == null && body.limits.lenient && signatures.apply(signature).required().isEmpty()) {
				return new Request(signature, Tensors.of(Map.of()), false);
			}
			if (request == null) {
				throw new InvalidInputException("The request has neither instances nor inputs.", USAGE);
			}
			return request;
		});
	}

	private static List<TensorWriter> writers(Tensors tensors) {
		List<TensorWriter> writers = new ArrayList<>(tensors.size());
		for (String name : tensors.names()) {
			writers.add(new TensorWriter(name, tensors.get(name), name.endsWith("_bytes")));
		}
		return writers;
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

	/** A lone tensor loses its name. */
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
