package io.tensorflux.codecs.internal;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.UnknownNameException;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.PredictJson.Request;
import io.tensorflux.spi.InputSpecs;

/** Reads TF Serving's predict requests. */
record PredictReader(Function<String, InputSpecs> signatures) {

	static final String SIGNATURE = "signature_name";

	/** A key that starts this early is the first, which the first attempt has seen. */
	private static final int FIRST_KEY_BYTES = 12;

	private static final String USAGE = "Send {\"instances\": [row, ...]} or {\"inputs\": tensors}.";

	/**
	 * The signature decides the types, but may be named after the tensors. So this tries
	 * the default one, and starts again if another turns up.
	 */
	Request read(JsonBytes body) {
		TfException failure = null;
		try {
			Request request = body.attempt(tried -> FloatArrays.request(tried, this.signatures));
			request = (request != null) ? request : body.attempt(tried -> parse(tried, ModelVersion.DEFAULT_SIGNATURE));
			if (request != null) {
				return request;
			}
		}
		catch (InvalidInputException | UnknownNameException | UnsupportedSignatureException notForTheDefault) {
			failure = notForTheDefault;
		}
		catch (TfException refused) {
			// Refusing under load must be cheap, so the body is parsed again only if it
			// may name another signature.
			if (refused.code() != StatusCode.UNAVAILABLE
					|| new String(body.bytes, 0, body.length, StandardCharsets.ISO_8859_1).indexOf(SIGNATURE,
							FIRST_KEY_BYTES) < 0) {
				throw refused;
			}
			failure = refused;
		}
		String signature = body.readObject(USAGE, json -> {
			List<String> names = new ArrayList<>(List.of(ModelVersion.DEFAULT_SIGNATURE));
			JsonBody.properties(json,
					key -> names.set(0, key.equals(SIGNATURE) ? signatureName(body, json) : names.get(0)));
			return names.get(0);
		});
		if (failure != null && signature.equals(ModelVersion.DEFAULT_SIGNATURE)) {
			throw failure;
		}
		return Optional.ofNullable(parse(body, signature))
			.orElseThrow(
					() -> new InvalidInputException("The request has two values for signature_name.", "Give one."));
	}

	static String signatureName(JsonBytes body, JsonParser json) {
		String name = body.text(json, SIGNATURE);
		return name.isEmpty() ? ModelVersion.DEFAULT_SIGNATURE : name;
	}

	/** Returns null if the request names another signature. */
	private @Nullable Request parse(JsonBytes body, String signature) {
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
					InputsReader reader = new InputsReader(body, "input", this.signatures.apply(signature));
					request = new Request(signature, byRows ? reader.rows(json) : reader.columns(json), byRows);
				}
			}
			if (request == null && this.signatures.apply(signature).required().isEmpty()) {
				return new Request(signature, Tensors.of(Map.of()), false);
			}
			if (request == null) {
				throw new InvalidInputException("The request has neither instances nor inputs.", USAGE);
			}
			return request;
		});
	}

}
